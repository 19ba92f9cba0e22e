"""Blinks: brief dips in how open the eyes are."""

import numpy as np
from scipy import ndimage, signal

from detector.analysis import Analysis
from detector.measures.face_series import FaceSeries, face_series
from detector.measures.trace import Trace, trace_of
from detector.progress import Progress, silent
from detector.record import Record

MIN_DURATION_S = 1.0
MIN_FRAME_RATE_HZ = 12.0  # A blink can last under a tenth of a second.
MIN_FACE_PX = 64
BASELINE_S = 2.0  # How open is open differs by person and by gaze, so the baseline rolls.
CLOSED_SHARE = 0.6
MIN_DIP = 0.3
MAX_BLINK_S = 0.6


class Blinks(Record):
    track: int
    times_s: list[float] = []
    per_minute: float | None = None
    observed_s: float = 0.0
    reason: str | None = None  # Why blinks could not be counted.
    trace: Trace = Trace()  # Seconds, against the gap between the lids over the eye's width.


def measure_blinks(analysis: Analysis, progress: Progress = silent) -> list[Blinks]:
    return [blinks_of(series) for series in face_series(analysis, progress)]


def blinks_of(series: FaceSeries) -> Blinks:
    runs, rate_hz = series.runs(MIN_DURATION_S), series.frame_rate_hz
    if not runs:
        return Blinks(track=series.track, reason="the face is never in view for a second without a break")
    if rate_hz < MIN_FRAME_RATE_HZ:
        return Blinks(track=series.track, reason=f"the video has under {MIN_FRAME_RATE_HZ:g} frames a second")
    if np.median(series.side_px) < MIN_FACE_PX:
        return Blinks(track=series.track, reason=f"the face is smaller than {MIN_FACE_PX} pixels")
    times_s, observed_s = [], 0.0
    for run in runs:
        openness = series.openness[run]
        baseline = ndimage.percentile_filter(openness, 65, size=round(BASELINE_S * rate_hz), mode="reflect")
        dips, _ = signal.find_peaks(
            -openness / np.maximum(baseline, 1e-3),
            height=-CLOSED_SHARE,
            prominence=MIN_DIP,
            width=(None, MAX_BLINK_S * rate_hz),
            wlen=round(2 * MAX_BLINK_S * rate_hz),
            distance=max(1, round(0.2 * rate_hz)),
        )
        times_s += series.times_s[run][dips].round(3).tolist()
        observed_s += float(np.ptp(series.times_s[run]))
    return Blinks(
        track=series.track,
        times_s=times_s,
        per_minute=round(60 * len(times_s) / observed_s, 1),
        observed_s=round(observed_s, 1),
        trace=trace_of((series.times_s[run], series.openness[run]) for run in runs),
    )
