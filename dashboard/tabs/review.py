"""The Review tab: the queue, one case's evidence, and the decision."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import gradio as gr

from dashboard import wording
from dashboard.erasing import erase_case
from dashboard.evidence import feeds
from dashboard.evidence.events import Evidence
from dashboard.evidence.layout import Layout
from dashboard.evidence.session import Session
from dashboard.pages import render
from dashboard.panels import GROUPS, KEY_EVIDENCE
from dashboard.tabs.decision import DecisionForm
from dashboard.widgets import CONFIRM_DELETION, Updates, case_list, html, on, shown_errors, signed_in, small_button
from detector.cases.listing import Query, list_files
from detector.cases.records import Case, NoSuchCaseError, Review
from detector.cases.reviews import add_review, history
from detector.cases.store import get_case

VIEWS = {"To review": "queue", "Disagreements": "disputed", "Settled": "settled", "All cases": "all"}
ORDERS = {"Highest risk": "risk", "Least certain": "uncertainty", "Oldest": "oldest", "Newest": "newest"}
EMPTY = {
    "queue": (
        "Nothing to review",
        "Inconclusive and suspicious files arrive here, and so do those flagged in Inspect.",
    ),
    "disputed": (
        "No disagreements",
        "When two reviewers decide differently, the case waits here for a final decision.",
    ),
    "settled": ("Nothing is settled", "A case is settled when its reviewers agree, or by a final decision."),
    "all": ("No cases", "Every file that is inspected is kept as a case."),
}
PAGE = 50
MAX_PREPARED_S = 60  # A longer file's measurements would hold up the case on screen.
REMEMBER_NAME = '(name) => { localStorage.setItem("reviewer", name) }'
RECALL_NAME = '(...values) => [localStorage.getItem("reviewer") ?? ""]'

Values = dict[Any, Any]


@dataclass
class Desk:
    """One browser's place in the queue."""

    listed: list[int] = field(default_factory=list)
    offset: int = 0
    current: int | None = None
    prepared: dict[int, Session] = field(default_factory=dict)  # The next case, with its evidence under way.


class ReviewTab:
    def __init__(self, app: gr.Blocks, tab: gr.Tab) -> None:
        self._desks: dict[str | None, Desk] = {}
        self.page = page = Layout("review-")
        self._add_filters()
        with gr.Row():
            with gr.Column(scale=2, min_width=230):
                self.listing = case_list("queue")
                with gr.Row(elem_classes="buttons"):
                    earlier, later = small_button("‹"), small_button("›")
                    for export in ("CSV", "JSON"):
                        small_button(f"↓ {export}", link=f"v1/reviews?format={export.lower()}")
            with gr.Column(scale=5, min_width=400):
                page.add_player()
                page.add_card()
                with page.add_downloads():
                    delete = small_button("Delete case")
            with gr.Column(scale=3, min_width=340):
                self.saved = html(elem_id="saved")
                with gr.Column(visible=False, elem_id="decision") as self.form_column:
                    self.form = form = DecisionForm()
                self.history = html(elem_id="history")
        page.add_detail()
        self.evidence = Evidence(app, page)
        self.inputs = {self.view, self.order, self.verdict, self.kind, self.search, self.name, self.blind, page.method}
        self.outputs = [*page.outputs, *form.fields, form.save, self.form_column, self.listing, self.history]
        filters = [self.view.change, self.order.change, self.verdict.change, self.kind.change, self.search.change]
        on([*filters, self.blind.change, self.name.blur], self.filter, self.inputs, self.outputs)
        on([tab.select], self.stay, self.inputs, self.outputs)
        on([self.listing.click], self.open_clicked, self.inputs, self.outputs)
        for button, handler in (
            (form.next, self.go_on),
            (form.previous, self.go_back),
            (later, self.turn_page),
            (earlier, self.turn_back),
        ):
            on([button.click], handler, self.inputs, self.outputs)
        saving = on([form.save.click], self.save, self.inputs | set(form.fields), [self.saved], "once")
        on([saving.success], self.go_on, self.inputs, self.outputs)
        deleting = on(
            [delete.click], self.delete, [gr.Checkbox(visible=False), form.case_id], [], "once", js=CONFIRM_DELETION
        )
        on([deleting.success], self.stay, self.inputs, self.outputs)
        self.name.input(None, self.name, js=REMEMBER_NAME)
        on([app.load], self.greet, [self.name], [self.name], js=RECALL_NAME)
        app.unload(self.leave)

    def _add_filters(self) -> None:
        def choice(label: str, choices: dict[str, str]) -> gr.Dropdown:
            return gr.Dropdown(list(choices.items()), label=label, filterable=False, min_width=120)

        with gr.Row(elem_id="filters"):
            self.view, self.order = choice("Show", VIEWS), choice("Sort by", ORDERS)
            self.verdict = choice(
                "Verdict", {"Any": ""} | {text: name for name, text in wording.SHORT_VERDICTS.items()}
            )
            self.kind = choice("Kind", {"Any": ""} | {text.capitalize(): kind for kind, text in wording.KINDS.items()})
            self.search = gr.Textbox(label="Search", placeholder="Name, note or hash", max_lines=1, min_width=140)
            self.name = gr.Textbox(label="Your name", max_lines=1, max_length=100, min_width=120)
            self.blind = gr.Checkbox(label="Blind", info="Hide the verdict", min_width=100, scale=0)

    def greet(self, name: str, request: gr.Request) -> Any:
        return gr.update(value=signed_in(request) or name, interactive=not signed_in(request))

    def filter(self, values: Values, request: gr.Request) -> Iterator[Updates]:
        self._desk(request).offset = 0
        yield from self._show(values, request, 0)

    def stay(self, values: Values, request: gr.Request) -> Iterator[Updates]:
        yield from self._show(values, request, 0)

    def go_on(self, values: Values, request: gr.Request) -> Iterator[Updates]:
        yield from self._show(values, request, 1)

    def go_back(self, values: Values, request: gr.Request) -> Iterator[Updates]:
        yield from self._show(values, request, -1)

    def turn_page(self, values: Values, request: gr.Request) -> Iterator[Updates]:
        self._desk(request).offset += PAGE
        yield from self._show(values, request, 0)

    def turn_back(self, values: Values, request: gr.Request) -> Iterator[Updates]:
        self._desk(request).offset -= PAGE
        yield from self._show(values, request, 0)

    def open_clicked(self, values: Values, click: gr.EventData, request: gr.Request) -> Iterator[Updates]:
        yield from self._show(values, request, 0, int(click.case))

    @shown_errors
    def save(self, values: Values, request: gr.Request) -> str:
        reviewer, is_final = signed_in(request) or values[self.name], values[self.view] == "disputed"
        decision = self.form.decision(values, reviewer=reviewer, blind=values[self.blind], final=is_final)
        review = add_review(values[self.form.case_id], decision)
        return render("saved", case=get_case(review.case_id), review=review)

    @shown_errors
    def delete(self, confirmed: bool, case_id: int) -> None:
        if confirmed:
            erase_case(case_id)

    def leave(self, request: gr.Request) -> None:
        for session in self._desks.pop(request.session_hash, Desk()).prepared.values():
            session.close()

    def _desk(self, request: gr.Request) -> Desk:
        return self._desks.setdefault(request.session_hash, Desk())

    def _show(self, values: Values, request: gr.Request, step: int, clicked: int | None = None) -> Iterator[Updates]:
        desk, blind = self._desk(request), values[self.blind]
        before, on_screen = desk.listed, self.evidence.sessions.get(request.session_hash)
        query = self._query(values, request)
        entries, total = list_files(query.model_copy(update={"offset": (offset := max(0, desk.offset))}))
        if not entries and total:
            entries, total = list_files(query.model_copy(update={"offset": (offset := (total - 1) // PAGE * PAGE)}))
        desk.listed, desk.offset = [entry.case_id for entry in entries], offset
        chosen = clicked or _neighbour(before, desk.listed, desk.current, step)
        is_new = chosen != desk.current or not on_screen or on_screen.closed or on_screen.blind != blind
        updates = {
            self.listing: render("queue", entries=entries, total=total, offset=offset, current=chosen, blind=blind)
        }
        try:
            case = get_case(chosen or 0)
        except NoSuchCaseError:
            desk.current, (heading, message) = None, EMPTY[query.view]
            self.evidence.leave(request)
            hidden = {block: gr.update(visible=False) for block in (self.form_column, self.page.cancel)}
            yield (
                updates
                | self.page.cleared()
                | hidden
                | {self.history: "", self.page.card: render("empty", heading=heading, message=message)}
            )
            return
        updates |= {self.history: render("history", history=_visible_history(case, query.reviewer, blind))}
        if chosen != desk.current or step:
            updates |= self.form.blank(case, is_final=query.view == "disputed")
        desk.current = chosen
        if not is_new:
            yield updates
            return
        session = desk.prepared.pop(case.id, None)
        session = session if session and session.blind == blind and not session.closed else _session(case, blind)
        updates |= self.evidence.begin(session, request) | feeds.verdict_updates(self.page, session, case.analysis)
        yield updates | {self.form_column: gr.update(visible=True)}
        yield from self.evidence.first_evidence(session, values[self.page.method])
        if not session.closed:
            _prepare(desk, _neighbour(desk.listed, desk.listed, chosen, 1), blind, values[self.page.method])

    def _query(self, values: Values, request: gr.Request) -> Query:
        blind, order = values[self.blind], values[self.order]
        return Query(
            view=values[self.view],
            # An order or a filter by score would give the verdict away.
            order="oldest" if blind and order in ("risk", "uncertainty") else order,
            verdict=None if blind else values[self.verdict] or None,
            kind=values[self.kind] or None,
            search=values[self.search] or "",
            reviewer=signed_in(request) or values[self.name] or "",
            limit=PAGE,
        )


def _neighbour(before: list[int], listed: list[int], current: int | None, step: int) -> int | None:
    """The case `step` from the current one, which may have left the list since."""
    place = before.index(current) if current in before else None
    onward = [] if place is None else before[place::-1] if step < 0 else before[place:]
    return next((case for case in onward[abs(step) :] if case in listed), listed[0] if listed else None)


def _visible_history(case: Case, reviewer: str, blind: bool) -> list[Any]:
    events = history(case.analysis.sha256 or "")
    has_decided = any(isinstance(e, Review) and e.reviewer.casefold() == reviewer.strip().casefold() for e in events)
    return events if has_decided or not blind else []


def _session(case: Case, blind: bool) -> Session:
    analysis = case.analysis
    assert analysis.model and analysis.sha256
    session = Session(Path(analysis.path), analysis.model.name, case.name, analysis.sha256, blind=blind)
    session.analysis = analysis
    return session


def _prepare(desk: Desk, case_id: int | None, blind: bool, method: Any) -> None:
    while desk.prepared:
        desk.prepared.popitem()[1].close()
    if case_id is None or case_id == desk.current:
        return
    try:
        analysis = (case := get_case(case_id)).analysis
    except NoSuchCaseError:
        return
    if (analysis.duration_s or 0) <= MAX_PREPARED_S:
        session = desk.prepared[case_id] = _session(case, blind)
        session.preview()
        if analysis.kind != "audio" and not blind:
            session.explain(*analysis.most_suspicious_moment(), method)
        for panel in (panel for panel in GROUPS[KEY_EVIDENCE] if not panel.obstacle(analysis)):
            session.measure(panel)
