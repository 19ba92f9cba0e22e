"""The pulse in each region of the face."""

from dashboard.panels.panel import Panel, View, per_person
from dashboard.rendering import wording
from dashboard.rendering.figures import lines_figure
from detector.analysis import Analysis
from detector.measures import needs
from detector.measures.pulse_agreement import PulseAgreement, measure_pulse_agreement


def show(agreement: PulseAgreement, analysis: Analysis) -> View:
    rates = ", ".join(f"{region} {round(bpm) if bpm else 'unclear'}" for region, bpm in agreement.bpm.items())
    finding = f"{wording.person(agreement.track)}: correlation {agreement.correlation:.2f}. Beats a minute: {rates}."
    return View(finding, figure=lines_figure(analysis.duration_s, "Colour, %", agreement.traces))


PANEL = Panel(
    key="pulse_agreement",
    title="Pulse agreement",
    how_to_read="One heart drives the whole face, so the regions should rise and fall together, with a correlation "
    "towards 1. A region that disagrees may have been replaced, or may just be under hair or glasses.",
    obstacle=needs.face_video,
    measure=measure_pulse_agreement,
    show=per_person(show),
)
