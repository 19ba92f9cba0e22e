"""The cues of two seconds of a face, from every frame of them."""

import numpy as np
from scipy.interpolate import NearestNDInterpolator

from detector.arrays import Floats
from detector.measures.face_series import FaceSeries
from detector.measures.head_pose import pose_angles
from detector.measures.lip_sync import mouth_and_loudness
from detector.measures.pulse_waves import pos_waves

SPAN_S, MIN_SPAN_S = 2.0, 1.5
STEPS = 60
PORTRAITS = 16
MIN_FRAME_RATE_HZ = 8
LIPS = slice(48, 68)
NOSTRILS = np.s_[:, 14:19, 8:16]  # In the aligned portraits.


def stretch_around(times_s: Floats, run: slice, middle_s: float) -> slice:
    """SPAN_S of the run, or all of it, as near to `middle_s` as its ends allow."""
    start_s = max(times_s[run.start], min(middle_s - SPAN_S / 2, times_s[run.stop - 1] - SPAN_S))
    first, end = np.searchsorted(times_s, [start_s, start_s + SPAN_S]).tolist()
    return slice(first, min(end + 1, run.stop))


def evenly(times_s: Floats, values: Floats, steps: int = STEPS) -> Floats:
    """(steps, columns) from the first time to the last."""
    even_s = np.linspace(times_s[0], times_s[-1], steps)
    return np.column_stack([np.interp(even_s, times_s, column) for column in values.reshape(len(values), -1).T])


def face_cues(series: FaceSeries, stretch: slice) -> dict[str, Floats]:
    times_s, skin = series.times_s[stretch], series.skin[stretch] + 1
    shapes = _shapes(series.points[stretch])
    portraits = series.portraits[stretch] / (series.portraits[stretch].mean() + 1)
    landmarks, pulse_times_s, pulses = evenly(times_s, shapes[..., :2]), *pos_waves(series, stretch)
    changes = np.abs(np.diff(portraits, axis=0)).mean((1, 2))
    nostrils, angles = portraits[NOSTRILS].mean((1, 2)), pose_angles(series.points[stretch])
    grid = np.meshgrid(*[np.linspace(-2, 2, 16)] * 2)
    usual = np.median(shapes, axis=0)
    return {
        "pulse": evenly(pulse_times_s, 300 * pulses.T),
        "skin": evenly(times_s, 50 * (skin / skin.mean(0) - 1)),
        "skin_colour": evenly(times_s, skin.mean(1) / 64 - 2),
        "eyes": evenly(times_s, 10 * series.openness[stretch] - 3),
        "nostrils": evenly(times_s, 30 * (nostrils - nostrils.mean())),
        "landmarks": landmarks,
        "landmark_steps": 50 * np.diff(landmarks, axis=0, prepend=landmarks[:1]),
        "pose": evenly(times_s, (angles - angles.mean(0)) / 3),
        "portraits": 10 * evenly(times_s, portraits - portraits.mean(0), PORTRAITS).reshape(-1, *portraits.shape[1:]),
        "looks": 3 * (portraits.mean(0)[4:20, 4:20].reshape(1, -1) - 1),
        "consistency": 20 * np.array([[changes.mean(), changes.std(), changes.max()]]),
        "depth": NearestNDInterpolator(usual[:, :2], usual[:, 2])(*grid)[None],
    }


def lip_cues(series: FaceSeries, stretch: slice, levels: Floats) -> dict[str, Floats]:
    lips = evenly(series.times_s[stretch], _shapes(series.points[stretch])[:, LIPS, :2])
    _, mouth, sounds = mouth_and_loudness(series, stretch, levels)
    matches = mouth @ sounds / (np.linalg.norm(mouth) * np.linalg.norm(sounds, axis=0) + 1e-9)
    middle = len(matches) // 2
    agreement = [*3 * matches[[middle - 10, middle, middle + 10]], 3 * matches.max(), matches.argmax() / middle - 1]
    return {"lips": 10 * (lips - lips.mean(0)), "lip_sync": np.array([[*agreement, 50 * mouth.std()]])}


def _shapes(points: Floats) -> Floats:
    """(frames, 68, 3) without the face's place and size."""
    centred = points - points.mean(1, keepdims=True)
    return centred / centred[..., :2].std((1, 2), keepdims=True)
