"""How the service is doing: volume, backlog, agreement, drift and latency."""

import time

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import streamlit as st
from sklearn.metrics import cohen_kappa_score

from dashboard import wording
from dashboard.chart_figures import chart_figure, counts_figure, titled_figure
from dashboard.metrics.shared import draw, model_colours
from detector.cases import operations
from trainer.charts import Chart

PERIODS_DAYS = {"7 days": 7, "30 days": 30, "A year": 365, "All": 100 * 365}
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
    days = PERIODS_DAYS[st.radio("Period", list(PERIODS_DAYS), 1, horizontal=True)]
    since = time.time() - days * operations.DAY_S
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
    with_model, among_reviewers = st.columns(2)
    with with_model:
        _model_agreement(pd.DataFrame(operations.settled_counts(since)))
    with among_reviewers:
        _reviewer_agreement(pd.DataFrame(operations.opinion_pairs(since)))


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


def _outcomes(picture: "pd.Series[str]", sound: "pd.Series[str]") -> "pd.Categorical":
    """Manipulated if either stream is, and otherwise genuine if either could be judged."""
    found = [(picture == finding) | (sound == finding) for finding in ("manipulated", "genuine")]
    return pd.Categorical(np.select(found, ["Manipulated", "Genuine"], "Can't tell"), list(wording.FINDINGS.values()))


def _model_agreement(settled: pd.DataFrame) -> None:
    if settled.empty:
        st.info("No case was settled in this period.")
        return
    verdicts = pd.Categorical(settled["verdict"].map(wording.SHORT_VERDICTS), list(wording.SHORT_VERDICTS.values()))
    counts = (
        settled["count"]
        .groupby([_outcomes(settled["picture"], settled["sound"]), verdicts], observed=False)
        .sum()
        .unstack()
    )
    draw([counts_figure("Reviewers' decisions against the model's verdicts", counts)], 1)
    decided = counts.loc[["Genuine", "Manipulated"], ["Little evidence", "Strong signs"]].to_numpy()
    if decided.sum():
        st.caption(
            f"Where both took a side, they agreed on {decided.trace() / decided.sum():.0%} of {decided.sum():,} files."
        )


def _reviewer_agreement(pairs: pd.DataFrame) -> None:
    if pairs.empty:
        st.info("No case had two reviewers in this period.")
        return
    streams = [pairs.assign(first=pairs[stream], second=pairs[f"other_{stream}"]) for stream in ("picture", "sound")]
    pairs, names = pd.concat(streams, ignore_index=True).dropna(subset=["first", "second"]), wording.FINDINGS
    first, second = (pd.Categorical(pairs[turn].map(names), list(names.values())) for turn in ("first", "second"))
    counts = pairs["count"].groupby([first, second], observed=False).sum().unstack()
    draw([counts_figure("First opinions against second ones", counts)], 1)
    agreed, total = counts.to_numpy().trace(), counts.to_numpy().sum()
    has_variety = len({*first, *second}) > 1
    kappa = (
        f" (Cohen's kappa {cohen_kappa_score(first, second, sample_weight=pairs['count']):.2f})" if has_variety else ""
    )
    st.caption(f"They agreed on {agreed / total:.0%} of {total:,} pictures and sound tracks{kappa}.")
