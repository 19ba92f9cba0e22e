"""The charts of training and evaluation in Plotly, for the app, the dashboard and the report."""

import html
from itertools import cycle
from typing import TYPE_CHECKING

import pandas as pd
import plotly.graph_objects as go

from dashboard.rendering.figures import NEUTRAL_COLOUR, PERSON_COLOURS, SERIES_COLOURS, blank_figure

if TYPE_CHECKING:
    from trainer.evaluation.charts import Chart

HEIGHT_PX = 320
COLOURS = (*PERSON_COLOURS, *SERIES_COLOURS)


def titled_figure(title: str, height: int = HEIGHT_PX) -> go.Figure:
    """Plotly reads tags in any text, so names are escaped."""
    heading = {"text": html.escape(title, quote=False), "font": {"size": 14}, "x": 0, "xref": "paper"}
    legend = {"y": 0, "yanchor": "bottom", "yref": "container", "font": {"size": 11}}
    return blank_figure(height).update_layout(title=heading, legend=legend, margin={"t": 34})


def chart_figure(chart: "Chart", colours: dict[str, str] | None = None) -> go.Figure:
    """`colours` keeps a model's colour the same in every chart."""
    figure = titled_figure(chart.title).update_layout(showlegend=list(chart.lines) != [chart.title])
    if chart.diagonal:
        figure.add_shape(type="line", x0=0, y0=0, x1=1, y1=1, line={"color": NEUTRAL_COLOUR, "width": 1, "dash": "dot"})
    for (name, (x, y)), next_colour in zip(chart.lines.items(), cycle(COLOURS)):
        colour = (colours or {}).get(name.split(" ")[0].rstrip(","), next_colour)
        mode = "lines+markers" if len(x) < 30 and chart.marked else "lines"
        style = {"color": colour, "width": 1.8, "dash": "dot" if colours and "validation" in name else None}
        figure.add_scatter(x=x, y=y, name=html.escape(name, quote=False), mode=mode, line=style)
    scale = {"type": "log", "range": [-2.3, 0], "tickformat": ".0%", "dtick": 1} if chart.logarithmic else {}
    return figure.update_xaxes(title=chart.x_title, **scale).update_yaxes(
        title=chart.y_title, exponentformat="e", rangemode="tozero", **scale
    )


def counts_figure(title: str, counts: pd.DataFrame) -> go.Figure:
    """A table of counts, shaded by each row's shares."""
    shares = counts.div(counts.sum(axis=1).clip(lower=1), axis=0)
    shading = [[0, "rgba(59, 130, 214, 0.03)"], [1, "rgba(59, 130, 214, 0.6)"]]
    cells = {
        "z": shares.to_numpy(),
        "x": [str(name).replace(" ", "<br>") for name in counts.columns],
        "y": list(counts.index),
        "text": counts.to_numpy(),
    }
    style = {"texttemplate": "%{text:,}", "colorscale": shading, "showscale": False, "xgap": 2, "ygap": 2}
    figure = titled_figure(title, 110 + 45 * len(counts)).add_heatmap(
        **cells, **style, zmin=0, zmax=1, hoverinfo="skip"
    )
    return figure.update_yaxes(autorange="reversed", showgrid=False).update_xaxes(
        showgrid=False, tickangle=0, tickfont_size=11
    )
