"""Gather each person's encoded face from the sampled frames, and group the frames into windows."""

import itertools
import math
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np

from detector.analysis import Place
from detector.arrays import Floats, Pixels
from detector.faces.quality import flaw_of
from detector.faces.sampling import MIN_FACE_PX
from detector.faces.tracking import Sighting
from detector.measures.cues.picture import picture_cues
from detector.media.video import TIME_TOLERANCE_S
from detector.models.inputs import Inputs

Encoder = Callable[[Iterator[Pixels]], Iterator[Floats]]
"""Gives a row for each crop, in order, and may read ahead."""

STEP_S = 1.0
JUMP = 5.0  # In the logit, which one genuine second in ten exceeds. Then the frames between are encoded too.
TOO_BRIEF = "face seen too briefly"
TOO_SMALL = f"face smaller than {MIN_FACE_PX} pixels"
MIN_FRAMES = 3  # A face seen fewer times is as likely a false detection.


@dataclass
class Person:
    places: list[Place] = field(default_factory=list)
    scored: list[Place] = field(default_factory=list)  # Those of them that could be judged.
    encoded: list[Floats] = field(default_factory=list)  # A frame that was passed over has the nearest one's.
    passed_over: list[Pixels] = field(default_factory=list)  # Since the last frame that was encoded.
    flaws: Counter[str] = field(default_factory=Counter)
    cues: dict[int, dict[str, Floats]] = field(default_factory=dict)  # Of the first crop in each step.
    reason: str | None = None  # Why this person can't be scored.


def gather_people(
    frames: Iterable[tuple[Pixels, list[Sighting]]],
    inputs: Inputs,
    encode: Encoder,
    logit_of: Callable[[Floats], float],
    on_encoded: Callable[[Person], None],
) -> list[Person]:
    """In order of appearance. Crops are encoded as they come, and not kept."""
    people: dict[int, Person] = defaultdict(Person)
    owners: deque[tuple[Person, list[Pixels]]] = deque()
    frame_count = 0

    def crops() -> Iterator[Pixels]:
        nonlocal frame_count
        for pixels, sightings in frames:
            frame_count += 1
            for seen in sorted(sightings, key=lambda seen: seen.track):
                if (crop := _sighted(person := people[seen.track], pixels, seen, inputs)) is None:
                    continue
                if _can_pass_over(person, inputs):
                    person.passed_over.append(crop)
                else:
                    owners.append((person, person.passed_over))
                    person.passed_over = []
                    yield crop

    for encoded in encode(crops()):
        owner, before = owners.popleft()
        if before and abs(logit_of(encoded) - logit_of(owner.encoded[-1])) > JUMP:
            between = list(encode(iter(before)))
        else:
            between = [owner.encoded[-1] if 2 * index < len(before) else encoded for index in range(len(before))]
        for row in (*between, encoded):
            owner.encoded.append(row)
            on_encoded(owner)
    for person in people.values():
        person.encoded += person.encoded[-1:] * len(person.passed_over)
        person.passed_over = []
        if len(person.scored) < min(MIN_FRAMES, frame_count):
            person.reason = max(person.flaws, key=person.flaws.__getitem__, default=TOO_BRIEF)
    return list(people.values())


def _can_pass_over(person: Person, inputs: Inputs) -> bool:
    """By the clock and not by the count, or most slides of a slow video would go unseen."""
    if len(person.scored) == 1:
        return False
    last, now = (_tick_s(person.scored[index].time_s, inputs) for index in (-2 - len(person.passed_over), -1))
    return round((now - last) * inputs.face_rate_hz) < inputs.face_stride


def _sighted(person: Person, pixels: Pixels, seen: Sighting, inputs: Inputs) -> Pixels | None:
    """Add it to the person's places, and give its crop if it can be judged."""
    square = seen.face.square
    person.places.append(Place(time_s=seen.time_s, held_s=seen.held_s, **square._asdict()))
    crop = inputs.crop_face(pixels, square)
    if flaw := TOO_SMALL if square.side < MIN_FACE_PX else inputs.checks_faces and flaw_of(crop):
        person.flaws[flaw] += 1
        return None
    person.scored.append(person.places[-1])
    if inputs.cues and (step := step_of(_tick_s(seen.time_s, inputs))) not in person.cues:
        person.cues[step] = picture_cues(crop)
    return crop


def step_of(time_s: float) -> int:
    return math.floor(time_s / STEP_S + 1e-6)


def _tick_s(time_s: float, inputs: Inputs) -> float:
    return math.floor((time_s + TIME_TOLERANCE_S) * inputs.face_rate_hz) / inputs.face_rate_hz


def frame_spans(times_s: list[float], held_s: list[float], inputs: Inputs) -> tuple[Floats, Floats]:
    """When each sampled frame begins and ceases to stand for the face."""
    ticks_s = np.array([_tick_s(time_s, inputs) for time_s in times_s])
    ends_s = ticks_s + np.maximum(held_s, 1 / inputs.face_rate_hz)  # Slides stay.
    return ticks_s, np.minimum(ends_s, [*ticks_s[1:], np.inf])


def face_windows(times_s: list[float], held_s: list[float], inputs: Inputs) -> Iterator[tuple[float, float, slice]]:
    """For each second that shows the face: the span on screen, and the frames around it that judge it."""
    (ticks_s, ends_s), reach_s = frame_spans(times_s, held_s, inputs), inputs.face_window_s / 2
    for step, group in itertools.groupby(range(len(ticks_s)), lambda index: step_of(float(ticks_s[index]))):
        inside, middle_s = list(group), (step + 0.5) * STEP_S - 1e-6
        first, end = np.searchsorted(ticks_s, [middle_s - reach_s, middle_s + reach_s]).tolist()
        yield float(ticks_s[inside[0]]), float(ends_s[inside[-1]]), slice(first, end)
