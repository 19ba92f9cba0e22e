"""How long work reports where it is, without knowing who listens."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Progress = Callable[[str, float | None], None]
"""Called with a stage in plain words and the fraction of it done, when that is known.

It may raise to stop the work: that is how a job is cancelled.
"""


def silent(stage: str, fraction: float | None) -> None:
    """Report to nobody."""


interim: ContextVar[Callable[[str, float, float], None] | None] = ContextVar("interim", default=None)
"""Told of each score of a long file as it comes: the signal, how far through the file it is, and the score."""


slow_steps: list[str] = []
"""What is under way that can't report its progress. While there is any, a silent worker doesn't count as hung."""


@contextmanager
def slow_step(stage: str) -> Iterator[None]:
    slow_steps.append(stage)
    try:
        yield
    finally:
        slow_steps.remove(stage)
