"""The Inspect tab's events. Each browser tab has one inspection at a time."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import gradio as gr
from gradio.utils import get_upload_folder

from dashboard.inspect import feeds
from dashboard.inspect.inspection import Inspection
from dashboard.inspect.layout import Layout
from dashboard.inspect.streaming import Feed, Updates, stream
from dashboard.pages import render
from dashboard.panels import GROUPS, KEY_EVIDENCE
from dashboard.panels.panel import View
from detector.analysis import Analysis
from detector.errors import UnseamError
from detector.explain.methods import Method
from detector.explain.moment import most_suspicious_moment
from detector.models.registry import DEFAULT_MODEL


class InspectTab:
    def __init__(self, app: gr.Blocks) -> None:
        self._inspections: dict[str | None, Inspection] = {}
        self.page = page = Layout()
        self._on([page.drop.upload], self.inspect, [page.drop, page.method])
        for button, path in page.examples.items():
            self._on([button.click], self.inspect, [gr.State(str(path)), page.method])
        self._on([page.cancel.click], self.cancel, [])
        moment = [page.time, page.subject, page.method]
        self._on([page.time.input, page.method.input, page.subject.input], self.show_moment, moment, "always_last")
        self._on([page.subject.input], self.show_open_group, [page.subject])
        for group, tab in page.tabs.items():
            self._on([tab.select], self.open_group, [gr.State(group), page.subject])
        app.unload(self.leave)

    def _on(
        self, triggers: Sequence[Any], handler: Callable[..., Any], inputs: list[Any], mode: Any = "multiple"
    ) -> None:
        # Handlers only wait for workers, so any number may run at once.
        options: Any = {"show_progress": "hidden", "concurrency_limit": None, "api_visibility": "private"}
        gr.on(triggers, handler, inputs, self.page.outputs, trigger_mode=mode, **options)

    def inspect(self, path: str, method: Method, request: gr.Request) -> Iterator[Updates]:
        page = self.page
        self.leave(request)
        inspection = Inspection(Path(path), DEFAULT_MODEL, Path(get_upload_folder()))
        self._inspections[request.session_hash] = inspection
        cleared = {page.drop: None, page.player: "", page.moment: "", page.detail: gr.update(visible=False)}
        yield cleared | {page.cancel: gr.update(visible=True)}
        try:
            yield from stream(inspection, [feeds.verdict_feed(page, inspection)])
            if (analysis := inspection.analysis) and not analysis.error and not inspection.closed:
                time_s, track = most_suspicious_moment(analysis)
                first = [feeds.preview_feed(page, inspection, analysis)]
                if analysis.kind != "audio":
                    first.append(feeds.moment_feed(page, inspection, time_s, track, method))
                yield from self._show_group(inspection, analysis, track, first)
        except UnseamError as error:
            yield {page.card: render("failure", message=str(error))}
        if not inspection.closed:
            yield {page.cancel: gr.update(visible=False)}

    def show_moment(self, time_s: float, subject: int | None, method: Method, request: gr.Request) -> Iterator[Updates]:
        inspection, analysis = self._current(request)
        yield {self.page.cancel: gr.skip()}
        if analysis.kind != "audio":
            moment = feeds.moment_feed(self.page, inspection, time_s or 0, feeds.track_of(subject), method)
            yield from stream(inspection, [moment])

    def open_group(self, group: str, subject: int | None, request: gr.Request) -> Iterator[Updates]:
        self._current(request)[0].open_group = group
        yield from self.show_open_group(subject, request)

    def show_open_group(self, subject: int | None, request: gr.Request) -> Iterator[Updates]:
        yield from self._show_group(*self._current(request), feeds.track_of(subject), [])

    def _show_group(
        self, inspection: Inspection, analysis: Analysis, track: int | None, alongside: list[Feed[Any]]
    ) -> Iterator[Updates]:
        at_once: Updates = {self.page.cancel: gr.skip()}
        for panel in GROUPS[inspection.open_group or KEY_EVIDENCE]:
            if reason := panel.obstacle(analysis):
                at_once |= feeds.panel_updates(self.page, panel, View(reason=reason))
            else:
                alongside.append(feeds.panel_feed(self.page, inspection, analysis, panel, track))
        yield at_once
        yield from stream(inspection, alongside)

    def cancel(self, request: gr.Request) -> Updates:
        if inspection := self._inspections.get(request.session_hash):
            inspection.cancel()
        return {self.page.cancel: gr.update(visible=False)}

    def leave(self, request: gr.Request) -> None:
        if inspection := self._inspections.pop(request.session_hash, None):
            inspection.close()

    def _current(self, request: gr.Request) -> tuple[Inspection, Analysis]:
        inspection = self._inspections.get(request.session_hash)
        if inspection is None or inspection.analysis is None:
            raise gr.Error("This page has lost its file. Drop it in again.", print_exception=False)
        return inspection, inspection.analysis
