"""The long jobs of the Train and Models tabs."""

from collections.abc import Callable, Iterator
from typing import Any

from dashboard.rendering.templating import render
from dashboard.server.workers import research_worker
from detector.errors import UnseamError
from detector.jobs.job import Result


def follow(function: Callable[..., Result], show: Callable[[Result], str], /, **arguments: Any) -> Iterator[str]:
    """HTML: the job's progress, then its result or why it has none."""
    try:
        with research_worker().running(function, **arguments) as job:
            yield from (render("progress", state=state) for state in job.watch())
            yield show(job.result())
    except UnseamError as error:
        yield render("problem", message=str(error))
