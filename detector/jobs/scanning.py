"""Analyse many files in worker processes, here or on a cluster, so that a crash costs one file."""

import contextlib
import functools
from collections.abc import Generator, Sequence
from dataclasses import dataclass
from pathlib import Path

from detector.analysis import Analysis, ModelStamp, unreadable
from detector.cases.outdated import trust_lists_have_arrived
from detector.jobs.cluster import cluster_address, map_on_cluster
from detector.jobs.job import CrashError
from detector.jobs.runner import JobRunner
from detector.jobs.tasks import analyze_and_save, analyze_file
from detector.progress import Progress, silent
from detector.storage import sha256_of
from detector.versions import scoring_version


@dataclass(frozen=True)
class Scan:
    model: str
    stamp: ModelStamp
    evidence: bool = False
    save: bool = False

    def of(self, paths: Sequence[str], progress: Progress = silent) -> Generator[Analysis, None, None]:
        """In order."""
        if cluster_address():
            yield from map_on_cluster(self._on_a_node, paths)
            return
        with contextlib.closing(JobRunner()) as runner:
            yield from (self._one(runner, path, progress) for path in paths)

    def would_repeat(self, record: Analysis) -> bool:
        if record.error or record.model != self.stamp or (record.evidence is not None) != self.evidence:
            return False
        if record.scoring_version != scoring_version() or trust_lists_have_arrived(record):
            return False
        if sha256_of(Path(record.path)) != record.sha256:
            return False
        if not self.save:
            return True
        from detector.cases.store import case_of

        return case_of(record) is not None

    def _on_a_node(self, path: str) -> Analysis:
        """A second try, since a shared node kills processes for want of memory."""
        analysis = self._one(_node_runner(), path, silent)
        return self._one(_node_runner(), path, silent) if analysis.error else analysis

    def _one(self, runner: JobRunner, path: str, progress: Progress) -> Analysis:
        task = analyze_and_save if self.save else analyze_file
        with runner.running(task, path=path, model=self.model, evidence=self.evidence) as job:
            try:
                for state in job.watch():
                    progress(state.stage, state.fraction)
                return job.result()
            except CrashError as error:
                return unreadable(path, str(error), self.stamp)


@functools.cache
def _node_runner() -> JobRunner:
    return JobRunner()
