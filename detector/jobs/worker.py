"""The worker process: it runs the jobs named on standard input, one at a time, and keeps its models loaded."""

import contextlib
import contextvars
import json
import math
import os
import signal
import sys
import tempfile
import threading
import time
import traceback
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import psutil

from detector.errors import UnseamError, sentence_for
from detector.jobs.job import UNWRITABLE_STATUS, CancelledError, CrashError, Job, State
from detector.progress import interim, slow_steps
from detector.storage import home, replacing

REPORT_EVERY_S = 0.2
SLOW_STEP_EVERY_S = 1.0
STRETCHES = 60


class Reporter:
    """A job's `progress`. It is also where the job notices that it should stop."""

    def __init__(self, job: Job[Any]) -> None:
        self._job = job
        self._reported_at: dict[str, float] = {}  # By stage, since two may run side by side.
        self._so_far: dict[str, list[float | None]] = defaultdict(lambda: [None] * STRETCHES)

    def __call__(self, stage: str, fraction: float | None) -> None:
        if time.monotonic() - self._reported_at.get(stage, -math.inf) < REPORT_EVERY_S:
            return
        if self._job.cancelled:
            raise CancelledError("Cancelled.")
        self._reported_at[stage] = time.monotonic()
        self._job.report(State(status="running", stage=stage, fraction=fraction, so_far=self._so_far))

    @contextlib.contextmanager
    def telling_of_slow_steps(self) -> Iterator[None]:
        def tell() -> None:
            while not done.wait(SLOW_STEP_EVERY_S):
                for stage in slow_steps[-1:]:
                    with contextlib.suppress(OSError):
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
    for stop in (signal.SIGINT, signal.SIGTERM):  # The parent's to handle. It would blame the file for a death here.
        signal.signal(stop, signal.SIG_IGN)
    threading.Thread(target=_end_with, args=[int(sys.argv[1])], daemon=True).start()
    for line in sys.stdin:
        try:  # In a context of its own, so that no job reports to one before it.
            contextvars.Context().run(_run, Job(Path(json.loads(line))))
        except OSError:
            sys.exit(UNWRITABLE_STATUS)


def _end_with(parent: int) -> None:
    """Even while a decoder hangs."""
    with contextlib.suppress(psutil.NoSuchProcess):
        process = psutil.Process(parent)
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(SLOW_STEP_EVERY_S)
    os._exit(1)


def _run(job: Job[Any]) -> None:
    tempfile.tempdir = str(job.folder)  # What a killed job leaves goes with its folder.
    try:
        interim.set((reporter := Reporter(job)).note_score)
        with reporter.telling_of_slow_steps():
            job.execute(reporter)
        job.report(State(status="done"))
    except UnseamError as error:
        job.fail(error)
    except OSError as error:  # Such as a full disk, which is no fault of the file.
        job.fail(UnseamError(sentence_for(error)))
    except Exception as error:  # A bug costs this job only.
        job.fail(CrashError(f"Unseam met an unexpected {type(error).__name__}; the details are {_kept_traceback()}."))


def _kept_traceback() -> str:
    """Where it is, for a bug report."""
    details, log = traceback.format_exc(), home() / "last-crash.txt"
    with contextlib.suppress(OSError):
        with replacing(log) as scratch:
            scratch.write_text(details, encoding="utf-8", errors="replace")
        return f"in {log}"
    print(details, file=sys.stderr)
    return "on its terminal"


if __name__ == "__main__":
    main()
