"""The offer to analyse an outdated case again."""

import time
from collections.abc import Generator
from html import escape

import gradio as gr

from dashboard.app.evidence.session import Session
from dashboard.app.evidence.streaming import PROGRESS_EVERY_S
from dashboard.app.widgets import Updates, html, small_button
from dashboard.rendering.templating import render
from dashboard.server.workers import model_worker
from detector.analysis import Analysis
from detector.cases.analysing import analyze_case
from detector.cases.outdated import why_outdated
from detector.cases.records import CaseError
from detector.cases.store import case_of
from detector.errors import UnseamError
from detector.models.registry import active_model


class Reanalysis:
    def __init__(self) -> None:
        with gr.Row(visible=False, elem_classes="buttons") as self.row:
            self.notice = html(elem_id="outdated")
            self.button = small_button("Analyse again")
        self.outputs = [self.row, self.notice]

    def offer(self, analysis: Analysis | None) -> Updates:
        reason = analysis and why_outdated(analysis)
        notice = render("outdated", reason=reason) if reason else ""
        return {self.row: gr.update(visible=bool(reason)), self.notice: notice}

    def run(self, session: Session) -> Generator[Updates, None, int]:
        """With the active model. Returns the new case's number."""
        try:
            # Not one of the session's jobs: a reviewer may move on while it runs.
            with model_worker().running(
                analyze_case, model=active_model(), origin="reanalysis", **session.request
            ) as job:
                for state in job.watch():
                    if not session.closed:
                        yield {self.notice: render("progress", state=state)}
                    time.sleep(PROGRESS_EVERY_S)
                analysis = job.result()
            if analysis.error or not (case := case_of(analysis)):
                raise CaseError(analysis.error or " ".join(analysis.notes[-1:]))
        except UnseamError as error:
            if not session.closed:
                yield self.offer(session.analysis)
            raise gr.Error(escape(f"Not analysed again. {error}"), duration=15, print_exception=False) from error
        return case.id
