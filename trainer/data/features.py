"""Outputs of a frozen backbone, computed once for each file and read back from disk."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.random import Generator

from detector.arrays import Floats
from detector.models.device import best_device
from detector.runtime import CORES
from detector.storage import sha256_of
from trainer.data.preparing import prepare
from trainer.data.sample import Sample
from trainer.runs.progress import log_skipped

Extractor = Callable[[Sample, Generator | None], list[Floats]]
"""The features of each window of a file. Given a generator, it degrades the file first."""


@dataclass(frozen=True)
class Featured:
    sample: Sample
    file: Path
    copies: int  # The clean one, then the degraded ones.
    windows: int

    def window(self, index: int, copy: int = 0) -> Floats:
        with np.load(self.file) as stored:
            return stored[f"arr_{copy * self.windows + index}"]


def load_features(samples: Sequence[Sample], name: str, extract: Extractor, degraded_copies: int) -> list[Featured]:
    """`name` holds the settings of `extract`. Files with no window are left out."""
    copies = 1 + degraded_copies

    def write(sample: Sample, file: Path) -> None:
        seed = int(sha256_of(sample.path), 16)
        windows = (w for c in range(copies) for w in extract(sample, np.random.default_rng([seed, c]) if c else None))
        with file.open("wb") as opened:
            np.savez(opened, *(window.astype(np.float16) for window in windows))

    featured = []
    threads = 1 if best_device().type == "cpu" else CORES  # On a CPU the backbone already uses every core.
    for sample, file in prepare(
        samples, f"{name}-{copies}", write, f"Computing {name}", threads=threads, made_by=[extract]
    ):
        with np.load(file) as stored:
            featured.append(Featured(sample, file, copies, len(stored.files) // copies))
    log_skipped({item.sample.path: "It holds nothing to score." for item in featured if not item.windows})
    return [item for item in featured if item.windows]
