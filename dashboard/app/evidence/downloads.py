"""The export buttons: each makes a file, and hands it to the browser."""

import re
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import Any

from dashboard.app.evidence.session import Session, address_of
from dashboard.app.evidence.streaming import PROGRESS_EVERY_S
from dashboard.exports.annotated import write_annotated_video
from dashboard.exports.keyframes import write_keyframes
from dashboard.exports.report import Report, record_json
from dashboard.panels.inspection import MODEL_GONE
from dashboard.rendering.templating import render
from dashboard.server.workers import explaining_worker, measuring_worker
from detector.analysis import Analysis
from detector.errors import ModelError, UnseamError, sentence_for
from detector.jobs.job import Job, State

Writer = Callable[[Session, Analysis, Path], Iterator[State]]
UNFIT_FOR_NAMES = r'[<>:"|?*]'


@dataclass(frozen=True)
class Download:
    label: str
    suffix: str
    write: Writer
    video_only: bool = False

    def make(self, session: Session, analysis: Analysis) -> Iterator[str]:
        """Progress as HTML, and then a link."""
        target = session.folder / f"{re.sub(UNFIT_FOR_NAMES, '_', PurePath(session.name).stem[:50])}-{self.suffix}"
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            yield from (render("progress", state=state) for state in self.write(session, analysis, target))
            yield render("download", address=address_of(target), name=target.name)
        except (UnseamError, OSError) as error:
            yield render("notice", message=f"No {self.label.lower()}. {sentence_for(error)}")


def _report(session: Session, analysis: Analysis, target: Path) -> Iterator[State]:
    report = Report.start(session, analysis)
    for done, job in enumerate(report.jobs):
        yield State(status="running", stage="Gathering the evidence", fraction=done / len(report.jobs))
        job.wait()
    target.write_text(report.html(), encoding="utf-8", errors="replace")


def _record(session: Session, analysis: Analysis, target: Path) -> Iterator[State]:
    target.write_text(record_json(analysis, session.name), encoding="ascii")
    return iter(())


def _keyframes(session: Session, analysis: Analysis, target: Path) -> Iterator[State]:
    return _follow(session.start(write_keyframes, measuring_worker, analysis=analysis, target=target))


def _annotated(session: Session, analysis: Analysis, target: Path) -> Iterator[State]:
    if not session.checkpoint():
        raise ModelError(f"It shows heatmaps, and {MODEL_GONE}: analyse the file again.")
    return _follow(
        session.start(write_annotated_video, explaining_worker, analysis=analysis, model=session.model, target=target)
    )


def _follow(job: Job[Any]) -> Iterator[State]:
    for state in job.watch():
        yield state
        time.sleep(PROGRESS_EVERY_S)
    job.result()


DOWNLOADS = (
    Download("Report", "report.html", _report),
    Download("JSON record", "record.json", _record),
    Download("Keyframes", "keyframes.zip", _keyframes, video_only=True),
    Download("Annotated video", "annotated.mp4", _annotated, video_only=True),
)
