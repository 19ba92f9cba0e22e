"""Optical flow, camera shake and rolling-shutter skew."""

from dashboard.panels.panel import Panel, View
from dashboard.rendering import wording
from dashboard.rendering.figures import SERIES_COLOURS, line, time_figure
from detector.analysis import Analysis
from detector.measures import needs
from detector.measures.motion import Motion, measure_motion


def show(motion: Motion, analysis: Analysis, track: int | None) -> View:
    traces = {"Flow, %/s": motion.flow} | ({} if motion.shake is None else {"Shake, %": motion.shake_trace})
    figure = time_figure(analysis.duration_s, 70 + 100 * len(traces), *traces).update_yaxes(rangemode="tozero")
    for row, trace in enumerate(traces.values(), 1):
        figure.add_trace(line(trace, SERIES_COLOURS[0]), row, 1)
    shake = (
        f"Not measurable, because {motion.shake_reason}."
        if motion.shake is None
        else f"{motion.shake:.2f}% of the frame"
    )
    skew = f"Not measurable, because {motion.skew_reason}."
    if motion.readout_share is not None:
        skew = f"The rows are read out over {motion.readout_share:.0%} of a frame's time."
    facts = {
        "Optical flow": f"{motion.flow_per_s:.1f}% of the frame a second",
        "Camera shake": shake,
        "Rolling shutter": skew,
    }
    caption = f"Flow at {wording.clock(motion.flow_picture_s)}, where it is strongest"
    return View(figure=figure, facts=facts, pictures={caption: motion.flow_picture})


PANEL = Panel(
    key="motion",
    title="Motion",
    how_to_read="Arrows on a face should agree with those on the head. A hand-held camera shakes, and its picture "
    "leans in quick moves; shake without any lean may have been added later, though stabilisers remove both.",
    obstacle=needs.video,
    measure=measure_motion,
    show=show,
)
