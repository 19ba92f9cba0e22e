"""Analyse a file as a case: a repeat comes from the store, and a new one goes into it."""

import time
from pathlib import Path

from detector.analysis import Analysis
from detector.cases.database import StoreError
from detector.cases.records import Origin
from detector.cases.store import find_case, save_case
from detector.models.registry import find_checkpoint
from detector.progress import Progress
from detector.storage import sha256_of


def stored_analysis(path: Path, sha256: str, name: str, model: str, origin: Origin) -> Analysis | None:
    stamp = find_checkpoint(model).stamp
    if (case := find_case(sha256, stamp.sha256)) is None:
        return None
    analysis = case.analysis.model_copy(update={"path": str(path), "model": stamp})
    save_case(analysis, name, origin, 0)  # One that was made for a comparison enters the queue only now.
    return analysis


def analyze_case(path: Path, name: str, model: str, origin: Origin, progress: Progress) -> Analysis:
    """An unreadable file gets no case. A verdict that can't be saved says so in its notes."""
    from detector.pipeline import analyze

    try:
        if path.is_file() and (analysis := stored_analysis(path, sha256_of(path), name, model, origin)):
            return analysis
    except (StoreError, OSError):  # Reported below, as an unreadable file or an unsaved case.
        pass
    started_at = time.monotonic()
    analysis = analyze(path, model=model, progress=progress)
    try:
        if not analysis.error:
            save_case(analysis, name, origin, time.monotonic() - started_at)
    except (StoreError, OSError) as error:
        return analysis.model_copy(update={"notes": [*analysis.notes, f"This was not saved as a case. {error}"]})
    return analysis
