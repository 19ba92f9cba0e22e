"""The worker process: it runs the jobs named on standard input, one at a time, and keeps its models loaded."""

import contextlib
import json
import os
import signal
import sys
import threading
import time
import traceback
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from detector.errors import UnseamError
from detector.jobs.job import CancelledError, CrashError, Job, State
from detector.progress import interim, slow_steps

REPORT_EVERY_S = 0.2
SLOW_STEP_EVERY_S = 1.0
STRETCHES = 60


class Reporter:
    """A job's `progress`. It is also where the job notices that it should stop."""

    def __init__(self, job: Job[Any], parent: int) -> None:
        self._job, self._parent = job, parent
        self._stage, self._reported_at = "", 0.0
        self._so_far: dict[str, list[float | None]] = defaultdict(lambda: [None] * STRETCHES)

    def __call__(self, stage: str, fraction: float | None) -> None:
        if stage == self._stage and time.monotonic() - self._reported_at < REPORT_EVERY_S:
            return
        if self._job.cancelled or os.getppid() != self._parent:
            raise CancelledError("Cancelled.")
        self._stage, self._reported_at = stage, time.monotonic()
        self._job.report(State(status="running", stage=stage, fraction=fraction, so_far=self._so_far))

    @contextlib.contextmanager
    def telling_of_slow_steps(self) -> Iterator[None]:
        def tell() -> None:
            while not done.wait(SLOW_STEP_EVERY_S):
                for stage in slow_steps[-1:]:
                    self._job.report(State(status="running", stage=stage))

        done, teller = threading.Event(), threading.Thread(target=tell, daemon=True)
        teller.start()
        try:
            yield
        finally:
            done.set()
            teller.join()

    def note_score(self, signal: str, fraction: float, score: float) -> None:
        scores, index = self._so_far[signal], min(int(fraction * STRETCHES), STRETCHES - 1)
        scores[index] = round(max(score, scores[index] or 0), 2)


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is the parent's to handle.
    parent = os.getppid()
    for line in sys.stdin:
        job: Job[Any] = Job(Path(json.loads(line)))
        try:
            interim.set((reporter := Reporter(job, parent)).note_score)
            with reporter.telling_of_slow_steps():
                job.execute(reporter)
            job.report(State(status="done"))
        except UnseamError as error:
            job.fail(error)
        except OSError as error:  # Such as a full disk, which is no fault of the file.
            job.fail(UnseamError(f"{error}."))
        except Exception as error:  # A bug costs this job only. Its traceback is kept for a bug report.
            log = job.folder.parent / "last-crash.txt"
            log.write_text(traceback.format_exc(), encoding="utf-8")
            job.fail(CrashError(f"Unseam met an unexpected {type(error).__name__}; the details are in {log}."))


if __name__ == "__main__":
    main()
