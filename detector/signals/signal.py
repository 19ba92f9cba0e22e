"""What every signal provides."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field

from detector.analysis import Kind
from detector.arrays import Floats
from detector.models.inputs import Inputs
from detector.models.model import Model
from detector.progress import Progress
from detector.signals.contents import Contents
from detector.signals.decoding import Wanted
from detector.signals.readings import Caveat, Subject


@dataclass
class Reader:
    """One model's pass over one file's contents."""

    contents: Contents
    model: Model
    progress: Progress
    tell: Callable[[float, float], None]  # Of each logit as it comes, after its time in the file.
    encoded_faces: list[list[Floats]] = field(default_factory=list)  # By person. `face` leaves them for `sync`.


@dataclass(frozen=True)
class SignalType:
    wants: Callable[[Inputs], Wanted]
    not_in: Callable[[Inputs], Mapping[Kind, str]]  # The kinds of file that it can't apply to, and why.
    read: Callable[[Reader], Iterator[Subject | Caveat]]  # At least one subject, and any caveats of its own.
    needs_sound: bool = False
