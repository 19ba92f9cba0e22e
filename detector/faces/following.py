"""A second pass at the native frame rate, which fits the mesh along tracks that the verdict already found."""

import bisect
from collections.abc import Iterator, Sequence
from pathlib import Path

from detector.analysis import Place, Track
from detector.arrays import Pixels
from detector.faces.detection import SAME_FACE_OVERLAP
from detector.faces.mesh import Face, fit_mesh
from detector.faces.square import Square
from detector.media.video import TIME_TOLERANCE_S, Frame, read_frames

MAX_GAP_S = 0.75  # Sightings further apart than this have an absence between them.


def square_of(place: Place) -> Square:
    return Square(place.x, place.y, place.side, place.angle)


def face_at(pixels: Pixels, track: Track, time_s: float) -> Face | None:
    """This person's face in one frame."""
    return _fit_near(pixels, square_of(track.place_near(time_s)))


def _fit_near(pixels: Pixels, expected: Square) -> Face | None:
    face = fit_mesh(pixels, expected)
    return face if face and face.square.overlap(expected) > SAME_FACE_OVERLAP else None


def expected_square(track: Track, time_s: float, duration_s: float) -> Square | None:
    """Between two sightings, where the face should be. None where a cut could have replaced it with another."""
    index = bisect.bisect(track.places, time_s + TIME_TOLERANCE_S, key=lambda place: place.time_s)
    if index == 0:
        return None
    before = track.places[index - 1]
    if time_s < before.time_s + before.held_s - TIME_TOLERANCE_S:
        return square_of(before)
    if index == len(track.places):
        return square_of(before) if duration_s - before.time_s <= MAX_GAP_S else None
    after = track.places[index]
    if after.time_s - before.time_s > MAX_GAP_S:
        return None
    share = (time_s - before.time_s) / (after.time_s - before.time_s)
    return Square(*(a + share * (b - a) for a, b in zip(square_of(before), square_of(after), strict=True)))


def follow(path: Path, tracks: Sequence[Track], duration_s: float) -> Iterator[tuple[Frame, Pixels, dict[int, Face]]]:
    """Each frame that shows one of `tracks`, with its faces by track number."""
    upcoming, present = sorted(tracks, key=lambda track: -track.start_s), list[Track]()
    for frame in read_frames(path):
        while upcoming and upcoming[-1].start_s <= frame.time_s + TIME_TOLERANCE_S:
            present.append(upcoming.pop())
        present = [track for track in present if frame.time_s <= track.end_s + MAX_GAP_S]
        if not present and not upcoming:
            return
        expected = {t.id: square for t in present if (square := expected_square(t, frame.time_s, duration_s))}
        if not expected:
            continue
        # Each fit starts from the sightings and not from the last fit, which could oscillate like a pulse.
        pixels = frame.pixels()
        yield frame, pixels, {number: face for number, near in expected.items() if (face := _fit_near(pixels, near))}
