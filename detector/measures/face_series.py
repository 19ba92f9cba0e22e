"""What each face does in every frame: decoded once, and read by all the face measurements."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from detector.analysis import Analysis
from detector.arrays import Floats, Pixels
from detector.faces.eyes import eye_openness
from detector.faces.following import follow
from detector.faces.mesh import Face
from detector.progress import Progress, silent

SKIN_REGIONS = {
    "forehead": (109, 10, 338, 337, 336, 9, 107, 108, 69, 299),
    "right cheek": (117, 118, 101, 36, 205, 187, 123, 50),
    "left cheek": (346, 347, 330, 266, 425, 411, 352, 280),
}
MAX_FRAME_GAP_S = 0.35


@dataclass(frozen=True)
class FaceSeries:
    """One person. Every array has a row per frame in which the face was found."""

    track: int
    times_s: Floats
    is_key_frame: Floats
    side_px: Floats
    skin: Floats  # (frames, regions, 3): mean RGB.
    openness: Floats

    @property
    def frame_rate_hz(self) -> float:
        return 1 / float(np.median(np.diff(self.times_s))) if len(self.times_s) > 1 else 0.0

    def runs(self, min_duration_s: float) -> list[slice]:
        """The unbroken stretches that last at least this long."""
        edges = [0, *(np.flatnonzero(np.diff(self.times_s) > MAX_FRAME_GAP_S) + 1).tolist(), len(self.times_s)]
        return [
            slice(start, end)
            for start, end in zip(edges, edges[1:], strict=False)
            if end > start and self.times_s[end - 1] - self.times_s[start] >= min_duration_s
        ]


_latest: dict[str, list[FaceSeries]] = {}


def face_series(analysis: Analysis, progress: Progress = silent) -> list[FaceSeries]:
    """A series for each person who was scored in a video. The latest file's are kept for the next measurement."""
    key = f"{analysis.sha256} {analysis.model}"
    if (series := _latest.get(key)) is None:
        series = _read(analysis, progress)
        _latest.clear()
        _latest[key] = series
    return series


def _read(analysis: Analysis, progress: Progress) -> list[FaceSeries]:
    tracks = [track for track in analysis.tracks if track.score is not None and analysis.kind == "video"]
    if not tracks or not analysis.duration_s:
        return []
    rows, last_s = defaultdict(list), -np.inf
    for frame, pixels, faces in follow(Path(analysis.path), tracks, analysis.duration_s):
        progress("Following faces frame by frame", min(1.0, frame.time_s / analysis.duration_s))
        if frame.time_s <= last_s:  # Repeated or reordered timestamps.
            continue
        last_s = frame.time_s
        for number, face in faces.items():
            row = (frame.time_s, frame.is_key, face.square.side, skin_colours(pixels, face), eye_openness(pixels, face))
            rows[number].append(row)
    return [
        FaceSeries(track.id, *(np.array([row[column] for row in rows[track.id]]) for column in range(5)))
        for track in tracks
    ]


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
