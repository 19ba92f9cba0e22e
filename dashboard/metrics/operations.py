"""How the service is doing: volume, backlog, drift and latency."""

import time

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from dashboard.metrics.shared import choose_period, draw, model_colours
from dashboard.rendering import wording
from dashboard.rendering.chart_figures import chart_figure, titled_figure
from detector.cases import operations
from trainer.evaluation.charts import Chart

VERDICT_COLOURS = {
    "little_evidence": "#2b6f8f",
    "inconclusive": "#d9a03b",
    "likely_fake": "#c0312b",
    "not_assessed": "#8591a1",
}
RECENT_DAYS = 7
BACKLOG = ("waiting", "second_opinion", "disputed")


def show() -> None:
    st.subheader("Operations")
    since = choose_period()
    cases, queue = pd.DataFrame(operations.case_counts(since)), {row.status: row for row in operations.backlog()}
    waiting = [queue[status] for status in BACKLOG if status in queue]
    cells = st.columns(5)
    cells[0].metric("Cases", f"{0 if cases.empty else cases['count'].sum():,}")
    for cell, status in zip(cells[1:], BACKLOG, strict=False):
        cell.metric(wording.STATUSES[status], f"{queue[status].files if status in queue else 0:,}")
    cells[4].metric(
        "Oldest open case",
        wording.duration_text(time.time() - min(row.oldest for row in waiting)) if waiting else "None",
    )
    if cases.empty:
        st.info("There are no cases in this period. Files from the app, the API and `unseam scan --save` appear here.")
        return
    cases["day"] = pd.to_datetime(cases["day"], unit="s")
    draw([_volume(cases), _drift(cases), _latency(pd.DataFrame(operations.latency_counts(since))), _spread(cases)], 2)


def _volume(cases: pd.DataFrame) -> go.Figure:
    figure = titled_figure("Cases a day").update_layout(
        barmode="stack", showlegend=True, legend={"traceorder": "normal"}
    )
    for verdict, colour in VERDICT_COLOURS.items():
        daily = cases[cases["verdict"] == verdict].groupby("day")["count"].sum()
        name = f"{wording.SHORT_VERDICTS[verdict]} {daily.sum() / cases['count'].sum():.0%}"  # type: ignore[index]
        figure.add_bar(x=daily.index, y=daily, name=name, marker_color=colour, width=0.8 * 1000 * operations.DAY_S)
    return _by_day(figure, cases)


def _drift(cases: pd.DataFrame) -> go.Figure:
    daily = cases.dropna(subset="tenth").groupby(["model", "day"])[["sum", "count"]].sum().reset_index()
    lines = {
        str(model): (rows["day"].to_numpy(), (rows["sum"] / rows["count"]).to_numpy())
        for model, rows in daily.groupby("model")
    }
    figure = chart_figure(Chart("Mean score a day", "", "", lines, marked=True), model_colours(lines))
    return _by_day(figure.update_yaxes(range=[0, 1]), cases)


def _by_day(figure: go.Figure, cases: pd.DataFrame) -> go.Figure:
    margin = pd.Timedelta(days=0.6)
    first = min(cases["day"].min(), cases["day"].max() - pd.Timedelta(days=RECENT_DAYS - 1))
    return figure.update_xaxes(range=[first - margin, cases["day"].max() + margin], tickformat="%-d %b")


def _spread(cases: pd.DataFrame) -> go.Figure:
    """A shift here means that the files have changed, or the model."""
    figure = titled_figure("Spread of the scores").update_layout(showlegend=True)
    is_recent = cases["day"] > cases["day"].max() - pd.Timedelta(days=RECENT_DAYS)
    for name, rows, colour in (
        ("Earlier", cases[~is_recent], "#8591a1"),
        (f"Latest {RECENT_DAYS} days", cases[is_recent], "#3b82d6"),
    ):
        if (counts := rows.groupby("tenth")["count"].sum()).any():
            figure.add_bar(
                x=(counts.index + 0.5) / operations.SCORE_BINS, y=counts / counts.sum(), name=name, marker_color=colour
            )
    return figure.update_xaxes(title="Score", range=[0, 1]).update_yaxes(tickformat=".0%")


def _latency(times: pd.DataFrame) -> go.Figure:
    figure = titled_figure("Seconds to a verdict, without any wait in the queue").update_layout(showlegend=True)
    kinds = {
        wording.KINDS[kind].capitalize(): np.repeat(rows["seconds"], rows["count"])
        for kind, rows in times.groupby("kind")
    }
    for name, percent, colour in (("Median", 50, "#3b82d6"), ("95th percentile", 95, "#8591a1")):
        seconds = [np.percentile(taken, percent) for taken in kinds.values()]
        figure.add_bar(x=list(kinds), y=seconds, name=name, marker_color=colour, texttemplate="%{y:.1f}")
    return figure
