"""One labelled file."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from detector.errors import UnseamError

Collection = Literal["video", "faces", "images", "audio"]
Role = Literal["train", "holdout", "validation", "test"]


class DataError(UnseamError):
    """A dataset or a training setting can't be used."""


@dataclass(frozen=True)
class Sample:
    """True means fake everywhere. None means unknown, and such a label gives no loss."""

    path: Path
    collection: Collection
    fake: bool
    picture_fake: bool | None
    sound_fake: bool | None
    dataset: str
    origin: str  # Who published this copy; one dataset can reach us through several.
    group: str  # Files that share a person or a source clip.
    terms: str = ""
    role: Role = "train"

    @property
    def source(self) -> str:
        """What must be left out for a result to count as unseen. Speech generators go by their publisher."""
        return self.origin if self.collection == "audio" and self.origin else self.dataset
