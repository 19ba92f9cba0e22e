"""Analyse a file as a case: a repeat comes from the store, and a new one goes into it."""

import contextlib
import time
from pathlib import Path

from detector.analysis import Analysis
from detector.cases.database import StoreError
from detector.cases.outdated import trust_lists_have_arrived
from detector.cases.records import Origin
from detector.cases.store import find_case, save_case
from detector.errors import sentence_for
from detector.models.registry import find_checkpoint
from detector.progress import Progress
from detector.storage import sha256_of


def stored_analysis(path: Path, sha256: str, name: str, model: str, origin: Origin) -> Analysis | None:
    """None too if the store fails: the new verdict will say that it could not be saved."""
    stamp = find_checkpoint(model).stamp
    with contextlib.suppress(StoreError, OSError):
        if (case := find_case(sha256, stamp.sha256)) and not trust_lists_have_arrived(case.analysis):
            analysis = case.analysis.model_copy(update={"path": str(path), "model": stamp})
            save_case(analysis, name, origin, 0)  # One that was made for a comparison enters the queue only now.
            return analysis
    return None


def analyze_case(path: Path, sha256: str | None, name: str, model: str, origin: Origin, progress: Progress) -> Analysis:
    """An unreadable file gets no case. A verdict that can't be saved says so in its notes."""
    from detector.pipeline import verdict_on

    with contextlib.suppress(OSError):  # Reported below, as an unreadable file.
        sha256 = sha256 or (sha256_of(path) if path.is_file() else None)
    if sha256 and (analysis := stored_analysis(path, sha256, name, model, origin)):
        return analysis
    started_at = time.monotonic()
    analysis = verdict_on(path, sha256, model, progress)
    try:
        if not analysis.error:
            save_case(analysis, name, origin, time.monotonic() - started_at)
    except (StoreError, OSError) as error:
        note = f"This was not saved as a case. {sentence_for(error)}"
        return analysis.model_copy(update={"notes": [*analysis.notes, note]})
    return analysis
