"""What every scorer provides, and the one path from contents to readings."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence

from detector.analysis import SIGNALS, Kind, SignalName
from detector.media.probe import Media
from detector.models.inputs import Inputs
from detector.models.model import Model
from detector.models.registry import Checkpoint
from detector.progress import Progress, silent
from detector.signals.contents import Contents
from detector.signals.decoding import Wanted, read_contents
from detector.signals.readings import Readings


class Scorer(ABC):
    def __init__(self, checkpoint: Checkpoint) -> None:
        self.checkpoint, self.card = checkpoint, checkpoint.card

    def read_file(self, media: Media, progress: Progress = silent) -> Readings:
        return self.read(read_contents(media, self.wants(media.kind), progress), progress)

    def read(self, contents: Contents, progress: Progress = silent) -> Readings:
        """The contents' caveats are added here, so that no scorer can drop them."""
        own = self.score(contents, progress)
        return own.model_copy(update={"duration_s": contents.duration_s, "caveats": contents.caveats + own.caveats})

    @abstractmethod
    def wants(self, kind: Kind) -> Wanted:
        """What must be decoded for it."""

    @abstractmethod
    def score(self, contents: Contents, progress: Progress) -> Readings:
        """With only the caveats that it finds itself."""

    @abstractmethod
    def networks(self) -> list[Model]:
        """What it runs."""

    @abstractmethod
    def fed(self, change: Callable[[Inputs], Inputs]) -> "Scorer":
        """A copy whose networks get their inputs cut differently."""

    def lead(self, signal: SignalName) -> Model:
        """Whose heatmaps and attention are shown: the first network with that signal."""
        return max(self.networks(), key=lambda model: signal in model.card.signals)

    def warm_up(self, signals: Sequence[SignalName] = SIGNALS) -> None:
        for model in self.networks():
            model.warm_up(signals)
