"""How long work reports where it is, without knowing who listens."""

from collections.abc import Callable
from contextvars import ContextVar

Progress = Callable[[str, float | None], None]
"""Called with a stage in plain words and the fraction of it done, when that is known.

It may raise to stop the work: that is how a job is cancelled.
"""


def silent(stage: str, fraction: float | None) -> None:
    """Report to nobody."""


interim: ContextVar[Callable[[str, float, float], None] | None] = ContextVar("interim", default=None)
"""Told of each score of a long file as it comes: the signal, how far through the file it is, and the score."""
