"""Score with several models, which all read the same contents."""

import copy
from collections.abc import Callable

from detector.analysis import Kind
from detector.models.inputs import Inputs
from detector.models.model import Model
from detector.models.registry import Checkpoint, find_checkpoint
from detector.progress import Progress
from detector.scorers.registry import scorer_of
from detector.scorers.scorer import Scorer
from detector.signals.contents import Contents
from detector.signals.decoding import Wanted
from detector.signals.readings import Member, Readings


class EnsembleScorer(Scorer):
    def __init__(self, checkpoint: Checkpoint) -> None:
        super().__init__(checkpoint)
        self.members = [scorer_of(find_checkpoint(str(card.parent))) for card in checkpoint.verified_weights()]

    def networks(self) -> list[Model]:
        return [model for member in self.members for model in member.networks()]

    def fed(self, change: Callable[[Inputs], Inputs]) -> Scorer:
        changed = copy.copy(self)
        changed.members = [member.fed(change) for member in self.members]
        return changed

    def wants(self, kind: Kind) -> Wanted:
        return Wanted.by_any(member.wants(kind) for member in self.members)

    def score(self, contents: Contents, progress: Progress) -> Readings:
        members = [
            Member(name=own.checkpoint.name, calibration=own.card.calibration, readings=own.read(contents, progress))
            for own in self.members
        ]
        return Readings(kind=contents.kind, members=members)
