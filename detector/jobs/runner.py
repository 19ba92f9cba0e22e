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
from detector.jobs.job import POLL_S, UNWRITABLE_STATUS, CancelledError, CrashError, Job, Result, State
from detector.jobs.scratch import scratch_folder, scratch_folders
from detector.storage import cache, home

CANCEL_GRACE_S = 3.0  # A job that stops by itself in this time leaves its worker's models loaded.
STALL_S = 300.0  # Without a word of progress. Long enough to hash or copy the largest file on a slow disk.
NO_SCRATCH = "Unseam can't write its temporary files: free some disk space, or set TMPDIR to another folder."


def start_module(module: str, *arguments: str, **options: Any) -> subprocess.Popen[str]:
    path = os.pathsep.join(filter(None, [str(Path(__file__).parents[2]), os.environ.get("PYTHONPATH")]))
    environment = os.environ | {"PYTHONPATH": path, "UNSEAM_HOME": str(home()), "UNSEAM_CACHE": str(cache())}
    # -P keeps the current folder off the path: it may be full of strangers' files.
    return subprocess.Popen([sys.executable, "-P", "-m", module, *arguments], text=True, env=environment, **options)


def delete_jobs_naming(text: str) -> None:
    """Those of any process, living or dead, whose arguments or result hold it."""
    for file in (file for folder in scratch_folders() for file in folder.glob("jobs/*/re*.json")):
        with contextlib.suppress(OSError):
            if text.encode() in file.read_bytes():
                Job(file.parent).delete()


class JobRunner:
    """Runs jobs in order in one worker process, which starts with the first of them. Idle, it uses no CPU."""

    def __init__(self, stall_s: float = STALL_S) -> None:
        self._stall_s = stall_s
        self._closed = False
        self._queue: queue.SimpleQueue[Job[Any] | None] = queue.SimpleQueue()
        self._process: subprocess.Popen[str] | None = None
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    def submit(self, function: Callable[..., Result], /, **arguments: Any) -> Job[Result]:
        try:
            job = Job.create(scratch_folder() / "jobs", function, arguments)
        except OSError as error:
            raise UnseamError(NO_SCRATCH) from error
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
        while job := self._queue.get():
            try:
                self._run(job)
            except FileNotFoundError:  # The caller may delete a job the moment it ends.
                pass
            except OSError:
                job.unrecorded_end = State(status="failed", error=NO_SCRATCH)
            job.tidy()
        self._stop_worker()

    def _run(self, job: Job[Any]) -> None:
        if job.state().finished or self._closed:
            return job.fail(CancelledError("Cancelled."))
        job.report(State(status="running", stage="Starting"))
        process = self._worker()
        with contextlib.suppress(OSError, ValueError):  # If it has just died, that is noticed below.
            print(json.dumps(str(job.folder)), file=process.stdin, flush=True)
        # By the monotonic clock, so that a laptop's sleep is no stall.
        wanted_at, heard_at, heard_bytes = time.monotonic(), time.monotonic(), 0
        while not job.state().finished:
            failure: UnseamError | None = None
            now = time.monotonic()
            if not job.cancelled:
                wanted_at = now
            if (reported_bytes := job.reported_bytes) != heard_bytes:
                heard_at, heard_bytes = now, reported_bytes
            if process.poll() == UNWRITABLE_STATUS:
                failure = UnseamError(NO_SCRATCH)
            elif process.returncode is not None:
                failure = CrashError("The analysis crashed: the file may be damaged, or memory may have run out.")
            elif now - wanted_at > CANCEL_GRACE_S:
                failure = CancelledError("Cancelled.")
            elif now - heard_at > self._stall_s:
                failure = CrashError("The analysis stopped making progress: the file may be damaged.")
            if failure:
                self._stop_worker()
                return job.fail(failure)
            time.sleep(POLL_S)
        return None

    def _worker(self) -> subprocess.Popen[str]:
        if self._process is None or self._process.poll() is not None:
            self._stop_worker()
            self._process = start_module("detector.jobs.worker", str(os.getpid()), stdin=subprocess.PIPE, stdout=2)
        return self._process

    def _stop_worker(self) -> None:
        process, self._process = self._process, None
        if process:
            with contextlib.suppress(OSError), process:
                process.kill()
