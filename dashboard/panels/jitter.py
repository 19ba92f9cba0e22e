"""Landmark jitter over time."""

from dashboard.panels.panel import Panel, View, per_person
from dashboard.rendering import wording
from dashboard.rendering.figures import lines_figure, person_colour
from detector.analysis import Analysis
from detector.measures import needs
from detector.measures.jitter import Jitter, measure_jitter


def show(jitter: Jitter, analysis: Analysis) -> View:
    figure = lines_figure(analysis.duration_s, "% of face", {"Jitter": jitter.trace}, person_colour(jitter.track))
    finding = f"{wording.person(jitter.track)}: {jitter.percent_of_face:.2f}% of the face's height."
    return View(finding, figure=figure.update_yaxes(rangemode="tozero"))


PANEL = Panel(
    key="jitter",
    title="Landmark jitter",
    how_to_read="How much the eyes and nose tremble from frame to frame. A face pasted in frame by frame can tremble "
    "while the head is still; a shaky camera, quick movement and a small face raise it too.",
    obstacle=needs.face_video,
    measure=measure_jitter,
    show=per_person(show),
)
