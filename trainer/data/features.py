"""Outputs of a frozen backbone, computed once for each file and read back from disk."""

import logging
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.random import Generator
from tqdm import tqdm

from detector.arrays import Floats
from detector.errors import MediaError
from detector.media.probe import probe
from detector.storage import cache, replacing
from trainer.data.sample import Sample, cache_key

Extractor = Callable[[Sample, Generator | None], list[Floats]]
"""The features of each window of a file. Given a generator, it degrades the file first."""

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Featured:
    sample: Sample
    files: list[Path]  # The clean copy, then the degraded ones.
    windows: int

    def window(self, index: int, copy: int = 0) -> Floats:
        with np.load(self.files[copy]) as stored:
            return stored[f"arr_{index}"]


def load_features(samples: Iterable[Sample], name: str, extract: Extractor, degraded_copies: int) -> list[Featured]:
    """`name` keys the cache, so it must change whenever `extract` does. Files with no window are left out."""
    featured, skipped = [], []
    for sample in tqdm(list(samples), desc=f"Computing {name}", mininterval=5):
        try:
            probe(sample.path)
            key = cache_key(sample.path, sample.forged_periods(sample.sound_fake))
            files = [cache() / name / f"{key}-{copy}.npz" for copy in range(1 + degraded_copies)]
            for copy, file in enumerate(files):
                if not file.exists():
                    windows = extract(sample, np.random.default_rng([int(key[:64], 16), copy]) if copy else None)
                    with replacing(file) as scratch:
                        np.savez(scratch, *(window.astype(np.float16) for window in windows))
        except MediaError:
            skipped.append(sample.path)
            continue
        with np.load(files[0]) as stored:
            if stored.files:
                featured.append(Featured(sample, files, len(stored.files)))
            else:
                skipped.append(sample.path)
    if skipped:
        log.info("Skipped %d files that are unreadable or hold nothing to score, such as %s.", len(skipped), skipped[0])
    return featured
