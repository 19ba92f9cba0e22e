"""The Review tab: the queue, one case's evidence, and the decision."""

from collections.abc import Callable, Iterator
from typing import Any

import gradio as gr

from dashboard.app.evidence import feeds
from dashboard.app.evidence.events import Evidence
from dashboard.app.evidence.layout import Layout
from dashboard.app.tabs.decision import DecisionForm
from dashboard.app.tabs.desk import Desk, Listing
from dashboard.app.widgets import CONFIRM_DELETION, Updates, case_list, html, on, shown_errors, signed_in, small_button
from dashboard.rendering import wording
from dashboard.rendering.templating import render
from dashboard.server.erasing import erase_case
from detector.cases.listing import Query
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
REMEMBER = '(name, blind) => { localStorage.setItem("reviewer", JSON.stringify([name, blind])) }'
RECALL = '() => JSON.parse(localStorage.getItem("reviewer")) ?? ["", false]'

Values = dict[Any, Any]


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
        saving = on([form.save.click], self.save, self.inputs | set(form.fields), [self.saved], "once")
        confirmed = [gr.Checkbox(visible=False), form.case_id]
        deleting = on([delete.click], self.delete, confirmed, [], "once", js=CONFIRM_DELETION)
        self.navigate(filters, self.filter)
        self.navigate([tab.select, self.blind.input, self.name.blur], self._mover(step=0))
        self.navigate([self.listing.click], self.open_clicked)
        self.navigate([deleting.success], self._mover(step=0))
        for trigger, step in ((form.next.click, 1), (saving.success, 1), (form.previous.click, -1)):
            self.navigate([trigger], self._mover(step=step))
        for button, pages in ((later, 1), (earlier, -1)):
            self.navigate([button.click], self._mover(pages=pages))
        remembered = [self.name, self.blind]
        gr.on([self.name.input, self.blind.input], None, remembered, js=REMEMBER)
        on([app.load], self.greet, remembered, remembered, js=RECALL)
        app.unload(self.leave)

    def navigate(self, triggers: list[Any], handler: Callable[..., Updates]) -> None:
        # One at a time, or a slow case's form could arrive on top of the next one's evidence.
        moved = on(triggers, handler, self.inputs, self.outputs, concurrency_id="review", concurrency_limit=1)
        on([moved.success], self.show_evidence, self.inputs, self.outputs)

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

    def greet(self, name: str, blind: bool, request: gr.Request) -> tuple[Any, bool]:
        return gr.update(value=signed_in(request) or name, interactive=not signed_in(request)), blind

    @shown_errors
    def filter(self, values: Values, request: gr.Request) -> Updates:
        desk = self._desk(request)
        listing = desk.turn_to(self._query(values, request), 0)
        return self._show(values, request, listing, desk.neighbour(0))

    def _mover(self, *, step: int | None = None, pages: int = 0) -> Callable[..., Updates]:
        @shown_errors
        def move(values: Values, request: gr.Request) -> Updates:
            desk, query = self._desk(request), self._query(values, request)
            listing = desk.turn_to(query, desk.offset + pages * query.limit)
            if step and desk.is_at_the_end(step) and 0 <= (offset := desk.offset + step * query.limit) < listing[1]:
                listing = desk.turn_to(query, offset)
                return self._show(values, request, listing, desk.listed[0 if step > 0 else -1])
            # Without a step the case stays, even if it has left the list: a review of it may be half written.
            chosen = desk.current if step == 0 and _stored(desk.current) else desk.neighbour(step or 0)
            return self._show(values, request, listing, chosen, keep_form=not step)

        return move

    @shown_errors
    def open_clicked(self, values: Values, click: gr.EventData, request: gr.Request) -> Updates:
        desk = self._desk(request)
        return self._show(values, request, desk.turn_to(self._query(values, request), desk.offset), int(click.case))

    def show_evidence(self, values: Values, request: gr.Request) -> Iterator[Updates]:
        desk, method = self._desk(request), values[self.page.method]
        session, desk.opened = desk.opened, None
        yield {self.listing: gr.skip()}
        if session:
            yield from self.evidence.first_evidence(session, method)
            if not session.closed and (case := _stored(desk.neighbour(1))) and case.id != desk.current:
                desk.prepare(case, session.blind, method)

    @shown_errors
    def save(self, values: Values, request: gr.Request) -> str:
        case_id, reviewer = values[self.form.case_id], signed_in(request) or values[self.name]
        blind = values[self.blind] and case_id not in self._desk(request).verdicts_seen
        decision = self.form.decision(values, reviewer=reviewer, blind=blind, final=values[self.view] == "disputed")
        review = add_review(case_id, decision)
        self._desk(request).verdicts_seen.add(case_id)
        return render("saved", review=review, case=get_case(case_id))

    @shown_errors
    def delete(self, confirmed: bool, case_id: int) -> None:
        if confirmed:
            erase_case(case_id)

    def leave(self, request: gr.Request) -> None:
        self._desks.pop(request.session_hash, Desk()).drop_prepared()

    def _desk(self, request: gr.Request) -> Desk:
        return self._desks.setdefault(request.session_hash, Desk())

    def _show(
        self, values: Values, request: gr.Request, listing: Listing, chosen: int | None, keep_form: bool = True
    ) -> Updates:
        desk, page, blind, (entries, total) = self._desk(request), self.page, values[self.blind], listing
        is_same, case, on_screen = (
            chosen == desk.current,
            _stored(chosen),
            self.evidence.sessions.get(request.session_hash),
        )
        desk.current = chosen
        desk.verdicts_seen |= set() if blind else {chosen, *desk.listed}
        queue = render("queue", entries=entries, total=total, offset=desk.offset, current=chosen, blind=blind)
        updates: Updates = {self.listing: queue, self.form_column: gr.update(visible=case is not None)}
        if case is None:
            heading, message = EMPTY[values[self.view]]
            self.evidence.leave(request)
            return (
                updates
                | page.cleared()
                | {self.history: "", page.card: render("empty", heading=heading, message=message)}
            )
        reviewer = signed_in(request) or values[self.name] or ""
        updates |= {self.history: render("history", history=_visible_history(case, reviewer, blind))}
        updates |= {self.form.save: "Save the final decision" if values[self.view] == "disputed" else "Save and next"}
        updates |= {} if is_same and keep_form else self.form.blank(case)
        if is_same and on_screen and not on_screen.closed and on_screen.blind == blind:
            return updates
        session = desk.opened = desk.session_for(case, blind)
        return updates | self.evidence.begin(session, request) | feeds.verdict_updates(page, session, case.analysis)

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
        )


def _stored(case_id: int | None) -> Case | None:
    try:
        return get_case(case_id or 0)
    except NoSuchCaseError:
        return None


def _visible_history(case: Case, reviewer: str, blind: bool) -> list[Any]:
    events = history(case.analysis.sha256 or "")
    has_decided = any(isinstance(e, Review) and e.reviewer.casefold() == reviewer.strip().casefold() for e in events)
    return events if has_decided or not blind else []
