"""What each face does in every frame: decoded once, and read by all the face measurements."""

import itertools
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from detector.analysis import Analysis, Track
from detector.arrays import Floats, Pixels
from detector.faces.eyes import eye_openness
from detector.faces.following import follow
from detector.faces.mesh import OUTLINE, Face
from detector.measures.trace import Trace, trace_of
from detector.media.video import Frame
from detector.progress import Progress, silent
from detector.runtime import in_background

SKIN_REGIONS = {
    "forehead": (67, 109, 10, 338, 297, 299, 337, 9, 108, 69),
    "right cheek": (116, 117, 118, 119, 120, 47, 126, 209, 203, 206, 207, 187, 123),
    "left cheek": (345, 346, 347, 348, 349, 277, 355, 429, 423, 426, 427, 411, 352),
}
MAX_FRAME_GAP_S = 0.35
PORTRAIT_PX = 24
PORTRAIT_ANCHORS = {33: (0.14, 0.3), 263: (0.86, 0.3), 2: (0.5, 0.72)}  # The eyes' outer corners, and under the nose.


@dataclass(frozen=True)
class FaceSeries:
    """One person. Every array has a row per frame in which the face was found."""

    track: int
    times_s: Floats
    is_key_frame: Floats
    side_px: Floats
    skin: Floats  # (frames, regions, 3): mean RGB.
    surroundings: Floats  # Mean green on either side of the head, which shows what the light does.
    openness: Floats
    points: Floats  # (frames, 68, 3): the landmarks in OUTLINE, in pixels.
    portraits: Floats  # (frames, PORTRAIT_PX, PORTRAIT_PX): grey, aligned on the eyes and nose.

    @property
    def frame_rate_hz(self) -> float:
        return 1 / float(np.median(np.diff(self.times_s))) if len(self.times_s) > 1 else 0.0

    def runs(self, min_duration_s: float) -> list[slice]:
        """The unbroken stretches that last at least this long."""
        edges = [0, *(np.flatnonzero(np.diff(self.times_s) > MAX_FRAME_GAP_S) + 1).tolist(), len(self.times_s)]
        return [
            slice(start, end)
            for start, end in itertools.pairwise(edges)
            if end > start and self.times_s[end - 1] - self.times_s[start] >= min_duration_s
        ]

    def shortfall(self, min_duration_s: float, min_frame_rate_hz: float = 0.0) -> str | None:
        """Why a measurement with these needs can't be made, if it can't."""
        if 0 < self.frame_rate_hz < min_frame_rate_hz:
            return f"the video has under {min_frame_rate_hz:g} frames a second"
        if not self.runs(min_duration_s):
            return f"the face is never in view for {min_duration_s:g} s without a break"
        return None

    def trace(self, values: Floats) -> Trace:
        """A value for each frame, broken where the face was away."""
        return trace_of((self.times_s[run], values[run]) for run in self.runs(0))


_latest: dict[str, list[FaceSeries]] = {}


def face_series(analysis: Analysis, progress: Progress = silent) -> list[FaceSeries]:
    """A series for each person who was scored in a video. The latest file's are kept for the next measurement."""
    key = f"{analysis.sha256} {analysis.model}"
    if (series := _latest.get(key)) is None:
        tracks = [track for track in analysis.tracks if track.score is not None and analysis.kind == "video"]
        series = read_face_series(Path(analysis.path), tracks, analysis.duration_s or 0, progress)
        _latest.clear()
        _latest[key] = series
    return series


def read_face_series(path: Path, tracks: list[Track], duration_s: float, progress: Progress) -> list[FaceSeries]:
    rows, last_s = defaultdict(list), -np.inf
    # The eyes of one frame are read while the meshes of the next are fitted.
    for frame, features in in_background(_features_by_track, follow(path, tracks, duration_s) if tracks else (), 1):
        progress("Following faces frame by frame", min(1.0, frame.time_s / (duration_s or 1)))
        if frame.time_s <= last_s:  # Repeated or reordered timestamps.
            continue
        last_s = frame.time_s
        for number, row in features.items():
            rows[number].append((frame.time_s, frame.is_key, *row))
    return [series_of(track.id, rows[track.id]) for track in tracks]


def _features_by_track(followed: tuple[Frame, Pixels, dict[int, Face]]) -> tuple[Frame, dict[int, tuple[Any, ...]]]:
    frame, pixels, faces = followed
    return frame, {number: frame_features(pixels, face) for number, face in faces.items()}


def series_of(track: int, rows: Sequence[tuple[Any, ...]]) -> FaceSeries:
    """Each row is a frame's time, whether it is a key frame, and its `frame_features`."""
    return FaceSeries(
        track, *(np.array([row[column] for row in rows]) for column in range(len(fields(FaceSeries)) - 1))
    )


def frame_features(pixels: Pixels, face: Face) -> tuple[float, Floats, float, float, Floats, Floats]:
    return (
        face.square.side,
        skin_colours(pixels, face),
        float(face.square.scaled(1.8).crop(pixels, 256)[:, np.r_[:32, -32:0], 1].mean()),
        eye_openness(pixels, face),
        face.landmarks[list(OUTLINE)],
        _portrait(pixels, face),
    )


def _portrait(pixels: Pixels, face: Face) -> Floats:
    size = 3 * PORTRAIT_PX
    anchors = size * np.array(list(PORTRAIT_ANCHORS.values()), np.float32)
    aligned = cv2.warpAffine(
        pixels, cv2.getAffineTransform(face.landmarks[list(PORTRAIT_ANCHORS), :2].copy(), anchors), (size, size)
    )
    return cv2.resize(
        cv2.cvtColor(aligned, cv2.COLOR_RGB2GRAY), (PORTRAIT_PX, PORTRAIT_PX), interpolation=cv2.INTER_AREA
    )


def skin_colours(pixels: Pixels, face: Face) -> Floats:
    """(regions, 3). A region outside the frame is black."""
    colours = np.zeros((len(SKIN_REGIONS), 3))
    for index, numbers in enumerate(SKIN_REGIONS.values()):
        outline = cv2.convexHull(face.landmarks[list(numbers), :2].copy())[:, 0]
        left, top = np.maximum(outline.min(0), 0).astype(int)
        right, bottom = np.maximum(outline.max(0) + 2, 0).astype(int)
        patch = pixels[top:bottom, left:right]
        if patch.size:
            mask = np.zeros(patch.shape[:2], np.uint8)
            cv2.fillConvexPoly(mask, ((outline - (left, top)) * 16).round().astype(np.int32), (1,), shift=4)
            colours[index] = cv2.mean(patch, mask)[:3]
    return colours
