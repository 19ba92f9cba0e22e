"""Follow each person through sampled frames, and tell people apart across cuts."""

import math
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from detector.arrays import Floats, Pixels
from detector.faces.detection import SAME_FACE_OVERLAP, detect_faces
from detector.faces.mesh import Face, fit_mesh
from detector.faces.square import Square

THOROUGH_EVERY_S = 2.0
MAX_FACES_PER_FRAME = 32
SURE_PRESENCE = 10.0  # A mesh that is fitted the wrong way up stays well under it.
MAX_REMEMBERED = 64  # People who may return; bounds the work per frame in a long edit.
ALBUM_SIZE = 24  # Different looks kept of each, since a person seldom returns in the pose they left in.
# Mean Lab distance between thumbnails of a head. A face that the mesh has followed may change more than one that
# returns after a cut, where only its looks say who it is.
MAX_CHANGE_FOLLOWED = 17.0
MAX_CHANGE_RETURNING = 11.0


@dataclass(frozen=True)
class Sighting:
    track: int
    time_s: float
    face: Face
    looks: Floats
    held_s: float = 0.0  # How long its frame stays on screen.


def find_faces(pixels: Pixels, expected: Iterable[Square] = (), *, thorough: bool = True) -> list[Face]:
    """Every face in one picture, the largest first. `expected` places are tried even if the detector misses them."""
    faces = _faces_near(pixels, [*expected, *detect_faces(pixels, thorough=thorough)])
    if thorough and not faces:
        faces = _faces_near(pixels, detect_faces(pixels, thorough=True, turned=True))
    return [_right_way_up(pixels, face) for face in faces] if thorough else faces


def _right_way_up(pixels: Pixels, face: Face) -> Face:
    """The mesh also fits a face that is upside down, with its eyes on the mouth, and that crop looks forged."""
    if face.presence > SURE_PRESENCE:
        return face
    guesses = (face.square._replace(angle=face.square.angle + quarters * math.pi / 2) for quarters in (1, 2, 3))
    turned = (own for guess in guesses if (own := fit_mesh(pixels, guess, passes=3)) and own.presence > SURE_PRESENCE)
    return max(turned, key=lambda own: own.presence, default=face)


def _faces_near(pixels: Pixels, guesses: Iterable[Square]) -> list[Face]:
    faces: list[Face] = []

    def is_new(square: Square) -> bool:
        return all(square.overlap(face.square) < SAME_FACE_OVERLAP for face in faces)

    for guess in guesses:
        if is_new(guess) and (face := fit_mesh(pixels, guess)) and is_new(face.square):
            faces.append(face)
    return sorted(faces, key=lambda face: -face.square.side)


def looks_of(pixels: Pixels, square: Square) -> Floats:
    """A thumbnail of the head and what is just around it. It is no face recognition: it only matches like shots."""
    thumbnail = cv2.resize(square.scaled(1.5).crop(pixels, 48), (12, 12), interpolation=cv2.INTER_AREA)
    return cv2.cvtColor(thumbnail.astype(np.float32) / 255, cv2.COLOR_RGB2LAB)


def change_between(looks: Floats, other: Floats) -> float:
    """`other` is one thumbnail or a stack of them, of which the most alike counts."""
    return float(np.linalg.norm(looks - other, axis=-1).mean((-2, -1)).min())


class Tracker:
    """Feed it frames in time order; it numbers the faces in them from 0.

    While all who were in view can be followed, only one frame in each `stride` is searched for others.
    """

    def __init__(self, stride: int = 1) -> None:
        self.largest_dropped_px = 0.0  # Of the faces that a crowded frame had no room for.
        self._stride, self._unsearched = stride, 0
        self._latest: dict[int, Sighting] = {}
        self._albums: dict[int, deque[Floats]] = defaultdict(lambda: deque(maxlen=ALBUM_SIZE))
        self._in_view: list[Sighting] = []
        self._track_count = 0
        self._thorough_at_s = -math.inf
        self._shape: tuple[int, ...] = ()

    def update(self, time_s: float, pixels: Pixels, held_s: float = 0.0) -> list[Sighting]:
        if pixels.shape != self._shape:  # In a resized frame, the old places would pass for further faces.
            self._shape, self._in_view, self._thorough_at_s = pixels.shape, [], -math.inf
        thorough = time_s - self._thorough_at_s >= THOROUGH_EVERY_S
        searching = thorough or not self._in_view or self._unsearched + 1 >= self._stride
        self._unsearched = 0 if searching else self._unsearched + 1
        guesses = [seen.face.square for seen in self._in_view]
        faces = find_faces(pixels, guesses, thorough=thorough) if searching else _faces_near(pixels, guesses)
        if not thorough and len(faces) < len(self._in_view):  # Someone vanished: perhaps a cut.
            thorough = True
            faces = find_faces(pixels, (face.square for face in faces))
        if thorough:
            self._thorough_at_s = time_s
        if len(faces) > MAX_FACES_PER_FRAME:
            self.largest_dropped_px = max(self.largest_dropped_px, faces[MAX_FACES_PER_FRAME].square.side)
            del faces[MAX_FACES_PER_FRAME:]
        looks = [looks_of(pixels, face.square) for face in faces]
        tracks = self._match(faces, looks)
        self._in_view = [Sighting(tracks[i], time_s, faces[i], looks[i], held_s) for i in range(len(faces))]
        for seen in self._in_view:
            self._latest[seen.track], album = seen, self._albums[seen.track]
            if not album or change_between(seen.looks, np.array(album)) > MAX_CHANGE_RETURNING / 2:
                album.append(seen.looks)
        for track in sorted(self._latest, key=lambda track: self._latest[track].time_s)[:-MAX_REMEMBERED]:
            del self._latest[track], self._albums[track]
        return self._in_view

    def _match(self, faces: list[Face], looks: list[Floats]) -> dict[int, int]:
        """The track of each face, by the face's index."""
        tracks: dict[int, int] = {}
        for *_, index, track in sorted(self._candidates(faces, looks)):
            if index not in tracks and track not in tracks.values():
                tracks[index] = track
        for index in sorted(set(range(len(faces))) - tracks.keys(), key=lambda index: faces[index].square.x):
            tracks[index] = self._track_count
            self._track_count += 1
        return tracks

    def _candidates(self, faces: list[Face], looks: list[Floats]) -> Iterator[tuple[bool, float, int, int]]:
        in_view = {seen.track for seen in self._in_view}
        for index, face in enumerate(faces):
            for track, seen in self._latest.items():
                followed = track in in_view and face.square.overlap(seen.face.square) > 0.3
                change = change_between(looks[index], seen.looks if followed else np.array(self._albums[track]))
                if change < (MAX_CHANGE_FOLLOWED if followed else MAX_CHANGE_RETURNING):
                    yield not followed, change, index, track
