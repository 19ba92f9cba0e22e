"""Score with one trained network, signal by signal."""

import copy
import functools
from collections.abc import Callable

from detector.analysis import Kind, SignalName
from detector.arrays import Floats
from detector.models.calibration import log_ratios, probability
from detector.models.inputs import Inputs
from detector.models.model import Model, load_model
from detector.models.registry import Checkpoint
from detector.progress import Progress, interim
from detector.runtime import side_by_side
from detector.scorers.scorer import Scorer
from detector.signals.contents import Contents
from detector.signals.decoding import Wanted
from detector.signals.readings import NOT_ITS_SIGNAL, Caveat, Readings, Subject
from detector.signals.registry import SIGNAL_TYPES, signals_for
from detector.signals.signal import Reader
from detector.signals.speakers import NO_SOUND

LONG_S = 30.0  # A longer file shows its scores as they come.


class NetworkScorer(Scorer):
    def __init__(self, checkpoint: Checkpoint) -> None:
        super().__init__(checkpoint)
        self.model = load_model(str(checkpoint.folder))

    def networks(self) -> list[Model]:
        return [self.model]

    def fed(self, change: Callable[[Inputs], Inputs]) -> Scorer:
        changed = copy.copy(self)
        changed.model = copy.copy(self.model)
        changed.model.inputs = change(self.model.inputs)
        return changed

    def wants(self, kind: Kind) -> Wanted:
        return Wanted.by_any(SIGNAL_TYPES[name].wants(self.model.inputs) for name in signals_for(self.card, kind))

    def score(self, contents: Contents, progress: Progress) -> Readings:
        def read(of_faces: bool, progress: Progress) -> list[Subject | Caveat]:
            found, encoded_faces = list[Subject | Caveat](), list[list[Floats]]()
            for name, signal in SIGNAL_TYPES.items():
                if bool(signal.wants(self.model.inputs).faces) != of_faces:
                    continue
                if reason := self._reason_to_skip(name, contents):
                    found.append(Subject(signal=name, reason=reason))
                else:
                    tell = functools.partial(self._tell, name, contents)
                    found += signal.read(Reader(contents, self.model, progress, tell, encoded_faces))
            return found

        # A still has one crop for each of the two, which would leave a core idle.
        faces, others = side_by_side(functools.partial(read, True), functools.partial(read, False), progress)
        found = faces + others
        return Readings(
            kind=contents.kind,
            subjects=[subject for subject in found if isinstance(subject, Subject)],
            caveats=[caveat for caveat in found if isinstance(caveat, Caveat)],
        )

    def _reason_to_skip(self, name: SignalName, contents: Contents) -> str | None:
        signal = SIGNAL_TYPES[name]
        if reason := signal.not_in(self.model.inputs).get(contents.kind):
            return reason
        if signal.needs_sound and contents.speech is None:
            return NO_SOUND
        return None if name in self.card.signals else NOT_ITS_SIGNAL

    def _tell(self, signal: SignalName, contents: Contents, time_s: float, logit: float) -> None:
        if (listener := interim.get()) and contents.duration_s and contents.duration_s > LONG_S:
            ratio = log_ratios(logit, self.card.calibration.line(signal, contents.kind))
            listener(signal, time_s / contents.duration_s, probability(float(ratio)))
