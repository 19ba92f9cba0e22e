"""One window with its labels, how two are mixed, and how several become a batch."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from detector.arrays import Floats
from detector.models.networks.reference.windows import Ragged, Windows
from trainer.data.sample import Sample

MAIN_INPUTS = {"faces", "sound", "features", "picture"}


@dataclass(frozen=True)
class Example:
    """Labels are probabilities of fake, and NaN where unknown."""

    inputs: dict[str, Floats]
    fake: float  # Of anything among the inputs.
    picture_fake: float = math.nan
    sound_fake: float = math.nan
    method: str = ""
    original: dict[str, Floats] = field(default_factory=dict)  # The same seconds of a genuine clip of its group.


class Examples(Protocol):
    """A file, or a stream of one, for each index."""

    samples: list[Sample]  # The files behind them.
    fakes: Floats  # The chance that a draw from each is fake.

    def draw(self, index: int, rng: Generator | None) -> Example:
        """A random window, augmented. Without a generator, always the same one, as it is."""


class Batch(NamedTuple):
    windows: Windows
    fake: Tensor
    picture_fake: Tensor
    sound_fake: Tensor
    methods: list[str]
    originals: Windows


def collate(examples: Sequence[Example]) -> Batch:
    def stacked(rows: list[dict[str, Floats]]) -> Windows:
        names = dict.fromkeys(name for row in rows for name in row)
        return {
            name: Ragged.of([torch.tensor(row[name]).float() if name in row else None for row in rows])
            for name in names
        }

    fake, picture, sound = torch.tensor(
        [(e.fake, e.picture_fake, e.sound_fake) for e in examples], dtype=torch.float32
    ).T
    methods = [example.method for example in examples]
    return Batch(
        stacked([e.inputs for e in examples]), fake, picture, sound, methods, stacked([e.original for e in examples])
    )


def mixup(examples: Sequence[Example], alpha: float, rng: Generator) -> list[Example]:
    """Each is blended with another that has the same streams, or a label would come without its evidence."""
    alike, share = defaultdict(list), float(rng.beta(alpha, alpha))
    for example in examples:
        alike[frozenset(MAIN_INPUTS & example.inputs.keys())].append(example)
    pairs = (pair for group in alike.values() for pair in zip(group, [*group[1:], group[0]], strict=True))
    return [_blend(first, second, max(share, 1 - share)) for first, second in pairs]


def _blend(first: Example, second: Example, share: float) -> Example:
    def blended(own: Floats, other: Floats) -> Floats:
        return np.float32(share) * own + np.float32(1 - share) * other[np.arange(len(own)) % len(other)]

    inputs = {name: blended(values, second.inputs.get(name, values)) for name, values in first.inputs.items()}
    labels = (
        share * getattr(first, name) + (1 - share) * getattr(second, name)
        for name in ("fake", "picture_fake", "sound_fake")
    )
    return Example(inputs, *labels, method=first.method)  # type: ignore[misc]
