"""The folder in which uploads and previews wait. Gradio's own is shared between users, and outlives the app."""

import functools
import os
import shutil
import tempfile
from pathlib import Path

import psutil

PREFIX = "unseam-"
MARKER = ".uploads-of-process-"  # A user's own folder may have such a name too.


def upload_folder() -> Path:
    """Only this user can read it, and it goes when the app stops."""
    return Path(_temporary_folder().name)


@functools.cache
def _temporary_folder() -> tempfile.TemporaryDirectory[str]:
    for folder, pid in upload_folders().items():
        if not psutil.pid_exists(pid):  # It was killed.
            shutil.rmtree(folder, ignore_errors=True)
    made = tempfile.TemporaryDirectory(prefix=PREFIX, ignore_cleanup_errors=True)
    Path(made.name, f"{MARKER}{os.getpid()}").touch()
    return made


def upload_folders() -> dict[Path, int]:
    """Of this user's apps, with the number of each one's process."""
    markers = Path(tempfile.gettempdir()).glob(f"{PREFIX}*/{MARKER}*")
    return {marker.parent: int(pid) for marker in markers if (pid := marker.name.removeprefix(MARKER)).isdecimal()}
