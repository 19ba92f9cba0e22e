"""Delete a case, and every copy and derivative of its file."""

import contextlib
import shutil
import weakref
from collections.abc import Iterator
from pathlib import Path
from typing import Protocol

from dashboard.server.uploads import UPLOADS
from detector.cases.store import delete_file, get_case, media_path
from detector.jobs.runner import delete_jobs_naming
from detector.jobs.scratch import scratch_folders
from detector.storage import cache, sha256_of


class Holder(Protocol):
    """Has a file open, with jobs that could write new derivatives of it."""

    sha256: str

    def close(self) -> None: ...


_holders: "weakref.WeakSet[Holder]" = weakref.WeakSet()


def close_when_erased(holder: Holder) -> None:
    _holders.add(holder)


def erase_case(case_id: int) -> None:
    sha256 = get_case(case_id).analysis.sha256
    assert sha256
    for holder in [holder for holder in _holders if holder.sha256 == sha256]:
        holder.close()
    delete_jobs_naming(sha256)
    stills = [sha256_of(file) for file in cache().glob(f"stills-*/{sha256}/*")]
    cached = [path for key in (sha256, *stills) for depth in ("*", "*/*") for path in cache().glob(f"{depth}/{key}*")]
    for path in [*cached, *_temporary_copies(sha256)]:
        if path.is_dir():
            shutil.rmtree(path, ignore_errors=True)
        else:
            path.unlink(missing_ok=True)
    delete_file(sha256)


def _temporary_copies(sha256: str) -> Iterator[Path]:
    size = media_path(sha256).stat().st_size if media_path(sha256).exists() else None
    for folder in (scratch / UPLOADS for scratch in scratch_folders()):
        yield from folder.glob(f"{sha256}-*")
        for file in folder.glob("*/*"):
            with contextlib.suppress(OSError):
                if file.stat().st_size == size and sha256_of(file) == sha256:
                    yield file
