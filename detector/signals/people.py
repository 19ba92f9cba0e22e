"""Gather each person's face from the sampled frames, and group the frames into windows."""

import itertools
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from detector.analysis import Place
from detector.arrays import Floats, Pixels
from detector.faces.quality import flaw_of
from detector.faces.sampling import MIN_FACE_PX
from detector.faces.tracking import Sighting
from detector.measures.cues.picture import picture_cues
from detector.media.spool import Crops, Spool
from detector.media.video import TIME_TOLERANCE_S
from detector.models.inputs import Inputs

STEP_S = 1.0
TOO_BRIEF = "face seen too briefly"
TOO_SMALL = f"face smaller than {MIN_FACE_PX} pixels"
MIN_FRAMES = 3  # A face seen fewer times is as likely a false detection.
# A face matters to a viewer if it is this large, or takes this share of the frame's shorter side.
MATTERS_PX, MATTERS_SHARE = 64, 0.1
_FOR_FLAWS = Inputs()  # One crop for every model, so that all withhold the same faces.


@dataclass
class Person:
    crops: Crops  # One for each scored place.
    places: list[Place] = field(default_factory=list)
    scored: list[Place] = field(default_factory=list)  # Those of them that can be judged.
    flaws: Counter[str] = field(default_factory=Counter)
    cues: dict[int, dict[str, Floats]] = field(default_factory=dict)  # Of the first crop in each step.
    matters: bool = False
    reason: str | None = None  # Why this person can't be scored.


class Gathering:
    """Feed it the sampled frames in time order."""

    def __init__(self, inputs: Inputs) -> None:
        self.frames = 0
        self._inputs, self._spool, self._people = inputs, Spool(), dict[int, Person]()

    def add(self, pixels: Pixels, sightings: Sequence[Sighting]) -> None:
        self.frames += 1
        for seen in sorted(sightings, key=lambda seen: seen.track):
            self._sighted(self._people.setdefault(seen.track, Person(Crops(self._spool))), pixels, seen)

    def people(self) -> list[Person]:
        """In order of appearance."""
        for person in self._people.values():
            if len(person.scored) < min(MIN_FRAMES, self.frames):
                person.reason = max(person.flaws, key=person.flaws.__getitem__, default=TOO_BRIEF)
        return list(self._people.values())

    def _sighted(self, person: Person, pixels: Pixels, seen: Sighting) -> None:
        square, inputs = seen.face.square, self._inputs
        person.places.append(Place(time_s=seen.time_s, held_s=seen.held_s, **square._asdict()))
        person.matters |= square.side >= min(MATTERS_PX, MATTERS_SHARE * min(pixels.shape[:2]))
        if flaw := TOO_SMALL if square.side < MIN_FACE_PX else flaw_of(_FOR_FLAWS.crop_face(pixels, square)):
            person.flaws[flaw] += 1
            return
        person.scored.append(person.places[-1])
        person.crops.append(crop := inputs.crop_face(pixels, square))
        if inputs.cues and (step := step_of(tick_s(seen.time_s, inputs))) not in person.cues:
            person.cues[step] = picture_cues(crop)


def step_of(time_s: float) -> int:
    return math.floor(time_s / STEP_S + 1e-6)


def tick_s(time_s: float, inputs: Inputs) -> float:
    return math.floor((time_s + TIME_TOLERANCE_S) * inputs.face_rate_hz) / inputs.face_rate_hz


def frame_spans(times_s: list[float], held_s: list[float], inputs: Inputs) -> tuple[Floats, Floats]:
    """When each sampled frame begins and ceases to stand for the face."""
    ticks_s = np.array([tick_s(time_s, inputs) for time_s in times_s])
    ends_s = ticks_s + np.maximum(held_s, 1 / inputs.face_rate_hz)  # Slides stay.
    return ticks_s, np.minimum(ends_s, [*ticks_s[1:], np.inf])


def face_windows(times_s: list[float], held_s: list[float], inputs: Inputs) -> Iterator[tuple[float, float, slice]]:
    """For each second that shows the face: the span on screen, and the frames around it that judge it."""
    (ticks_s, ends_s), reach_s = frame_spans(times_s, held_s, inputs), inputs.face_window_s / 2
    for step, group in itertools.groupby(range(len(ticks_s)), lambda index: step_of(float(ticks_s[index]))):
        inside, middle_s = list(group), (step + 0.5) * STEP_S - 1e-6
        first, end = np.searchsorted(ticks_s, [middle_s - reach_s, middle_s + reach_s]).tolist()
        yield float(ticks_s[inside[0]]), float(ends_s[inside[-1]]), slice(first, end)
