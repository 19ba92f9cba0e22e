"""Turn running jobs into page updates, each as soon as it has news."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Generic

from dashboard.app.widgets import Updates
from dashboard.panels.inspection import Inspection
from detector.errors import UnseamError
from detector.jobs.job import Job, Result, State

POLL_S = 0.05
PROGRESS_EVERY_S = 1.0  # For each update Gradio rebuilds every output, which takes a core from the analysis for 40 ms.


@dataclass
class Feed(Generic[Result]):
    job: Job[Result]
    waiting: Callable[[State], Updates]
    done: Callable[[Result], Updates]
    failed: Callable[[UnseamError], Updates]
    shown: State | None = None

    def news(self) -> Updates:
        state = self.job.state()
        if state == self.shown:
            return {}
        self.shown = state
        if not state.finished:
            return self.waiting(state)
        try:
            return self.done(self.job.result())
        except UnseamError as error:
            return self.failed(error)


def stream(inspection: Inspection, feeds: Sequence[Feed[Any]]) -> Iterator[Updates]:
    """Until every feed has ended, or another file has taken the page over."""
    due_at = 0.0
    while feeds and not inspection.closed:
        if time.monotonic() >= due_at or any(feed.job.state().finished for feed in feeds):
            updates = {component: value for feed in feeds for component, value in feed.news().items()}
            if updates and not inspection.closed:
                yield updates
                due_at = time.monotonic() + PROGRESS_EVERY_S
        feeds = [feed for feed in feeds if not (feed.shown and feed.shown.finished)]
        if feeds:
            time.sleep(POLL_S)
