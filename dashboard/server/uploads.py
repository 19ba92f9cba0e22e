"""Where uploads and previews wait. Gradio's own folder is shared between users, and outlives the app."""

import contextlib
import shutil
import time
from pathlib import Path

from detector.jobs.scratch import scratch_folder

UPLOADS = "uploads"
BROKEN_OFF_AFTER_S = 600
SPARE_BYTES = 2**20  # For the jobs that follow.


def upload_folder() -> Path:
    """Gradio serves anything in it to whoever knows its name."""
    (folder := scratch_folder() / UPLOADS).mkdir(exist_ok=True)
    return folder


def has_room_for(size_bytes: int) -> bool:
    """After clearing away what Gradio leaves of uploads that were broken off."""
    for part in (folder := upload_folder()).glob("tmp*"):
        with contextlib.suppress(OSError):
            if part.stat().st_mtime < time.time() - BROKEN_OFF_AFTER_S:
                part.unlink()
    return shutil.disk_usage(folder).free > size_bytes + SPARE_BYTES
