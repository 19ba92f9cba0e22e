"""The JSON half of a checkpoint: everything about a model except its tensors."""

from typing import Any, Literal

from detector.analysis import Kind, SignalName, Thresholds
from detector.models.inputs import Inputs
from detector.record import Record

Scale = Literal["face_video", "face_still", "voice", "image", "sync"]
"""What is calibrated on its own. A still is less certain than a window of video, so faces have two scales."""

ENSEMBLE = "ensemble"
FORWARDED = ", forwarded"  # Ends the role of files that were compressed as by passing them on.
MEMBERS_FOLDER = "members"


class Line(Record):
    """Turns a network's logit into a log likelihood ratio."""

    slope: float = 1.0
    offset: float = 0.0


class Calibration(Record):
    lines: dict[Scale, Line] = {}
    thresholds: dict[Kind, Thresholds] = {}  # A kind without them is uncalibrated, and always inconclusive.
    lone_uppers: dict[Scale, float] = {}  # A file with one signal has no other to temper it, so it may need more.

    def line(self, scale: Scale) -> Line:
        return self.lines.get(scale, Line())


class Source(Record):
    name: str
    files: int
    terms: list[str]


class Estimate(Record):
    value: float
    low: float  # The 95% interval.
    high: float


class Result(Record):
    """How the model did on one set of labelled files."""

    title: str
    kind: Kind
    signal: SignalName | None  # None for the file's own score and verdict.
    role: str  # How the files relate to training.
    source: str | None = None  # None when the sources are pooled.
    slice: str | None = None  # Such as "face size under 96 px".
    genuine: int
    fake: int
    auc: Estimate | None = None
    equal_error_rate: Estimate | None = None
    false_alarms: Estimate | None = None  # Genuine files called likely_fake.
    caught: Estimate | None = None  # Fakes called likely_fake.
    missed: Estimate | None = None  # Fakes given little_evidence.
    inconclusive: Estimate | None = None  # Of all the files.
    calibration_error: float | None = None  # Expected, at even odds.


class Localisation(Record):
    """How fake spans of a second or two were placed, in genuine files that they were spliced into."""

    signal: SignalName
    role: str
    spans: int
    average_precision: Estimate  # Where a segment must overlap the span by half.
    controls_flagged: Estimate  # As many files, with genuine spans spliced in.


class Card(Record):
    format_version: Literal[1] = 1
    architecture: str
    options: dict[str, Any] = {}
    inputs: Inputs = Inputs()
    signals: list[SignalName]
    weights: dict[str, str] = {}  # File name -> SHA-256.
    parameters: int = 0
    trained_parameters: int = 0
    training: dict[str, Any] = {}
    sources: list[Source] = []
    calibration: Calibration = Calibration()
    results: list[Result] = []
    localisation: list[Localisation] = []
    blind_spots: dict[Kind, str] = {}  # What it doesn't detect.
