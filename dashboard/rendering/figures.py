"""What every Plotly figure shares. The page sets the background and text colours, so a figure suits both themes."""

import math
from typing import Any

import numpy as np
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from detector.measures.trace import Trace

PERSON_COLOURS = ("#3b82d6", "#1fa588", "#d9822b", "#c45ba4", "#7f9a2c", "#8a7866")
SERIES_COLOURS = ("#5f7185", "#d1605a", "#c9a227")
VOICE_COLOUR = "#8d6be0"
FLAG_COLOUR = "#d9453d"
NEUTRAL_COLOUR = "#8591a1"
GRID_COLOUR = "rgba(133, 145, 161, 0.2)"
MAX_POINTS = 8000

_AXIS = {
    "gridcolor": GRID_COLOUR,
    "zeroline": False,
    "automargin": True,
    "title": {"standoff": 6, "font": {"size": 12}},
}
_TEMPLATE = {
    "layout": {
        "paper_bgcolor": "rgba(0, 0, 0, 0)",
        "plot_bgcolor": "rgba(0, 0, 0, 0)",
        "font": {"family": "system-ui, sans-serif", "size": 12, "color": NEUTRAL_COLOUR},
        "margin": {"l": 58, "r": 12, "t": 26, "b": 40},
        "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"},
        "hoverlabel": {"bgcolor": "#263040", "bordercolor": "#263040"},
        "xaxis": _AXIS,
        "yaxis": _AXIS,
    }
}


def person_colour(track: int) -> str:
    return PERSON_COLOURS[track % len(PERSON_COLOURS)]


def blank_figure(height: int, rows: int = 1, cols: int = 1, **grid: Any) -> go.Figure:
    figure = go.Figure(layout={"template": _TEMPLATE, "height": height, "showlegend": False})
    return make_subplots(rows, cols, figure=figure, **grid)


def time_figure(duration_s: float | None, height: int, *titles: str, **grid: Any) -> go.Figure:
    """A row for each title, over the file's whole length. A click in it chooses that moment."""
    figure = blank_figure(height, len(titles), shared_xaxes=True, vertical_spacing=0.06, **grid)
    figure.update_xaxes(range=[0, duration_s]).update_xaxes(title="Seconds", row=len(titles))
    for row, title in enumerate(titles, 1):
        figure.update_yaxes(title=title, fixedrange=True, row=row)
    return figure.update_layout(meta={"time_axis": True})


def lines_figure(
    duration_s: float | None, title: str, traces: dict[str, Trace], colour: str | None = None
) -> go.Figure:
    """Named curves over time. Several get a legend and their own colours."""
    figure = time_figure(duration_s, 200, title).update_layout(showlegend=len(traces) > 1)
    for (name, trace), own_colour in zip(traces.items(), SERIES_COLOURS, strict=False):
        figure.add_trace(line(trace, colour or own_colour, name))
    return figure


def line(trace: Trace, colour: str, name: str = "", **style: Any) -> go.Scatter:
    x, y = _thinned(trace)
    return go.Scatter(x=x, y=y, name=name, mode="lines", line={"color": colour, "width": 1.6}, **style)


def _thinned(trace: Trace) -> tuple[list[float], list[float | None]]:
    """A long trace keeps the lowest and highest point of each stretch, and its breaks, so that no blink is lost."""
    step = math.ceil(2 * len(trace.x) / MAX_POINTS)
    if step <= 2:
        return trace.x, trace.y
    values = np.array(trace.y, float)
    rows = np.pad(values, (0, -len(values) % step), mode="edge").reshape(-1, step)
    starts = step * np.arange(len(rows))
    kept = np.union1d(starts + rows.argmin(1), starts + rows.argmax(1)).tolist()  # NaN wins both, which keeps breaks.
    return [trace.x[index] for index in kept], [trace.y[index] for index in kept]
