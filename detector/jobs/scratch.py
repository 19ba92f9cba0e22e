"""A process's private temporary folder, for jobs, uploads and previews. It needs no room or rights in the home."""

import functools
import os
import shutil
import tempfile
from pathlib import Path

import psutil

PREFIX = "unseam-"
MARKER = ".scratch-of-process-"  # A user's own folder may have such a name too.


def scratch_folder() -> Path:
    """It goes when this process ends or, after a kill, when the next one starts."""
    folder = Path(_temporary_folder().name)
    folder.mkdir(0o700, exist_ok=True)  # Systems sweep out what a long-running server has not touched.
    (folder / f"{MARKER}{os.getpid()}").touch()
    return folder


@functools.cache
def _temporary_folder() -> tempfile.TemporaryDirectory[str]:
    for folder, pid in scratch_folders().items():
        if not psutil.pid_exists(pid):
            shutil.rmtree(folder, ignore_errors=True)
    return tempfile.TemporaryDirectory(prefix=PREFIX, ignore_cleanup_errors=True)


def scratch_folders() -> dict[Path, int]:
    """Of all this user's processes, with the number of each."""
    markers = Path(tempfile.gettempdir()).glob(f"{PREFIX}*/{MARKER}*")
    return {marker.parent: int(pid) for marker in markers if (pid := marker.name.removeprefix(MARKER)).isdecimal()}
