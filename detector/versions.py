"""Versions of code, for the keys of what it computed. They are hashes, so nobody has to remember to raise one."""

import functools
import hashlib
from pathlib import Path

ROOT = Path(__file__).parent.parent
DECODING = ("detector/media", "detector/faces")
READING = (*DECODING, "detector/measures/cues", "detector/models", "detector/signals", "detector/scorers")
"""From a file to a model's logits."""


@functools.cache
def code_version(*paths: str) -> str:
    """Of the Python files at or under these paths, which count from the project's root."""
    digest = hashlib.sha256()
    for path in (ROOT / path for path in paths):
        for file in sorted(path.rglob("*.py"), key=Path.as_posix) if path.is_dir() else [path]:
            digest.update(file.read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()[:12]


def scoring_version() -> str:
    """Of all the code from a file to its verdict."""
    return code_version(*READING, "detector/measures/provenance", "detector/verdict", "detector/pipeline.py")
