"""Breathing, from the rise and fall of the chest against the background."""

from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np
import scipy

from detector.analysis import Analysis, Track
from detector.arrays import Floats, Pixels
from detector.faces.following import expected_square
from detector.faces.square import Square
from detector.measures.trace import Trace, trace_of
from detector.media.video import read_frames, thin
from detector.progress import Progress, silent
from detector.record import Record

RATE_HZ = 6.0
BAND_HZ = (0.13, 0.6)  # 8 to 36 breaths a minute.
MIN_DURATION_S = 10.0
MIN_PEAK_SHARE = 0.75
MIN_SWING = 0.05  # Per cent of the face's height.
PATCH_PX = 64
CHEST_BELOW = 1.35  # Face heights, from the face's centre.
BACKGROUND_BESIDE = 1.25


class Breathing(Record):
    track: int
    per_minute: float | None = None
    reason: str | None = None
    trace: Trace = Trace()  # Seconds, against the chest's height in per cent of the face's.


def measure_breathing(analysis: Analysis, progress: Progress = silent) -> list[Breathing]:
    people = [track for track in analysis.tracks if track.score is not None]
    long_enough = [track for track in people if track.end_s - track.start_s >= MIN_DURATION_S]
    rises = chest_rises(Path(analysis.path), long_enough, analysis.duration_s or 1.0, progress)
    return [_breathing(track.id, max(rises[track.id], key=len, default=[])) for track in people]


def chest_rises(
    path: Path, tracks: list[Track], duration_s: float, progress: Progress
) -> dict[int, list[list[tuple[float, float]]]]:
    """For each person, unbroken stretches of (time, rise since the frame before)."""
    rises: dict[int, list[list[tuple[float, float]]]] = defaultdict(lambda: [[]])
    earlier = None
    for frame in thin(read_frames(path), RATE_HZ) if tracks else ():
        progress("Watching the chest", min(1.0, frame.time_s / (duration_s or 1)))
        grey = cv2.cvtColor(frame.pixels(), cv2.COLOR_RGB2GRAY)
        for track in tracks:
            face = expected_square(track, frame.time_s, duration_s)
            rise = _rise(earlier, grey, face) if face and earlier is not None and earlier.shape == grey.shape else None
            if rise is not None:
                rises[track.id][-1].append((frame.time_s, rise))
            elif rises[track.id][-1]:
                rises[track.id].append([])
        earlier = grey
    return rises


def _rise(before: Pixels, after: Pixels, face: Square) -> float | None:
    height, width = after.shape

    def in_frame(patch: Square) -> bool:
        return min(patch.x, patch.y, width - patch.x, height - patch.y) >= patch.side / 2

    chest = Square(face.x, face.y + CHEST_BELOW * face.side, 0.8 * face.side)
    if not in_frame(chest):
        return None
    beside = (Square(face.x + side * BACKGROUND_BESIDE * face.side, face.y, 0.6 * face.side) for side in (-1, 1))
    camera = [fall for patch in beside if in_frame(patch) and (fall := _fall(before, after, patch)) is not None]
    return 100 * (float(np.mean(camera or 0)) - (_fall(before, after, chest) or 0)) / face.side


def _fall(before: Pixels, after: Pixels, patch: Square) -> float | None:
    """Downward movement in pixels, or None where there is no texture to follow."""
    first, second = (patch.crop(frame, PATCH_PX) for frame in (before, after))
    corners = cv2.goodFeaturesToTrack(first, 30, 0.05, 4)
    if corners is None or first.std() < 2:
        return None
    moved, found, _ = cv2.calcOpticalFlowPyrLK(first, second, corners, corners.copy(), maxLevel=1)
    falls = (moved - corners)[found[:, 0] == 1, 0, 1]
    return float(np.median(falls)) * patch.side / PATCH_PX if len(falls) else None


def _breathing(track: int, stretch: list[tuple[float, float]]) -> Breathing:
    if not stretch or stretch[-1][0] - stretch[0][0] < MIN_DURATION_S - 1:
        return Breathing(track=track, reason=f"the chest is never in view for {MIN_DURATION_S:g} s without a break")
    frame_times_s, rises = np.array(stretch).T
    times_s = np.arange(frame_times_s[0], frame_times_s[-1], 1 / RATE_HZ)
    band = scipy.signal.butter(2, (0.7 * BAND_HZ[0], 1.4 * BAND_HZ[1]), "bandpass", fs=RATE_HZ, output="sos")
    wave = scipy.signal.sosfiltfilt(band, scipy.signal.detrend(np.interp(times_s, frame_times_s, rises.cumsum())))
    if wave.std() < MIN_SWING:
        return Breathing(track=track, reason="the chest does not visibly move")
    per_minute = _clear_rate(wave)
    reason = None if per_minute else "no steady rhythm stands out from other movement"
    return Breathing(track=track, per_minute=per_minute, reason=reason, trace=trace_of([(times_s, wave)]))


def _clear_rate(wave: Floats) -> float | None:
    length = min(len(wave), round(30 * RATE_HZ))
    frequencies, power = scipy.signal.welch(wave, RATE_HZ, ("tukey", 0.5), length, nfft=2048)
    peak_hz = float(frequencies[power.argmax()])
    share = power[np.abs(frequencies - peak_hz) <= 0.7 * RATE_HZ / length + 0.01].sum() / power.sum()
    has_enough_breaths = peak_hz * len(wave) / RATE_HZ >= 2.5  # Any sway looks periodic over a cycle or two.
    is_clear = BAND_HZ[0] <= peak_hz <= BAND_HZ[1] and share >= MIN_PEAK_SHARE and has_enough_breaths
    return round(60 * peak_hz, 1) if is_clear else None
