"""What runs networks on the CPU: OpenVINO, and threads to keep every core busy."""

import contextvars
import functools
import itertools
import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

import openvino

from detector.arrays import Floats
from detector.progress import Progress

_ALLOWED = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
CORES = min(int(os.environ.get("OMP_NUM_THREADS") or _ALLOWED), 8)  # One decoder can't feed more.

Item = TypeVar("Item")
Result = TypeVar("Result")
Other = TypeVar("Other")


@functools.cache
def _threads(count: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(count)


def batched(items: Iterator[Item], size: int) -> Iterator[list[Item]]:
    return iter(lambda: list(itertools.islice(items, size)), [])


def in_background(function: Callable[[Item], Result], items: Iterable[Item], threads: int) -> Iterator[Result]:
    """Like `map`. The caller's thread makes the next items meanwhile, but never more than a few ahead."""
    pending: deque[Future[Result]] = deque()
    for item in items:
        pending.append(_threads(threads).submit(function, item))
        while pending and (pending[0].done() or len(pending) > 3 * threads):
            yield pending.popleft().result()
    yield from (future.result() for future in pending)


def side_by_side(
    first: Callable[[Progress], Result], second: Callable[[Progress], Other], progress: Progress
) -> tuple[Result, Other]:
    """The second reports its progress once the first is done, and stops at its next report if the first fails."""
    done, failed = threading.Event(), threading.Event()

    def afterwards(stage: str, fraction: float | None) -> None:
        if failed.is_set():
            raise CancelledError
        if done.is_set():
            progress(stage, fraction)

    with ThreadPoolExecutor(1) as beside:
        other = beside.submit(contextvars.copy_context().run, second, afterwards)
        try:
            own = first(progress)
            done.set()
            return own, other.result()
        finally:
            failed.set()


@functools.cache
def core() -> openvino.Core:
    return openvino.Core()


def precisions() -> list[str]:
    """Those that this processor has, the fastest first."""
    return ["bf16"] * ("BF16" in core().get_property("CPU", "OPTIMIZATION_CAPABILITIES")) + ["f32"]


class SmallNetwork:
    """A network too small to gain from more threads, kept in float32 since bfloat16 makes landmarks jitter."""

    def __init__(self, path: Path) -> None:
        settings = {"INFERENCE_PRECISION_HINT": "f32", "INFERENCE_NUM_THREADS": 1, "ENABLE_CPU_PINNING": False}
        self._request = core().compile_model(path, "CPU", settings).create_infer_request()
        self._lock = threading.Lock()

    def __call__(self, *inputs: Floats) -> tuple[Floats, ...]:
        with self._lock:
            return tuple(self._request.infer(list(inputs), share_inputs=True).to_tuple())
