"""Where Unseam keeps things, and how a file gets there whole."""

import hashlib
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs

ASSETS = Path(__file__).parent.parent / "assets"


def home() -> Path:
    """Everything that belongs to the user: cases, runs and their own models."""
    return Path(os.environ.get("UNSEAM_HOME") or platformdirs.user_data_dir("unseam")).absolute()


def cache() -> Path:
    """Everything that can be downloaded or computed again."""
    return Path(os.environ.get("UNSEAM_CACHE") or platformdirs.user_cache_dir("unseam")).absolute()


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that becomes `path` on success, so that no reader sees half a file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{uuid.uuid4().hex}{path.suffix}")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)
