"""Work done once for each file, in parallel, and kept by the file's content. An interrupted pass resumes."""

import functools
import shutil
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import joblib

from detector.errors import MediaError
from detector.jobs.cluster import cluster_address, map_on_cluster
from detector.media.probe import probe
from detector.runtime import CORES
from detector.storage import cache, replacing
from detector.versions import DECODING, code_version
from trainer.data.sample import DataError, Sample, cache_key
from trainer.runs.progress import log_skipped, tracked

Writer = Callable[[Sample, Path], None]
Job = tuple[Sample, Path]

BUILT_ON = (*DECODING, "detector/measures/cues", "detector/models/networks", "detector/signals", "trainer/augment")
MIN_FILES_PER_WORKER = 24  # A worker takes seconds to start.
FILES_TO_ESTIMATE = 100


def cache_folder(name: str, *makers: Callable[..., Any]) -> Path:
    """Keyed by the code that fills it: the modules of `makers`, and what they all build on."""
    modules = [getattr(maker, "func", maker).__module__.replace(".", "/") + ".py" for maker in makers]
    return cache() / f"{name}-{code_version(*BUILT_ON, *modules)}"


def prepare(
    samples: Sequence[Sample],
    name: str,
    write: Writer,
    stage: str,
    *,
    threads: int | None = None,
    made_by: Sequence[Callable[..., Any]] = (),
) -> list[tuple[Sample, Path]]:
    """Each readable sample with what `write` made of it. `name` holds any settings that it depends on.

    The work is spread over processes or a cluster, unless it is to stay in some `threads` of this process.
    """
    files, skipped, folder = {}, {}, cache_folder(name, write, *made_by)
    for sample in tracked(samples, "Looking for earlier work", len(samples)):
        try:
            files[sample] = folder / cache_key(sample)
        except OSError as error:
            skipped[sample.path] = f"The file could not be opened: {error.strerror}."
    missing = [(sample, file) for sample, file in files.items() if not file.exists()]
    reasons = _map(functools.partial(_write, write), missing, threads)
    for done, (reason, (sample, _)) in enumerate(zip(tracked(reasons, stage, len(missing)), missing, strict=True), 1):
        skipped |= {sample.path: reason} if reason else {}
        if done == FILES_TO_ESTIMATE:
            _check_room([file for _, file in missing[:done]], len(missing) - done)
    log_skipped(skipped)
    return [(sample, file) for sample, file in files.items() if sample.path not in skipped]


def _map(function: Callable[[Job], str | None], jobs: list[Job], threads: int | None) -> Iterator[str | None]:
    if not threads and cluster_address():
        return map_on_cluster(function, jobs)
    workers = threads or max(1, min(CORES, len(jobs) // MIN_FILES_PER_WORKER))
    parallel = joblib.Parallel(workers, return_as="generator", prefer="threads" if threads else "processes")
    return parallel(map(joblib.delayed(function), jobs))


def _check_room(first: list[Path], remaining: int) -> None:
    """So that a full disk shows now, and not hours from now."""
    needed = sum(file.stat().st_size for file in first if file.exists()) / len(first) * remaining
    if needed > (free := shutil.disk_usage(cache()).free):
        raise DataError(
            f"Preparing these files needs about {needed / 1e9:,.0f} GB, and {cache()} has {free / 1e9:,.0f} GB free: "
            "set UNSEAM_CACHE to a larger disk, or list fewer files in a manifest."
        )


def _write(write: Writer, job: Job) -> str | None:
    sample, file = job
    try:
        if not sample.is_features:
            probe(sample.path)
        with replacing(file) as scratch:
            write(sample, scratch)
    except MediaError as error:
        return str(error)
    return None
