"""One file on one person's screen: its jobs, and what they have found so far."""

import shutil
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any

from dashboard.panels.panel import Panel
from dashboard.workers import measuring_worker, model_worker
from detector.analysis import Analysis
from detector.explain.methods import Method
from detector.explain.moment import Moment, explain_moment
from detector.jobs.job import Job, Result
from detector.jobs.tasks import analyze_file


class Inspection:
    def __init__(self, path: Path, model: str, served_folder: Path) -> None:
        self.path, self.model = path, model
        self.folder = served_folder / uuid.uuid4().hex
        self.closed = False
        self.open_group: str | None = None
        self.analysis: Analysis | None = None
        self._moment: Job[Moment] | None = None
        self._jobs: list[Job[Any]] = []
        self._measurements: dict[str, Job[Any]] = {}

    def analyze(self) -> Job[Analysis]:
        return self.start(analyze_file, True, path=str(self.path), model=self.model, evidence=False)

    def explain(self, time_s: float, track: int | None, method: Method) -> Job[Moment]:
        arguments = {"analysis": self.analysis, "model": self.model, "time_s": time_s, "track": track, "method": method}
        if self._moment:
            self._moment.cancel()
        self._moment = self.start(explain_moment, True, **arguments)
        return self._moment

    def shows(self, moment: Job[Moment]) -> bool:
        """False once another moment has been chosen."""
        return moment is self._moment

    def measure(self, panel: Panel[Result]) -> Job[Result]:
        """Started on the first request, and again only if that one failed or was cancelled."""
        job = self._measurements.get(panel.key)
        if job is None or job.state().status == "failed":
            model = {"model": self.model} if panel.needs_model else {}
            job = self.start(panel.measure, panel.needs_model, analysis=self.analysis, **model)
            self._measurements[panel.key] = job
        return job

    def start(self, function: Callable[..., Result], needs_model: bool, /, **arguments: Any) -> Job[Result]:
        job = (model_worker() if needs_model else measuring_worker()).submit(function, **arguments)
        self._jobs.append(job)
        return job

    def cancel(self) -> None:
        for job in self._jobs:
            job.cancel()

    def close(self) -> None:
        self.closed = True
        for job in self._jobs:
            job.discard()
        shutil.rmtree(self.folder, ignore_errors=True)
