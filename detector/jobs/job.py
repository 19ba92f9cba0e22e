"""One piece of background work. Its folder is all that the caller and the worker share."""

import contextlib
import functools
import inspect
import json
import os
import pkgutil
import shutil
import time
import uuid
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, Generic, Literal, TypeVar, get_type_hints

from pydantic import TypeAdapter, ValidationError

from detector.errors import MediaError, ModelError, UnseamError
from detector.progress import Progress
from detector.record import Record

Result = TypeVar("Result")
POLL_S = 0.02
UNWRITABLE_STATUS = 74  # A worker exits with it when it can't even record how its job ended.


class CancelledError(UnseamError):
    """The job was cancelled."""


class CrashError(UnseamError):
    """The worker died, hung or met a bug. The next job gets a new one if need be."""


ERRORS = {error.__name__: error for error in (MediaError, ModelError, CancelledError, CrashError)}


class State(Record):
    status: Literal["queued", "running", "done", "failed"]
    stage: str = ""
    fraction: float | None = None
    so_far: dict[str, list[float | None]] = {}  # For each signal, the highest score in each stretch of the file.
    error_type: str | None = None
    error: str | None = None

    @property
    def finished(self) -> bool:
        return self.status in ("done", "failed")


CANCELLED = State(status="failed", error_type=CancelledError.__name__, error="Cancelled.")


class Job(Generic[Result]):
    """A call of a module-level function. Arguments and result cross as JSON, by the function's type hints."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.unrecorded_end: State | None = None  # Set when the disk would not take it.
        self._is_discarded = False
        self._states = folder / "states.jsonl"  # Appended to, since Windows can't replace a file that is being read.

    @classmethod
    def create(cls, root: Path, function: Callable[..., Result], arguments: dict[str, Any]) -> "Job[Result]":
        job = cls(root / uuid.uuid4().hex)
        job.folder.mkdir(parents=True)
        encoded = {name: _adapter(function, name).dump_python(value, mode="json") for name, value in arguments.items()}
        request = {"function": f"{function.__module__}:{function.__qualname__}", "arguments": encoded}
        (job.folder / "request.json").write_text(json.dumps(request), encoding="ascii")
        job.report(State(status="queued", stage="Waiting for its turn"))
        return job

    def state(self) -> State:
        if self.unrecorded_end:
            return self.unrecorded_end
        try:
            with self._states.open("rb") as file:
                file.seek(max(0, file.seek(0, os.SEEK_END) - 16_384))
                lines = file.read().splitlines()
        except FileNotFoundError:  # Discarded.
            return CANCELLED
        for line in reversed(lines):
            with contextlib.suppress(ValidationError):  # Half written, as yet or for good.
                state = State.model_validate_json(line)
                return CANCELLED if state.status == "queued" and self.cancelled else state
        return CANCELLED

    def watch(self, heartbeat_s: float = 1.0) -> Iterator[State]:
        """Each new state until the job ends. An unchanged one repeats, so that the caller gets chances to stop."""
        last, last_at = None, 0.0
        while not (state := self.state()).finished:
            if state != last or time.monotonic() - last_at > heartbeat_s:
                yield state
                last, last_at = state, time.monotonic()
            time.sleep(POLL_S)

    def wait(self) -> None:
        for _ in self.watch():
            pass

    def result(self) -> Result:
        """Wait for the function's value, or raise what it raised."""
        self.wait()
        if (state := self.state()).status == "failed":
            raise ERRORS.get(state.error_type or "", UnseamError)(state.error)
        value = json.loads((self.folder / "result.json").read_bytes())
        return _adapter(self._request()[0], "return").validate_python(value)

    def cancel(self) -> None:
        with contextlib.suppress(OSError):
            (self.folder / "cancel").touch()

    def discard(self) -> None:
        """Nobody will read the result: cancel the job, and delete its folder once the worker is out of it."""
        self._is_discarded = True
        self.cancel()
        self.tidy()

    def tidy(self) -> None:
        if self._is_discarded and self.state().finished:
            self.delete()

    @property
    def cancelled(self) -> bool:
        return (self.folder / "cancel").exists() or not self.folder.exists()

    @property
    def reported_bytes(self) -> int:
        """Grows with every report, even of an unchanged state."""
        return self._states.stat().st_size

    def delete(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)

    def report(self, state: State) -> None:
        with contextlib.suppress(FileNotFoundError), self._states.open("ab") as file:
            file.write(b"\n" + state.model_dump_json().encode())

    def fail(self, error: UnseamError) -> None:
        self.report(State(status="failed", error_type=type(error).__name__, error=str(error)[:2000]))

    def execute(self, progress: Progress) -> None:
        function, encoded = self._request()
        arguments = {name: _adapter(function, name).validate_python(value) for name, value in encoded.items()}
        if "progress" in inspect.signature(function).parameters:
            arguments["progress"] = progress
        value = _adapter(function, "return").dump_python(function(**arguments))
        (self.folder / "result.json").write_text(json.dumps(value), encoding="ascii")

    def _request(self) -> tuple[Callable[..., Result], dict[str, Any]]:
        request = json.loads((self.folder / "request.json").read_bytes())
        return pkgutil.resolve_name(request["function"]), request["arguments"]


@functools.cache
def _adapter(function: Callable[..., Any], name: str) -> TypeAdapter[Any]:
    return TypeAdapter(get_type_hints(function)[name])
