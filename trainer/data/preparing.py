"""Work done once for each file, in parallel, and kept by the file's content. An interrupted pass resumes."""

from collections.abc import Callable, Sequence
from pathlib import Path

import joblib
import torch

from detector.errors import MediaError
from detector.media.probe import probe
from detector.storage import cache, replacing
from trainer.data.sample import Sample, cache_key
from trainer.tracking import log_skipped, tracked

Writer = Callable[[Sample, Path], None]

MIN_FILES_PER_WORKER = 24  # A worker takes seconds to start.
MAX_WORKERS = 8  # Each may hold a backbone.


def prepare(
    samples: Sequence[Sample], name: str, write: Writer, stage: str, *, in_parallel: bool = True
) -> list[tuple[Sample, Path]]:
    """Each readable sample with what `write` made of it. `name` keys the cache, so it must change when `write` does."""
    files, skipped = {}, {}
    for sample in tracked(samples, "Looking for earlier work", len(samples)):
        try:
            files[sample] = cache() / name / cache_key(sample)
        except OSError as error:
            skipped[sample.path] = f"The file could not be opened: {error.strerror}."
    missing = [(sample, file) for sample, file in files.items() if not file.exists()]
    workers = min(torch.get_num_threads(), MAX_WORKERS, len(missing) // MIN_FILES_PER_WORKER) if in_parallel else 1
    reasons = joblib.Parallel(max(1, workers), return_as="generator")(
        joblib.delayed(_write)(write, *job) for job in missing
    )
    for reason, (sample, _) in zip(tracked(reasons, stage, len(missing)), missing, strict=True):
        skipped |= {sample.path: reason} if reason else {}
    log_skipped(skipped)
    return [(sample, file) for sample, file in files.items() if sample.path not in skipped]


def _write(write: Writer, sample: Sample, file: Path) -> str | None:
    try:
        if not sample.is_features:
            probe(sample.path)
        with replacing(file) as scratch:
            write(sample, scratch)
    except MediaError as error:
        return str(error)
    return None
