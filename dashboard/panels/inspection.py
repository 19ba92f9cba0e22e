"""One file under inspection: its jobs, and what they have found so far."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from dashboard.panels.panel import Panel
from dashboard.server.workers import Worker, measuring_worker
from detector.analysis import Analysis
from detector.cases.outdated import own_checkpoint
from detector.jobs.job import Job, Result
from detector.models.registry import Checkpoint

MODEL_GONE = "the model that judged this file has been replaced or removed"  # Completes "because ...".


class Inspection:
    def __init__(self, path: Path, model: str, name: str) -> None:
        self.path, self.model, self.name = path, model, name
        self.closed = False
        self.analysis: Analysis | None = None
        self._jobs: list[Job[Any]] = []
        self._measurements: dict[str, Job[Any]] = {}

    def checkpoint(self) -> Checkpoint | None:
        """None if the model's name no longer means the one behind the analysis. No other may explain that."""
        return own_checkpoint(self.analysis, self.model) if self.analysis else None

    def obstacle(self, panel: Panel[Any]) -> str | None:
        """Why it can't be measured, if that is known without trying."""
        assert self.analysis
        return panel.obstacle(self.analysis) or (MODEL_GONE if _needs_model(panel) and not self.checkpoint() else None)

    def measure(self, panel: Panel[Result], **more: Any) -> Job[Result]:
        """Started once, and again only after a failure or for `more` arguments."""
        if more or not self.has_measured(panel):
            more |= {"model": self.model} if _needs_model(panel) else {}
            self._measurements[panel.key] = self.start(panel.measure, panel.worker, analysis=self.analysis, **more)
        return self._measurements[panel.key]

    def has_measured(self, panel: Panel[Any]) -> bool:
        """Or is measuring."""
        return panel.key in self._measurements and self._measurements[panel.key].state().status != "failed"

    def start(self, function: Callable[..., Result], worker: Worker, /, **arguments: Any) -> Job[Result]:
        job = worker().submit(function, **arguments)
        self._jobs.append(job)
        return job

    @property
    def busy(self) -> bool:
        return not all(job.state().finished for job in self._jobs)

    def cancel(self) -> None:
        for job in self._jobs:
            job.cancel()

    def close(self) -> None:
        self.closed = True
        for job in self._jobs:
            job.discard()


def _needs_model(panel: Panel[Any]) -> bool:
    return panel.worker is not measuring_worker
