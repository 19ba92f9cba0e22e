"""Identity drift along a track."""

from dashboard.panels.panel import Panel, View, per_person
from dashboard.rendering import wording
from dashboard.rendering.figures import lines_figure, person_colour
from detector.analysis import Analysis
from detector.measures import needs
from detector.measures.identity import IdentityDrift, measure_identity_drift


def show(drift: IdentityDrift, analysis: Analysis) -> View:
    figure = lines_figure(analysis.duration_s, "Drift", {"Drift": drift.trace}, person_colour(drift.track))
    finding = f"{wording.person(drift.track)}: at most {drift.largest:.2f}, at {wording.clock(drift.largest_s or 0)}."
    return View(finding, figure=figure.update_yaxes(range=[0, 1]))


PANEL = Panel(
    key="identity_drift",
    title="Identity drift",
    how_to_read="How unlike its usual self the face looks, from 0 (the same) to 1 (unrelated), leaving out turns of "
    "the head. Expressions raise it briefly; look at a lasting step. This is no face recognition.",
    obstacle=needs.face_video,
    measure=measure_identity_drift,
    show=per_person(show),
)
