"""Queue jobs for worker processes, and replace a worker that dies, hangs or ignores a cancel."""

import contextlib
import json
import os
import queue
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from detector.errors import UnseamError
from detector.jobs.job import POLL_S, CancelledError, CrashError, Job, Result, State
from detector.storage import cache, home

CANCEL_GRACE_S = 3.0  # A job that stops by itself in this time leaves its worker's models loaded.
STALL_S = 300.0  # Without a word of progress. Long enough to hash or copy the largest file on a slow disk.
KEEP_ABANDONED_S = 24 * 3600


def start_module(module: str, *arguments: str, **options: Any) -> subprocess.Popen[str]:
    path = os.pathsep.join(filter(None, [str(Path(__file__).parents[2]), os.environ.get("PYTHONPATH")]))
    environment = os.environ | {"PYTHONPATH": path, "UNSEAM_HOME": str(home()), "UNSEAM_CACHE": str(cache())}
    # -P keeps the current folder off the path: it may be full of strangers' files.
    return subprocess.Popen([sys.executable, "-P", "-m", module, *arguments], text=True, env=environment, **options)


def delete_jobs_naming(text: str) -> None:
    """Those of any process, living or dead, whose arguments or result hold it."""
    for file in (home() / "jobs").glob("*/re*.json"):
        with contextlib.suppress(OSError):
            if text.encode() in file.read_bytes():
                Job(file.parent).delete()


class JobRunner:
    """Runs jobs in order in one worker process, which starts with the first of them. Idle, it uses no CPU."""

    def __init__(self, stall_s: float = STALL_S) -> None:
        self._stall_s = stall_s
        self._closed = False
        self._root = home() / "jobs"
        self._queue: queue.SimpleQueue[Job[Any] | None] = queue.SimpleQueue()
        self._process: subprocess.Popen[str] | None = None
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    def submit(self, function: Callable[..., Result], /, **arguments: Any) -> Job[Result]:
        try:
            job = Job.create(self._root, function, arguments)
        except OSError as error:
            raise UnseamError(f"Unseam can't write to {self._root} ({error.strerror}): set UNSEAM_HOME.") from error
        self._queue.put(job)
        return job

    @contextlib.contextmanager
    def running(self, function: Callable[..., Result], /, **arguments: Any) -> Iterator[Job[Result]]:
        """A job that lasts no longer than the block: leaving early cancels it."""
        job = self.submit(function, **arguments)
        try:
            yield job
        finally:
            job.discard()

    def close(self) -> None:
        self._closed = True
        self._queue.put(None)
        self._stop_worker()
        self._thread.join()

    def _serve(self) -> None:
        self._delete_abandoned_jobs()
        while job := self._queue.get():
            try:
                self._run(job)
                job.tidy()
            except FileNotFoundError:  # The caller may delete a job the moment it ends.
                pass
            except OSError as error:
                job.unrecorded_end = State(
                    status="failed", error=f"Unseam can't write to {self._root}: {error.strerror}."
                )
        self._stop_worker()

    def _run(self, job: Job[Any]) -> None:
        if job.state().finished or self._closed:
            return job.fail(CancelledError("Cancelled."))
        job.report(State(status="running", stage="Starting"))
        process = self._worker()
        with contextlib.suppress(OSError, ValueError):  # If it has just died, that is noticed below.
            print(json.dumps(str(job.folder)), file=process.stdin, flush=True)
        cancel_deadline = time.monotonic() + CANCEL_GRACE_S
        while not job.state().finished:
            failure: UnseamError | None = None
            if not job.cancelled:
                cancel_deadline = time.monotonic() + CANCEL_GRACE_S
            if process.poll() is not None:
                failure = CrashError("The analysis crashed: the file may be damaged, or memory may have run out.")
            elif time.monotonic() > cancel_deadline:
                failure = CancelledError("Cancelled.")
            elif job.quiet_for_s > self._stall_s:
                failure = CrashError("The analysis stopped making progress: the file may be damaged.")
            if failure:
                self._stop_worker()
                return job.fail(failure)
            time.sleep(POLL_S)
        return None

    def _worker(self) -> subprocess.Popen[str]:
        if self._process is None or self._process.poll() is not None:
            self._stop_worker()
            self._process = start_module("detector.jobs.worker", stdin=subprocess.PIPE, stdout=2)
        return self._process

    def _stop_worker(self) -> None:
        process, self._process = self._process, None
        if process:
            with contextlib.suppress(OSError), process:
                process.kill()

    def _delete_abandoned_jobs(self) -> None:
        for states in self._root.glob("*/states.jsonl"):
            job: Job[Any] = Job(states.parent)
            with contextlib.suppress(OSError):
                if job.quiet_for_s > KEEP_ABANDONED_S:
                    job.delete()
