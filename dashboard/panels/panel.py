"""What an evidence panel is: a measurement that a worker makes, and a way to show it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Generic, Protocol, TypeVar

import plotly.graph_objects as go

from dashboard.rendering import wording
from dashboard.server.workers import Worker, measuring_worker
from detector.analysis import Analysis
from detector.measures.needs import Obstacle

Measured = TypeVar("Measured")


@dataclass(frozen=True)
class View:
    """All of it is plain text, which the page escapes."""

    finding: str = ""
    reason: str | None = None  # Completes "Not measurable, because ...".
    figure: go.Figure | None = None
    facts: dict[str, str] = field(default_factory=dict)
    pictures: dict[str, str] = field(default_factory=dict)  # Caption -> data URI.
    private: list[str] = field(default_factory=list)  # Facts that a report leaves out.


@dataclass(frozen=True)
class Panel(Generic[Measured]):
    key: str
    title: str
    how_to_read: str
    obstacle: Obstacle  # Why this file can't be measured, if that is known without trying.
    measure: Callable[..., Measured]  # Takes `analysis`, and in any but the measuring worker `model` too.
    show: Callable[[Measured, Analysis, int | None], View]  # The last argument is the chosen person.
    worker: Worker = measuring_worker
    on_request: bool = False  # Too slow to run just because its group was opened.

    def view(self, measured: Measured, analysis: Analysis, track: int | None) -> View:
        reason = getattr(measured, "reason", None)
        return View(reason=reason) if reason else self.show(measured, analysis, track)


class OfPerson(Protocol):
    @property
    def track(self) -> int: ...

    @property
    def reason(self) -> str | None: ...


def per_person(
    show: Callable[[Any, Analysis], View], *, despite_reason: bool = False
) -> Callable[[Sequence[OfPerson], Analysis, int | None], View]:
    """Show the chosen person's entry of a measurement that has one for each."""

    def show_chosen(people: Sequence[OfPerson], analysis: Analysis, track: int | None) -> View:
        chosen = next((person for person in people if person.track == track), people[0])
        view = View(reason=chosen.reason) if chosen.reason and not despite_reason else show(chosen, analysis)
        if view.reason and len(people) > 1:
            return replace(view, reason=f"for {wording.person(chosen.track)} {view.reason}")
        return view

    return show_chosen
