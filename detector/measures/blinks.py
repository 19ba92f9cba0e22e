"""Blinks: brief dips in how open the eyes are."""

import numpy as np
import scipy

from detector.analysis import Analysis
from detector.measures.face_series import FaceSeries, face_series
from detector.measures.trace import Trace
from detector.progress import Progress, silent
from detector.record import Record

MIN_DURATION_S = 1.0
MIN_FRAME_RATE_HZ = 12.0  # A blink can last under a tenth of a second.
MIN_FACE_PX = 64
CLOSED_SHARE = 0.6
MIN_SHOULDER_SHARE = 0.5  # Of wide open. Or a flutter of closed eyes would count.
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
    if reason := series.shortfall(MIN_DURATION_S, MIN_FRAME_RATE_HZ):
        return Blinks(track=series.track, reason=reason)
    if np.median(series.side_px) < MIN_FACE_PX:
        return Blinks(track=series.track, reason=f"the face is smaller than {MIN_FACE_PX} pixels")
    times_s, observed_s = [], 0.0
    for run in runs:
        openness = series.openness[run]
        # A dip is measured against its own shoulders, since how open is open differs by person and by gaze.
        dips, shape = scipy.signal.find_peaks(
            -np.log(np.maximum(openness, 0.02)),
            prominence=-np.log(CLOSED_SHARE),
            width=(None, MAX_BLINK_S * rate_hz),
            wlen=2 * round(MAX_BLINK_S * rate_hz) + 1,
            distance=max(1, round(0.2 * rate_hz)),
        )
        wide_open, shoulders = np.percentile(openness, 90), openness[dips] * np.exp(shape["prominences"])
        dips = dips[(shoulders > MIN_SHOULDER_SHARE * wide_open) & (openness[dips] < CLOSED_SHARE * wide_open)]
        times_s += series.times_s[run][dips].round(3).tolist()
        observed_s += float(np.ptp(series.times_s[run]))
    return Blinks(
        track=series.track,
        times_s=times_s,
        per_minute=round(60 * len(times_s) / observed_s, 1),
        observed_s=round(observed_s, 1),
        trace=series.trace(series.openness),
    )
