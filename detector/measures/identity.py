"""How far a face's looks drift along its track. This compares aligned thumbnails: it is no face recognition."""

import numpy as np
import scipy

from detector.analysis import Analysis
from detector.measures.face_series import FaceSeries, face_series
from detector.measures.head_pose import pose_angles
from detector.measures.trace import Trace
from detector.progress import Progress, silent
from detector.record import Record

MIN_DURATION_S = 2.0
SMOOTHING_S = 0.6  # Longer than a blink.
MAX_TURN_DEG = 20.0  # From the usual pose. Past it, any face looks like another.


class IdentityDrift(Record):
    track: int
    largest: float | None = None  # One minus the correlation with the usual looks: 0 is the same, 1 unrelated.
    largest_s: float | None = None
    reason: str | None = None
    trace: Trace = Trace()


def measure_identity_drift(analysis: Analysis, progress: Progress = silent) -> list[IdentityDrift]:
    return [identity_drift_of(series) for series in face_series(analysis, progress)]


def identity_drift_of(series: FaceSeries) -> IdentityDrift:
    if reason := series.shortfall(MIN_DURATION_S):
        return IdentityDrift(track=series.track, reason=reason)
    turns = pose_angles(series.points)[:, :2]
    comparable = np.linalg.norm(turns - np.median(turns, axis=0), axis=1) < MAX_TURN_DEG
    if comparable.mean() < 0.25:
        return IdentityDrift(track=series.track, reason="the head never holds one pose")
    portraits = series.portraits[comparable].astype(np.float32)
    features = (portraits - scipy.ndimage.gaussian_filter(portraits, (0, 3, 3))).reshape(
        len(portraits), -1
    )  # Less lighting.
    features /= np.linalg.norm(features, axis=1, keepdims=True) + 1e-6
    usual = np.median(features, axis=0)
    drift = np.full(len(comparable), np.nan)
    distances = 1 - features @ usual / (np.linalg.norm(usual) + 1e-6)
    drift[comparable] = scipy.ndimage.median_filter(distances, max(1, round(SMOOTHING_S * series.frame_rate_hz)))
    return IdentityDrift(
        track=series.track,
        largest=round(float(np.nanmax(drift)), 2),
        largest_s=round(float(series.times_s[np.nanargmax(drift)]), 2),
        trace=series.trace(drift),
    )
