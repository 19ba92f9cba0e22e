"""How the picture moves: optical flow, camera shake and rolling-shutter skew, from one pass over the frames."""

import itertools
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
import scipy

from detector.analysis import Analysis, Track
from detector.arrays import Floats, Pixels
from detector.faces.following import expected_square
from detector.faces.square import Square
from detector.measures.trace import Trace, trace_of
from detector.media.embedding import data_uri
from detector.media.video import read_frames
from detector.progress import Progress, silent
from detector.record import Record

WORKING_PX = 384
MIN_POINTS = 20
MIN_STEPS = 8
SHAKE_SMOOTHING_S = 0.15  # Movement slower than this is a deliberate pan.
MIN_JOLT_PX = 0.4  # Skew shows only as the camera's sideways speed changes.
ARROW_SPACING_PX = 16


class Step(NamedTuple):
    """From one frame to the next, in working pixels."""

    time_s: float
    elapsed_s: float
    flow: float  # The mean over the followed points.
    right: float  # The background, at the frame's centre.
    down: float
    shear: float  # How much further right its bottom row moved than its top row.


class Motion(Record):
    """Distances are in per cent of the frame's longer side."""

    flow_per_s: float | None = None
    shake: float | None = None  # The root mean square distance from a smooth path.
    readout_share: float | None = None  # How much of a frame's time the sensor takes from top row to bottom.
    reason: str | None = None
    shake_reason: str | None = None
    skew_reason: str | None = None
    flow: Trace = Trace()
    shake_trace: Trace = Trace()
    flow_picture: str = ""
    flow_picture_s: float = 0.0


def measure_motion(analysis: Analysis, progress: Progress = silent) -> Motion:
    runs: list[list[Step]] = [[]]
    liveliest: tuple[Step, Pixels, Pixels] | None = None
    for step, before, after in camera_steps(Path(analysis.path), analysis.tracks, analysis.duration_s or 0, progress):
        if step is None:
            runs.append([])
            continue
        runs[-1].append(step)
        if liveliest is None or step.flow > liveliest[0].flow:
            liveliest = step, before, after
    tables = [np.array(run).T for run in runs if len(run) >= MIN_STEPS]
    if not tables or liveliest is None:
        return Motion(reason="the picture has too little detail to follow from frame to frame")
    to_percent = 100 / max(liveliest[1].shape)
    flows = [(times_s, to_percent * flow / elapsed_s) for times_s, elapsed_s, flow, *_ in tables]
    motion = Motion(
        flow_per_s=round(float(np.concatenate([flow for _, flow in flows]).mean()), 2),
        flow=trace_of(flows),
        flow_picture=data_uri(_flow_arrows(*liveliest[1:])),
        flow_picture_s=round(liveliest[0].time_s, 2),
    )
    return motion.model_copy(update=_camera_findings(runs, to_percent))


def camera_steps(
    path: Path, tracks: list[Track], duration_s: float, progress: Progress
) -> Iterator[tuple[Step | None, Pixels, Pixels]]:
    """Each pair of frames, with no step at a cut or where there is nothing to follow."""
    frames = ((frame, frame.pixels(WORKING_PX)) for frame in read_frames(path))
    for (earlier, before), (frame, after) in itertools.pairwise(frames):
        progress("Following the camera", min(1.0, frame.time_s / (duration_s or 1)))
        is_next = frame.time_s > earlier.time_s and before.shape == after.shape
        if not is_next or (points := _followed_points(before, after)) is None:
            yield None, before, after
            continue
        faces = (expected_square(track, frame.time_s, duration_s) for track in tracks)
        people = [face.in_resized(max(after.shape) / frame.longer_side) for face in faces if face]
        flow = float(np.linalg.norm(points[1] - points[0], axis=1).mean())
        yield Step(frame.time_s, frame.time_s - earlier.time_s, flow, *_camera(*points, people, after)), before, after


def _followed_points(before: Pixels, after: Pixels) -> tuple[Floats, Floats] | None:
    """Where corners were, and where they went."""
    first, second = (cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY) for pixels in (before, after))
    corners = cv2.goodFeaturesToTrack(first, 160, 0.01, WORKING_PX / 28)
    if corners is None or len(corners) < MIN_POINTS:
        return None
    moved, found, errors = cv2.calcOpticalFlowPyrLK(first, second, corners, corners.copy(), winSize=(15, 15))
    followed = (found[:, 0] == 1) & (errors[:, 0] < 12)
    return (corners[followed, 0], moved[followed, 0]) if followed.sum() >= max(MIN_POINTS, len(corners) / 2) else None


def _camera(start: Floats, end: Floats, people: list[Square], picture: Pixels) -> tuple[float, float, float]:
    """What the background does, or NaN without one: a nodding head must not pass for a shaking camera."""
    background = np.ones(len(start), bool)
    for face in people:
        across, below = np.abs(start[:, 0] - face.x) / face.side, (start[:, 1] - face.y) / face.side
        background &= (below < -1.1) | (across > np.where(below > 0.4, 1.7, 0.85))  # The head, then the shoulders.
    centre = np.array(picture.shape[1::-1], np.float32) / 2
    if background.sum() >= MIN_POINTS:
        matrix, _ = cv2.estimateAffine2D(
            start[background] - centre, end[background] - centre, ransacReprojThreshold=0.7
        )
        if matrix is not None:
            return matrix[0, 2], matrix[1, 2], (matrix[0, 1] + matrix[1, 0]) * len(picture)  # The sum cancels rotation.
    return math.nan, math.nan, math.nan


def _camera_findings(runs: list[list[Step]], to_percent: float) -> dict[str, Any]:
    stretches = (
        list(steps) for run in runs for lost, steps in itertools.groupby(run, lambda s: math.isnan(s.right)) if not lost
    )
    tables = [np.array(steps).T for steps in stretches if len(steps) >= MIN_STEPS]
    if not tables:
        return dict.fromkeys(("shake_reason", "skew_reason"), "the background has too little detail to follow")
    shakes = [(table[0], to_percent * _shake(table)) for table in tables]
    readout_share, skew_reason = _readout_share(tables)
    return {
        "shake": round(float(np.sqrt(np.mean(np.concatenate([shake for _, shake in shakes]) ** 2))), 3),
        "shake_trace": trace_of(shakes),
        "readout_share": readout_share,
        "skew_reason": skew_reason,
    }


def _shake(table: Floats) -> Floats:
    _, elapsed_s, _, right, down, _ = table
    steps = np.array([right, down])
    # Smoothing the speed and not the position, so that a steady pan leaves nothing at the ends.
    smooth = scipy.ndimage.gaussian_filter1d(steps / elapsed_s, SHAKE_SMOOTHING_S / np.median(elapsed_s)) * elapsed_s
    path = (steps - smooth).cumsum(1)
    return np.linalg.norm(path - np.median(path, axis=1, keepdims=True), axis=0)


def _readout_share(tables: list[Floats]) -> tuple[float | None, str | None]:
    """A frame leans in proportion to the sideways speed, so the lean changes between frames as the speed does."""
    jolts = np.concatenate([(table[3][2:] - table[3][:-2]) / 2 for table in tables])
    shears = np.concatenate([table[5][1:-1] for table in tables])
    if jolts.std() < MIN_JOLT_PX:
        return None, "the camera makes no quick sideways movements"
    slope = float(jolts @ shears / (jolts @ jolts))
    uncertainty = float((shears - slope * jolts).std() / np.linalg.norm(jolts))
    return (round(slope, 2), None) if uncertainty < 0.1 else (None, "other movement in the scene hides it")


def _flow_arrows(before: Pixels, after: Pixels) -> Pixels:
    first, second = (cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY) for pixels in (before, after))
    flow = cv2.calcOpticalFlowFarneback(
        first, second, np.zeros((*first.shape, 2), np.float32), 0.5, 3, 15, 3, 5, 1.2, 0
    )
    gain = ARROW_SPACING_PX / max(1.0, float(np.percentile(np.linalg.norm(flow, axis=-1), 98)))
    picture = cv2.resize(after // 2, None, fx=2, fy=2)
    for y, x in itertools.product(*(range(ARROW_SPACING_PX // 2, length, ARROW_SPACING_PX) for length in first.shape)):
        tip = (2 * (np.array([x, y]) + gain * flow[y, x])).round().astype(int).tolist()
        cv2.arrowedLine(picture, (2 * x, 2 * y), tip, (255, 210, 80), 1, cv2.LINE_AA, tipLength=0.3)
    return picture
