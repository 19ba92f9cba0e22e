"""Where the head points, from the mesh's three dimensions."""

import numpy as np

from detector.analysis import Analysis
from detector.arrays import Floats
from detector.measures.face_series import FaceSeries, face_series
from detector.measures.trace import Trace
from detector.progress import Progress, silent
from detector.record import Record

# Positions in the 68 landmarks. None of them moves with the jaw.
RIGHT_SIDE, LEFT_SIDE = [0, 1, 2, 36], [16, 15, 14, 45]
ABOVE, BELOW = [21, 22], [31, 35]


class HeadPose(Record):
    """Seconds against degrees. Positive is a turn to the viewer's right, a tilt upwards and a clockwise lean."""

    track: int
    fastest_turn_deg_s: float | None = None
    reason: str | None = None
    yaw: Trace = Trace()
    pitch: Trace = Trace()
    roll: Trace = Trace()


def measure_head_pose(analysis: Analysis, progress: Progress = silent) -> list[HeadPose]:
    return [head_pose_of(series) for series in face_series(analysis, progress)]


def head_pose_of(series: FaceSeries) -> HeadPose:
    if reason := series.shortfall(0.2):
        return HeadPose(track=series.track, reason=reason)
    angles, runs = pose_angles(series.points), series.runs(0.2)
    speeds = [np.linalg.norm(np.diff(angles[run], axis=0), axis=1) / np.diff(series.times_s[run]) for run in runs]
    yaw, pitch, roll = (series.trace(values) for values in angles.T)
    fastest = round(float(np.concatenate(speeds).max()), 1)
    return HeadPose(track=series.track, fastest_turn_deg_s=fastest, yaw=yaw, pitch=pitch, roll=roll)


def pose_angles(points: Floats) -> Floats:
    """(frames, 68, 3) -> (frames, 3) yaw, pitch and roll. Depth grows away from the camera."""
    across = points[:, LEFT_SIDE].mean(1) - points[:, RIGHT_SIDE].mean(1)
    away = np.cross(across, points[:, BELOW].mean(1) - points[:, ABOVE].mean(1))
    across, away = (axis / np.linalg.norm(axis, axis=1, keepdims=True) for axis in (across, away))
    down = np.cross(away, across)
    yaw, pitch = np.arcsin(across[:, 2].clip(-1, 1)), np.arctan2(-down[:, 2], away[:, 2])
    return np.degrees(np.column_stack([yaw, pitch, np.arctan2(across[:, 1], across[:, 0])]))
