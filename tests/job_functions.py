"""Work for the job runner's tests. Workers import it by name."""

import os
import tempfile
import time

from detector.errors import MediaError
from detector.progress import Progress, silent
from trainer.runs.progress import listener


def process_id() -> int:
    return os.getpid()


def echo(text: str) -> str:
    return text


def leave_things_behind(progress: Progress) -> str:
    listener.set(progress)
    return tempfile.mkdtemp()


def has_no_listener() -> bool:
    return listener.get() is silent


def refuse() -> None:
    raise MediaError("The file is empty.")


def divide_by_zero() -> float:
    return 1 / 0


def die() -> None:
    os._exit(9)


def hang(progress: Progress) -> None:
    progress("Working", None)
    time.sleep(60)


def work_slowly(progress: Progress) -> None:
    for step in range(600):
        progress("Working", step / 600)
        time.sleep(0.1)
