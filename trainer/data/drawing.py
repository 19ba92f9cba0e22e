"""Draw training items evenly, so that no large source or group dominates."""

from collections import Counter
from collections.abc import Sequence
from typing import Protocol

import numpy as np

from detector.arrays import Floats


class Sourced(Protocol):
    @property
    def source(self) -> str: ...

    @property
    def group(self) -> str: ...


def balanced_shares(samples: Sequence[Sourced]) -> Floats:
    """Probabilities under which a source, and a group within it, weigh as the square root of their size."""
    group_sizes = Counter((sample.source, sample.group) for sample in samples)
    shares = np.array([group_sizes[sample.source, sample.group] ** -0.5 for sample in samples])
    sources = np.array([sample.source for sample in samples])
    for source, size in Counter(sources.tolist()).items():
        shares[sources == source] *= size**0.5 / shares[sources == source].sum()
    return shares / shares.sum()
