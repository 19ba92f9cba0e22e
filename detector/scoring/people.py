"""Gather each person's encoded face from the sampled frames, and group the frames into windows."""

import itertools
import math
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np

from detector.analysis import Place
from detector.arrays import Floats, Pixels
from detector.faces.sampling import MIN_FACE_PX
from detector.faces.tracking import Sighting
from detector.measures.cues.picture import picture_cues
from detector.media.video import TIME_TOLERANCE_S
from detector.models.inputs import Inputs

Encoder = Callable[[Iterator[Pixels]], Iterator[Floats]]
"""Gives a row for each crop, in order, and may read ahead."""

STEP_S = 1.0
MIN_FRAMES = 3  # A face seen fewer times is as likely a false detection.


@dataclass
class Person:
    places: list[Place] = field(default_factory=list)
    scored: list[Place] = field(default_factory=list)  # Those of them that were large enough.
    encoded: list[Floats] = field(default_factory=list)
    cues: dict[int, dict[str, Floats]] = field(default_factory=dict)  # Of the first crop in each step.
    reason: str | None = None  # Why this person can't be scored.


def gather_people(
    frames: Iterable[tuple[Pixels, list[Sighting]]],
    inputs: Inputs,
    encode: Encoder,
    on_encoded: Callable[[Person], None],
) -> list[Person]:
    """In order of appearance. Crops are encoded as they come, and not kept."""
    people: dict[int, Person] = defaultdict(Person)
    owners: deque[Person] = deque()
    frame_count = 0

    def crops() -> Iterator[Pixels]:
        nonlocal frame_count
        for pixels, sightings in frames:
            frame_count += 1
            for seen in sorted(sightings, key=lambda seen: seen.track):
                person, square = people[seen.track], seen.face.square
                person.places.append(Place(time_s=seen.time_s, held_s=seen.held_s, **square._asdict()))
                if square.side >= MIN_FACE_PX:
                    person.scored.append(person.places[-1])
                    owners.append(person)
                    yield (crop := inputs.crop_face(pixels, square))
                    if inputs.cues and (step := step_of(_tick_s(seen.time_s, inputs))) not in person.cues:
                        person.cues[step] = picture_cues(crop)

    for encoded in encode(crops()):
        (owner := owners.popleft()).encoded.append(encoded)
        on_encoded(owner)
    for person in people.values():
        if len(person.scored) < min(MIN_FRAMES, frame_count):
            too_small = len(person.scored) < len(person.places)
            person.reason = f"face smaller than {MIN_FACE_PX} pixels" if too_small else "face seen too briefly"
    return list(people.values())


def step_of(time_s: float) -> int:
    return math.floor(time_s / STEP_S + 1e-6)


def _tick_s(time_s: float, inputs: Inputs) -> float:
    return math.floor((time_s + TIME_TOLERANCE_S) * inputs.face_rate_hz) / inputs.face_rate_hz


def face_windows(times_s: list[float], held_s: list[float], inputs: Inputs) -> Iterator[tuple[float, float, slice]]:
    """For each second that shows the face: the span on screen, and the frames around it that judge it."""
    ticks_s, reach_s = np.array([_tick_s(time_s, inputs) for time_s in times_s]), inputs.face_window_s / 2
    ends_s = np.minimum(ticks_s + np.maximum(held_s, 1 / inputs.face_rate_hz), [*ticks_s[1:], np.inf])  # Slides stay.
    for step, group in itertools.groupby(range(len(ticks_s)), lambda index: step_of(ticks_s[index])):
        inside, middle_s = list(group), (step + 0.5) * STEP_S - 1e-6
        first, end = np.searchsorted(ticks_s, [middle_s - reach_s, middle_s + reach_s]).tolist()
        yield float(ticks_s[inside[0]]), float(ends_s[inside[-1]]), slice(first, end)
