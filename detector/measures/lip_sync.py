"""Lips against sound: how far apart in time they are, and who is speaking."""

from pathlib import Path

import numpy as np
import scipy

from detector.analysis import Analysis
from detector.arrays import Floats
from detector.measures.face_series import FaceSeries, face_series
from detector.measures.spectrogram import LEVELS_RATE_HZ, band_levels
from detector.measures.trace import Trace, spans_of, trace_of
from detector.media.sound import read_sound
from detector.progress import Progress, silent
from detector.record import Record

MIN_DURATION_S = 2.0
MIN_FRAME_RATE_HZ = 12.0
MAX_OFFSET_S = 0.5
NATURAL_LEAD_S = 0.04  # A mouth opens a little before its sound comes out.
SYLLABLE_BAND_S = (0.02, 0.08)  # Smoothing widths whose difference keeps the rhythm of syllables.
WINDOW_S, STEP_S = 4.0, 0.5
MIN_MOUTH_MOVEMENT = 0.004  # Of the distance between the eyes' outer corners.
INDEPENDENT_PER_S = 10
MIN_CONFIDENCE = 3.0
# An open mouth lets out the bands from 500 to 3600 Hz; a closed one still hums below them.
BAND_WEIGHTS = np.array([0, -1, 1, 1, 1, 1, 1, 0, 0])
LAGS = np.arange(-round(MAX_OFFSET_S * LEVELS_RATE_HZ), round(MAX_OFFSET_S * LEVELS_RATE_HZ) + 1)


class LipSync(Record):
    track: int
    offset_ms: int | None = None  # Positive when the sound comes after the lips.
    confidence: float | None = None  # In standard deviations of what unrelated speech gives.
    speaking_s: list[tuple[float, float]] = []
    reason: str | None = None
    offsets: Trace = Trace()
    confidences: Trace = Trace()


def measure_lip_sync(analysis: Analysis, progress: Progress = silent) -> list[LipSync]:
    people = face_series(analysis, progress)
    if not people or not analysis.voice_windows:
        return [LipSync(track=series.track, reason="there is no speech") for series in people]
    levels = band_levels(read_sound(Path(analysis.path)))
    return [lip_sync_of(series, levels) for series in people]


def lip_sync_of(series: FaceSeries, levels: Floats) -> LipSync:
    """`levels` come from `band_levels`."""
    if reason := series.shortfall(MIN_DURATION_S, MIN_FRAME_RATE_HZ):
        return LipSync(track=series.track, reason=reason)
    stretches = [mouth_and_loudness(series, run, levels) for run in series.runs(MIN_DURATION_S)]
    mouth, sounds = (np.concatenate([stretch[index] for stretch in stretches]) for index in (1, 2))
    if mouth.std() < MIN_MOUTH_MOVEMENT:
        return LipSync(track=series.track, reason="the lips do not move, as with a listener or a voice-over")
    offset_s, confidence = _best_match(mouth, sounds)
    over_time = [_over_time(*stretch) for stretch in stretches]
    is_speaker = confidence >= MIN_CONFIDENCE
    times_s, offsets_s, confidences = np.concatenate(over_time, axis=1)
    in_step = is_speaker & (confidences >= MIN_CONFIDENCE) & (np.abs(offsets_s - offset_s) <= 0.1)
    return LipSync(
        track=series.track,
        offset_ms=round(1000 * offset_s) if is_speaker else None,
        confidence=round(confidence, 1),
        speaking_s=spans_of(times_s[in_step] - 1, 2.0),
        reason=None
        if is_speaker
        else "the lips don't clearly follow the speech, as with a voice-over or another speaker",
        offsets=trace_of(
            (t, np.where(sure >= MIN_CONFIDENCE, 1000 * offsets, np.nan)) for t, offsets, sure in over_time
        ),
        confidences=trace_of((t, sure) for t, _, sure in over_time),
    )


def mouth_and_loudness(series: FaceSeries, run: slice, levels: Floats) -> tuple[Floats, Floats, Floats]:
    """Even times, the mouth's opening at each, and the (times, lags) loudness around each."""
    points, frame_times_s = series.points[run], series.times_s[run]

    def distance(first: int, second: int) -> Floats:
        return np.linalg.norm(points[:, first] - points[:, second], axis=1)

    opening = (distance(33, 8) + distance(33, 57)) / 2 / np.median(distance(36, 45))  # Nose to chin and to lower lip.
    ticks = np.arange(max(0, round(frame_times_s[0] * LEVELS_RATE_HZ)), round(frame_times_s[-1] * LEVELS_RATE_HZ))
    first = ticks[0] + LAGS[0] + round(NATURAL_LEAD_S * LEVELS_RATE_HZ)
    loudness = _syllables(
        levels[np.arange(first, first + len(ticks) + len(LAGS) - 1).clip(0, len(levels) - 1)] @ BAND_WEIGHTS
    )
    mouth = _syllables(np.interp(ticks / LEVELS_RATE_HZ, frame_times_s, opening))
    return ticks / LEVELS_RATE_HZ, mouth, np.lib.stride_tricks.sliding_window_view(loudness, len(LAGS))


def _syllables(values: Floats) -> Floats:
    fine, coarse = (scipy.ndimage.gaussian_filter1d(values, width_s * LEVELS_RATE_HZ) for width_s in SYLLABLE_BAND_S)
    return (fine - coarse).astype(np.float32)


def _best_match(mouth: Floats, sounds: Floats) -> tuple[float, float]:
    correlations = mouth @ sounds / (np.linalg.norm(mouth) * np.linalg.norm(sounds, axis=0).max() + 1e-9)
    best = int(correlations.argmax())
    # Unrelated speech correlates by chance, with about this many independent samples a second.
    chance = 1 / np.sqrt(INDEPENDENT_PER_S * len(mouth) / LEVELS_RATE_HZ)
    return LAGS[best] / LEVELS_RATE_HZ, float(np.arctanh(min(correlations[best], 0.99)) / chance)


def _over_time(times_s: Floats, mouth: Floats, sounds: Floats) -> Floats:
    """(3, windows): the time, offset and confidence of each."""
    length = min(len(mouth), round(WINDOW_S * LEVELS_RATE_HZ))
    windows = (
        slice(start, start + length) for start in range(0, len(mouth) - length + 1, round(STEP_S * LEVELS_RATE_HZ))
    )
    return np.array([(times_s[window].mean(), *_best_match(mouth[window], sounds[window])) for window in windows]).T
