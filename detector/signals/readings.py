"""What a model made of a file, before calibration. Evaluation keeps these, so recalibrating needs no decoding."""

from typing import Literal, NamedTuple

from detector.analysis import Box, Kind, Place, SignalName
from detector.models.calibration import Calibration
from detector.record import Record

NOT_ITS_SIGNAL = "this model does not examine it"


class Reading(NamedTuple):
    start_s: float
    end_s: float
    logit: float


class Subject(Record):
    """Something judged on its own: one person's face, a voice, the two together, or one picture."""

    signal: SignalName
    readings: list[Reading] = []
    moments: list[Reading] = []  # Finer and noisier than the readings. They place a short edit, and move no score.
    reason: str | None = None  # Why there are no readings.
    places: list[Place] = []  # Where a face was seen, or where each reading of a picture was taken.
    box: Box | None = None  # Where a picture lies in the frame.
    person: int | None = None  # Whose face a `sync` subject joins to the sound.
    channel: int | None = None  # Of a voice, unless the channels were mixed.


class Caveat(Record):
    """A reason to withhold a verdict. The score stands."""

    note: str
    bars: Literal["clearing", "accusing", "both"] = "clearing"


class Readings(Record):
    kind: Kind
    duration_s: float | None = None
    subjects: list[Subject] = []
    caveats: list[Caveat] = []
    notes: list[str] = []  # They withhold nothing.
    members: list["Member"] = []  # An ensemble has these in place of subjects.


class Member(Record):
    name: str
    calibration: Calibration
    readings: Readings
