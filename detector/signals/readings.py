"""What a model made of a file, before calibration. Evaluation keeps these, so recalibrating needs no decoding."""

from typing import NamedTuple

from detector.analysis import Kind, Place, SignalName
from detector.record import Record


class Reading(NamedTuple):
    start_s: float
    end_s: float
    logit: float


class Subject(Record):
    """Something judged on its own: one person's face, the voice, the two together, or the whole picture."""

    signal: SignalName
    readings: list[Reading] = []
    moments: list[Reading] = []  # Finer and noisier than the readings. They place a short edit, and move no score.
    reason: str | None = None  # Why there are no readings.
    doubt: str | None = None  # Why the readings can support no verdict.
    places: list[Place] = []  # Only a face has these.
    person: int | None = None  # Whose face a `sync` subject joins to the sound.


class Readings(Record):
    kind: Kind
    duration_s: float | None = None
    subjects: list[Subject]
    notes: list[str] = []
    may_accuse: bool = True
    may_clear: bool = True
