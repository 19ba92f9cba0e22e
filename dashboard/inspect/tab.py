"""The Inspect tab's events. Each browser tab has one session at a time."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import gradio as gr

from dashboard.inspect import feeds
from dashboard.inspect.downloads import Download
from dashboard.inspect.layout import Layout
from dashboard.inspect.session import Session
from dashboard.inspect.streaming import Feed, Updates, stream
from dashboard.pages import render
from dashboard.panels import GROUPS, comparison, stability
from dashboard.panels.panel import View
from detector.analysis import Analysis
from detector.errors import UnseamError
from detector.explain.methods import Method
from detector.models.registry import DEFAULT_MODEL

CLICK_LINK = "() => setTimeout(() => document.querySelector('a[download$=\"%s\"]')?.click(), 300)"


class InspectTab:
    def __init__(self, app: gr.Blocks) -> None:
        self._sessions: dict[str | None, Session] = {}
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
        self._on([page.rescore.click], self.check_stability, [page.subject])
        self._on([page.original.upload], self.compare, [page.original])
        for button, download in page.downloads.items():
            self._on([button.click], self.download, [gr.State(download)], "once").then(
                None, js=CLICK_LINK % download.suffix
            )
        app.unload(self.leave)

    def _on(
        self, triggers: Sequence[Any], handler: Callable[..., Any], inputs: list[Any], mode: Any = "multiple"
    ) -> Any:
        # Handlers only wait for workers, so any number may run at once.
        options: Any = {"show_progress": "hidden", "concurrency_limit": None, "api_visibility": "private"}
        return gr.on(triggers, handler, inputs, self.page.outputs, trigger_mode=mode, **options)

    def inspect(self, path: str, method: Method, request: gr.Request) -> Iterator[Updates]:
        page = self.page
        self.leave(request)
        session = self._sessions[request.session_hash] = Session(Path(path), DEFAULT_MODEL)
        yield page.cleared() | {page.cancel: gr.update(visible=True)}
        try:
            yield from stream(session, [feeds.verdict_feed(page, session)])
            if (analysis := session.analysis) and not analysis.error and not session.closed:
                time_s, track = analysis.most_suspicious_moment()
                first = [feeds.preview_feed(page, session, analysis)]
                if analysis.kind != "audio":
                    first.append(feeds.moment_feed(page, session, time_s, track, method))
                yield from self._show_group(session, analysis, track, first)
        except UnseamError as error:
            yield {page.card: render("failure", message=str(error))}
        yield self._cancel_button(session)

    def show_moment(self, time_s: float, subject: int | None, method: Method, request: gr.Request) -> Iterator[Updates]:
        session, analysis = self._current(request)
        yield {self.page.cancel: gr.skip()}
        if analysis.kind != "audio":
            yield from stream(
                session, [feeds.moment_feed(self.page, session, time_s or 0, feeds.track_of(subject), method)]
            )

    def open_group(self, group: str, subject: int | None, request: gr.Request) -> Iterator[Updates]:
        self._current(request)[0].open_group = group
        yield from self.show_open_group(subject, request)

    def check_stability(self, subject: int | None, request: gr.Request) -> Iterator[Updates]:
        self._current(request)[0].measure(stability.PANEL)
        yield from self.show_open_group(subject, request)

    def compare(self, original: str, request: gr.Request) -> Iterator[Updates]:
        session, analysis = self._current(request)
        job = session.measure(comparison.PANEL, original=Path(original))
        yield {self.page.original: None, self.page.cancel: gr.update(visible=True)}
        yield from stream(session, [feeds.panel_feed(self.page, session, job, analysis, comparison.PANEL, None)])
        yield self._cancel_button(session)

    def show_open_group(self, subject: int | None, request: gr.Request) -> Iterator[Updates]:
        session, analysis = self._current(request)
        yield from self._show_group(session, analysis, feeds.track_of(subject), [])
        yield self._cancel_button(session)

    def _show_group(
        self, session: Session, analysis: Analysis, track: int | None, alongside: list[Feed[Any]]
    ) -> Iterator[Updates]:
        at_once: Updates = {}
        for panel in GROUPS[session.open_group]:
            if (reason := panel.obstacle(analysis)) or (panel.on_request and not session.has_measured(panel)):
                at_once |= feeds.panel_updates(self.page, panel, View(reason=reason))
            else:
                alongside.append(feeds.panel_feed(self.page, session, session.measure(panel), analysis, panel, track))
        yield at_once | self._cancel_button(session)
        yield from stream(session, alongside)

    def download(self, download: Download, request: gr.Request) -> Iterator[Updates]:
        session, analysis = self._current(request)
        for html in download.make(session, analysis):
            yield ({} if session.closed else {self.page.links[download.suffix]: html}) | self._cancel_button(session)

    def cancel(self, request: gr.Request) -> Updates:
        if session := self._sessions.get(request.session_hash):
            session.cancel()
        return {self.page.cancel: gr.update(visible=False)}

    def leave(self, request: gr.Request) -> None:
        if session := self._sessions.pop(request.session_hash, None):
            session.close()

    def _cancel_button(self, session: Session) -> Updates:
        return {self.page.cancel: gr.skip() if session.closed else gr.update(visible=session.busy)}

    def _current(self, request: gr.Request) -> tuple[Session, Analysis]:
        session = self._sessions.get(request.session_hash)
        if session is None or session.analysis is None:
            raise gr.Error("This page has lost its file. Drop it in again.", print_exception=False)
        return session, session.analysis
