"""Skin colour over time."""

from dashboard.panels.panel import Panel, View, per_person
from dashboard.rendering import wording
from dashboard.rendering.figures import lines_figure
from detector.analysis import Analysis
from detector.measures import needs
from detector.measures.skin_colour import SkinColour, measure_skin_colour


def show(skin: SkinColour, analysis: Analysis) -> View:
    traces = {"Lightness": skin.lightness, "Redness": skin.redness, "Yellowness": skin.yellowness}
    jump = f"{skin.largest_jump:.1f}, at {wording.clock(skin.largest_jump_s or 0)}"
    finding = f"{wording.person(skin.track)}: the largest change between two frames is {jump}."
    return View(finding, figure=lines_figure(analysis.duration_s, "CIELAB change", traces))


PANEL = Panel(
    key="skin_colour",
    title="Skin colour",
    how_to_read="A change of about 2 is just visible. Colour drifts as the head turns in the light; a step with no "
    "movement, flash or cut behind it can mark where a forged face switches on or off.",
    obstacle=needs.face_video,
    measure=measure_skin_colour,
    show=per_person(show),
)
