"""Lips against sound, for everyone at once, since it names who speaks."""

from dashboard.panels.panel import Panel, View
from dashboard.rendering import wording
from dashboard.rendering.figures import NEUTRAL_COLOUR, line, person_colour, time_figure
from detector.analysis import Analysis
from detector.measures import needs
from detector.measures.lip_sync import MIN_CONFIDENCE, LipSync, measure_lip_sync

MAX_PEOPLE = 12


def show(people: list[LipSync], analysis: Analysis, track: int | None) -> View:
    people = sorted(people, key=lambda person: -(person.confidence or 0))[:MAX_PEOPLE]
    speakers = [person for person in people if person.offset_ms is not None]
    if not speakers:
        return View(reason=f"{people[0].reason}. That is not a sign of forgery")
    figure = time_figure(analysis.duration_s, 300, "Sound late, ms", "Confidence").update_layout(showlegend=True)
    for person in (person for person in people if person.confidences.x):
        colour, name = person_colour(person.track), wording.person(person.track)
        figure.add_trace(line(person.offsets, colour, name, showlegend=False).update(mode="markers"), 1, 1)
        figure.add_trace(line(person.confidences, colour, name).update(mode="lines+markers"), 2, 1)
    figure.add_hline(MIN_CONFIDENCE, line={"color": NEUTRAL_COLOUR, "dash": "dot", "width": 1}, row=2, col=1)
    figure.update_yaxes(range=[-520, 520], row=1).update_yaxes(rangemode="tozero", row=2)
    names = " and ".join(wording.person(person.track) for person in speakers)
    facts = {wording.person(person.track): _describe(person) for person in people}
    return View(f"The speech follows the lips of {names}.", figure=figure, facts=facts)


def _describe(person: LipSync) -> str:
    if person.offset_ms is None:
        return f"Not measurable, because {person.reason}."
    timing = f"Sound {abs(person.offset_ms)} ms {'after' if person.offset_ms >= 0 else 'before'} the lips"
    speaking = f" Clearly speaking: {wording.spans_text(person.speaking_s)}." if person.speaking_s else ""
    return f"{timing} (confidence {person.confidence:.1f}).{speaking}"


PANEL = Panel(
    key="lip_sync",
    title="Lips against sound",
    how_to_read="A steady offset of up to about 200 ms is common after editing or streaming. An offset that jumps, or "
    "confidence that drops while the person talks, is worth a look. Lip-sync fakes are made to pass this test.",
    obstacle=needs.talking_face,
    measure=measure_lip_sync,
    show=show,
)
