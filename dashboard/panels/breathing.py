"""The rise and fall of the chest."""

from dashboard.panels.panel import Panel, View, per_person
from dashboard.rendering import wording
from dashboard.rendering.figures import lines_figure, person_colour
from detector.analysis import Analysis
from detector.measures import needs
from detector.measures.breathing import Breathing, measure_breathing


def show(breathing: Breathing, analysis: Analysis) -> View:
    figure = lines_figure(analysis.duration_s, "% of face", {"Chest": breathing.trace}, person_colour(breathing.track))
    return View(f"{wording.person(breathing.track)}: {breathing.per_minute:.0f} breaths a minute.", figure=figure)


PANEL = Panel(
    key="breathing",
    title="Breathing",
    how_to_read="The chest's height against the background. Adults at rest take about 12 to 20 breaths a minute; "
    "rocking at a steady pace reads the same, and a face swap leaves the chest untouched.",
    obstacle=needs.face_video,
    measure=measure_breathing,
    show=per_person(show),
)
