"""Long work says how far it is: on the terminal, and to the run that it belongs to."""

import logging
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextvars import ContextVar
from pathlib import Path
from typing import TypeVar

from tqdm import tqdm

from detector.progress import Progress, silent

Item = TypeVar("Item")
REPORT_EVERY_S = 1.0

listener: ContextVar[Progress] = ContextVar("listener", default=silent)
log = logging.getLogger(__name__)


def tracked(items: Iterable[Item], stage: str, total: int) -> Iterator[Item]:
    reported_at = 0.0
    for done, item in enumerate(tqdm(items, stage, total, leave=False, disable=None)):
        if time.monotonic() - reported_at > REPORT_EVERY_S:
            listener.get()(stage, done / total)
            reported_at = time.monotonic()
        yield item


def log_skipped(reasons: dict[Path, str]) -> None:
    """Counted on the terminal, and listed in full in a run's log."""
    by_reason = defaultdict(list)
    for path, reason in reasons.items():
        by_reason[reason].append(path)
    for reason, paths in by_reason.items():
        log.warning("Skipped %d files, such as %s. %s", len(paths), paths[0].name, reason)
        log.debug("%s", "\n".join(f"  {path}" for path in paths))
