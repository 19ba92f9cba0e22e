"""Score each person's face, second by second."""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np

from detector.analysis import Place
from detector.arrays import Floats, Pixels
from detector.faces.sampling import MIN_FACE_PX
from detector.faces.tracking import Sighting
from detector.media.video import TIME_TOLERANCE_S
from detector.models.model import Model
from detector.scoring.readings import Reading, Subject

BATCH = 8
STEP_S = 1.0
MIN_FRAMES = 3  # A face seen fewer times is as likely a false detection.


@dataclass
class _Person:
    places: list[Place] = field(default_factory=list)
    scored: list[Place] = field(default_factory=list)  # Those of them that were large enough.
    encoded: list[Floats] = field(default_factory=list)


def read_faces(frames: Iterable[tuple[Pixels, list[Sighting]]], model: Model) -> list[Subject]:
    """A subject for each person, in order of appearance. Crops are encoded as they come, and not kept."""
    people: dict[int, _Person] = defaultdict(_Person)
    waiting: list[tuple[_Person, Pixels]] = []

    def encode_waiting() -> None:
        for (person, _), encoded in zip(waiting, model.encode_faces([crop for _, crop in waiting]), strict=True):
            person.encoded.append(encoded)
        waiting.clear()

    frame_count = 0
    for pixels, sightings in frames:
        frame_count += 1
        for seen in sorted(sightings, key=lambda seen: seen.track):
            person, square = people[seen.track], seen.face.square
            person.places.append(Place(time_s=seen.time_s, held_s=seen.held_s, **square._asdict()))
            if square.side >= MIN_FACE_PX:
                person.scored.append(person.places[-1])
                waiting.append((person, model.inputs.crop_face(pixels, square)))
            if len(waiting) == BATCH:
                encode_waiting()
    if waiting:
        encode_waiting()
    subjects = [_subject(person, model, min(MIN_FRAMES, frame_count)) for person in people.values()]
    return subjects or [Subject(signal="face", reason="no face found")]


def _subject(person: _Person, model: Model, min_frames: int) -> Subject:
    if len(person.scored) < min_frames:
        too_small = len(person.scored) < len(person.places)
        reason = f"face smaller than {MIN_FACE_PX} pixels" if too_small else "face seen too briefly"
        return Subject(signal="face", reason=reason, places=person.places)
    encoded = np.stack(person.encoded)
    times_s, held_s = [place.time_s for place in person.scored], [place.held_s for place in person.scored]
    windows = face_windows(times_s, held_s, model.inputs.face_rate_hz, model.inputs.face_window_s)
    readings = [Reading(start_s, end_s, model.face_logit(encoded[frames])) for start_s, end_s, frames in windows]
    return Subject(signal="face", readings=readings, places=person.places)


def face_windows(
    times_s: list[float], held_s: list[float], rate_hz: float, window_s: float
) -> Iterator[tuple[float, float, slice]]:
    """For each second that shows the face: the span on screen, and the frames around it that judge it."""
    ticks_s = np.floor((np.array(times_s) + TIME_TOLERANCE_S) * rate_hz) / rate_hz
    ends_s = np.minimum(ticks_s + np.maximum(held_s, 1 / rate_hz), [*ticks_s[1:], np.inf])  # A slide stays for long.
    for step, group in itertools.groupby(range(len(ticks_s)), lambda i: math.floor(ticks_s[i] / STEP_S + 1e-6)):
        inside, middle_s = list(group), (step + 0.5) * STEP_S - 1e-6
        first, end = np.searchsorted(ticks_s, [middle_s - window_s / 2, middle_s + window_s / 2]).tolist()
        yield float(ticks_s[inside[0]]), float(ends_s[inside[-1]]), slice(first, end)
