"""What a recipe is given and what it hands back. Calibration, evaluation and saving are the same for all."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Generic, TypeVar

from detector.models.card import Card, Result
from detector.models.networks.base import Network
from detector.record import Record
from trainer.data.sample import Sample
from trainer.evaluation import Examined

SettingsType = TypeVar("SettingsType", bound=Record)


@dataclass(frozen=True)
class Trained:
    network: Network
    card: Card
    left_out: list[Examined] = field(default_factory=list)  # Training files, scored without their own source.
    results: list[Result] = field(default_factory=list)


@dataclass(frozen=True)
class Recipe(Generic[SettingsType]):
    settings: type[SettingsType]
    train: Callable[[Sequence[Sample], SettingsType, Path], Trained]
    """Gets the training and validation files only, and a folder in which to resume."""
