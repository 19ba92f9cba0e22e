"""The skin's colour over time, in CIELAB, where equal steps look equal."""

import cv2
import numpy as np

from detector.analysis import Analysis
from detector.measures.face_series import FaceSeries, face_series
from detector.measures.trace import Trace
from detector.progress import Progress, silent
from detector.record import Record


class SkinColour(Record):
    """The traces are seconds against the difference from the person's own median."""

    track: int
    largest_jump: float | None = None  # Delta E between neighbouring frames. About 2 is just visible.
    largest_jump_s: float | None = None
    reason: str | None = None
    lightness: Trace = Trace()
    redness: Trace = Trace()
    yellowness: Trace = Trace()


def measure_skin_colour(analysis: Analysis, progress: Progress = silent) -> list[SkinColour]:
    return [skin_colour_of(series) for series in face_series(analysis, progress)]


def skin_colour_of(series: FaceSeries) -> SkinColour:
    if reason := series.shortfall(0.2):
        return SkinColour(track=series.track, reason=reason)
    lab = cv2.cvtColor((series.skin.mean(1, keepdims=True) / 255).astype(np.float32), cv2.COLOR_RGB2LAB)[:, 0]
    jumps = np.linalg.norm(np.diff(lab, axis=0, prepend=lab[:1]), axis=1)
    jumps[[run.start for run in series.runs(0)]] = 0  # The light may change while the face is away.
    lightness, redness, yellowness = (series.trace(values) for values in (lab - np.median(lab, axis=0)).T)
    return SkinColour(
        track=series.track,
        largest_jump=round(float(jumps.max()), 1),
        largest_jump_s=round(float(series.times_s[jumps.argmax()]), 2),
        lightness=lightness,
        redness=redness,
        yellowness=yellowness,
    )
