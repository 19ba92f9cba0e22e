"""Delete a case, and every copy and derivative of its file."""

import contextlib
import shutil
from collections.abc import Iterator
from pathlib import Path

from dashboard.app.evidence.session import open_sessions
from dashboard.server.uploads import UPLOADS
from detector.cases.store import delete_file, get_case, media_path
from detector.jobs.runner import delete_jobs_naming
from detector.jobs.scratch import scratch_folders
from detector.storage import cache, sha256_of


def erase_case(case_id: int) -> None:
    sha256 = get_case(case_id).analysis.sha256
    assert sha256
    for session in [session for session in open_sessions if session.sha256 == sha256]:
        session.close()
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
