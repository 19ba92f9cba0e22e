"""The pulse trace and its spectrum."""

from dashboard.panels.panel import Panel, View, per_person
from dashboard.rendering import wording
from dashboard.rendering.figures import NEUTRAL_COLOUR, blank_figure, line, person_colour
from detector.analysis import Analysis
from detector.measures import needs
from detector.measures.pulse import Pulse, measure_pulse


def show(pulse: Pulse, analysis: Analysis) -> View:
    if pulse.quality_db is None:
        return View(reason=pulse.reason)
    colour = person_colour(pulse.track)
    figure = blank_figure(220, cols=2, column_widths=[0.7, 0.3], horizontal_spacing=0.07)
    figure.add_trace(line(pulse.trace, colour), 1, 1).add_trace(line(pulse.spectrum, colour, fill="tozeroy"), 1, 2)
    figure.update_xaxes(title="Seconds", range=[0, analysis.duration_s], col=1).update_yaxes(title="Colour, %", col=1)
    figure.update_xaxes(title="Beats a minute", col=2).update_yaxes(title="Power", col=2)
    quality = f"Signal quality {pulse.quality_db:+.1f} dB; a rate needs {pulse.needed_db:+.1f} dB in a clip this long."
    if pulse.bpm is None:
        return View(f"{wording.person(pulse.track)}: no rate, because {pulse.reason}. {quality}", figure=figure)
    figure.add_vline(pulse.bpm, line={"color": NEUTRAL_COLOUR, "dash": "dot", "width": 1}, row=1, col=2)
    read_from = "the skin's hue" if pulse.method == "POS" else "the skin's brightness only"
    return View(
        f"{wording.person(pulse.track)}: {pulse.bpm:.0f} beats a minute, from {read_from}. {quality}", figure=figure
    )


PANEL = Panel(
    key="pulse",
    title="Pulse",
    how_to_read="A heartbeat tints the skin slightly. Compression and movement usually erase it, so most genuine "
    "online videos show none, and a fake can inherit one from its source.",
    obstacle=needs.face_video,
    measure=measure_pulse,
    show=per_person(show, despite_reason=True),
)
