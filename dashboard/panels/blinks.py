"""Eye openness, with the blinks marked."""

import numpy as np

from dashboard.panels.panel import Panel, View, per_person
from dashboard.rendering import wording
from dashboard.rendering.figures import line, person_colour, time_figure
from detector.analysis import Analysis
from detector.measures import needs
from detector.measures.blinks import Blinks, measure_blinks


def show(blinks: Blinks, analysis: Analysis) -> View:
    colour, count = person_colour(blinks.track), len(blinks.times_s)
    figure = time_figure(analysis.duration_s, 220, "Eye openness").add_trace(line(blinks.trace, colour))
    depths = [blinks.trace.y[index] for index in np.searchsorted(blinks.trace.x, blinks.times_s)]
    marker = {"color": colour, "size": 11, "symbol": "circle-open", "line": {"width": 2}}
    figure.add_scatter(x=blinks.times_s, y=depths, mode="markers", marker=marker, name="Blink")
    tally = f"{count} {'blink' if count == 1 else 'blinks'} in {blinks.observed_s:.0f} s"
    finding = f"{wording.person(blinks.track)}: {tally}, or {blinks.per_minute:.0f} a minute."
    return View(finding, figure=figure.update_yaxes(rangemode="tozero"))


PANEL = Panel(
    key="blinks",
    title="Blinks",
    how_to_read="Each ring is a blink. Rates vary widely between people and fall while "
    "they read a script, so only a long stretch without any is worth a closer look.",
    obstacle=needs.face_video,
    measure=measure_blinks,
    show=per_person(show),
)
