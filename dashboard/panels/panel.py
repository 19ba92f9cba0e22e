"""What an evidence panel is: a measurement that a worker makes, and a way to show it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, Protocol, TypeVar

import plotly.graph_objects as go

from detector.analysis import Analysis

Measured = TypeVar("Measured")


@dataclass(frozen=True)
class View:
    """All of it is plain text, which the page escapes."""

    finding: str = ""
    reason: str | None = None  # Completes "Not measurable, because ...".
    figure: go.Figure | None = None
    facts: dict[str, str] = field(default_factory=dict)
    pictures: dict[str, str] = field(default_factory=dict)  # Caption -> data URI.


@dataclass(frozen=True)
class Panel(Generic[Measured]):
    key: str
    title: str
    how_to_read: str
    obstacle: Callable[[Analysis], str | None]  # Why this file can't be measured, if that is known without trying.
    measure: Callable[..., Measured]  # Takes `analysis`, and `model` too if `needs_model`.
    show: Callable[[Measured, Analysis, int | None], View]  # The last argument is the chosen person.
    needs_model: bool = False


class OfPerson(Protocol):
    @property
    def track(self) -> int: ...


def per_person(show: Callable[[Any, Analysis], View]) -> Callable[[Sequence[OfPerson], Analysis, int | None], View]:
    """Show the chosen person's entry of a measurement that has one for each."""

    def show_chosen(people: Sequence[OfPerson], analysis: Analysis, track: int | None) -> View:
        return show(next((person for person in people if person.track == track), people[0]), analysis)

    return show_chosen


def needs_video(analysis: Analysis) -> str | None:
    return None if analysis.kind == "video" else "this is not a video"


def needs_face_video(analysis: Analysis) -> str | None:
    face = analysis.signals["face"]
    return needs_video(analysis) or (f"no face was examined ({face.reason})" if face.score is None else None)


def needs_speech(analysis: Analysis) -> str | None:
    voice = analysis.signals["voice"]
    return f"no speech was examined ({voice.reason})" if voice.score is None else None
