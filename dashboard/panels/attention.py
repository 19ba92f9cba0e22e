"""The voice model's attention, above the spectrogram."""

from dashboard.panels.panel import Panel, View
from dashboard.rendering.figures import VOICE_COLOUR, line, time_figure
from dashboard.server.workers import model_worker
from detector.analysis import Analysis
from detector.explain.attention import Attention, explain_voice
from detector.measures import needs


def show(attention: Attention, analysis: Analysis, track: int | None) -> View:
    figure = time_figure(analysis.duration_s, 330, "Attention", "kHz", row_heights=[0.38, 0.62])
    figure.add_trace(line(attention.trace, VOICE_COLOUR, hovertemplate="%{y:.1f}× at %{x:.2f} s<extra></extra>"), 1, 1)
    top_khz = attention.top_hz / 1000
    figure.add_scatter(x=[0], y=[0], opacity=0, hoverinfo="skip", row=2, col=1)  # Plotly drops axes that have no trace.
    figure.add_layout_image(
        source=attention.spectrogram,
        x=0,
        y=top_khz,
        sizex=attention.duration_s,
        sizey=top_khz,
        sizing="stretch",
        row=2,
        col=1,
    )
    figure.update_yaxes(range=[0, top_khz], row=2).update_yaxes(rangemode="tozero", ticksuffix="×", row=1)
    return View(figure=figure)


PANEL = Panel(
    key="attention",
    title="Voice attention",
    how_to_read="Peaks are the instants that weighed most in the voice score, as a multiple of an even share. Genuine "
    "speech has peaks too, and the signs of synthesis are usually spread out, so a peak does not mark an edit.",
    obstacle=needs.speech,
    measure=explain_voice,
    show=show,
    worker=model_worker,
)
