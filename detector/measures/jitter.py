"""How much the rigid landmarks tremble from one frame to the next, beyond any smooth movement."""

import numpy as np
import scipy

from detector.analysis import Analysis
from detector.measures.face_series import FaceSeries, face_series
from detector.measures.trace import Trace, trace_of
from detector.progress import Progress, silent
from detector.record import Record

RIGID = [27, 28, 29, 30, 31, 33, 35, 36, 39, 42, 45]  # The nose and the corners of the eyes.
MIN_FRAME_RATE_HZ = 12.0
SMOOTHING_S = 0.5


class Jitter(Record):
    track: int
    percent_of_face: float | None = None  # The standard deviation along each axis.
    reason: str | None = None
    trace: Trace = Trace()


def measure_jitter(analysis: Analysis, progress: Progress = silent) -> list[Jitter]:
    return [jitter_of(series) for series in face_series(analysis, progress)]


def jitter_of(series: FaceSeries) -> Jitter:
    if reason := series.shortfall(SMOOTHING_S, MIN_FRAME_RATE_HZ):
        return Jitter(track=series.track, reason=reason)
    stretches = []
    for run in series.runs(SMOOTHING_S):
        if run.stop - run.start < 3:
            continue
        times_s, points = series.times_s[run], series.points[run][:, RIGID, :2]
        # Each frame against the straight line through its neighbours, scaled so that pure noise reads as its own size.
        share = ((times_s[1:-1] - times_s[:-2]) / (times_s[2:] - times_s[:-2]))[:, None, None]
        residual = points[1:-1] - (1 - share) * points[:-2] - share * points[2:]
        variance = (residual**2 / (1 + share**2 + (1 - share) ** 2)).mean((1, 2)) * (
            100 / series.side_px[run][1:-1]
        ) ** 2
        stretches.append((times_s[1:-1], variance))
    if not stretches:
        return Jitter(track=series.track, reason="the face could not be followed from frame to frame")
    window = round(SMOOTHING_S * series.frame_rate_hz)
    return Jitter(
        track=series.track,
        percent_of_face=round(float(np.sqrt(np.concatenate([variance for _, variance in stretches]).mean())), 3),
        trace=trace_of(
            (t, np.sqrt(np.abs(scipy.ndimage.uniform_filter1d(variance, window)))) for t, variance in stretches
        ),
    )
