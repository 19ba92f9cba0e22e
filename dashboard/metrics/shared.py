"""What the pages share: the stored scores, the choice of files and period, and how figures are shown."""

import time
from collections.abc import Iterable, Mapping
from itertools import cycle
from pathlib import Path
from typing import Any

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from dashboard.rendering.chart_figures import COLOURS
from detector.cases.operations import DAY_S
from detector.models.card import Estimate
from detector.models.registry import CARD_FILE, active_model, model_folders
from trainer.evaluation.charts import labels_and_scores
from trainer.evaluation.metrics import AUC, METRICS, MIN_GROUPS, Bootstrap
from trainer.evaluation.results import KIND_TITLES, by_kind
from trainer.evaluation.scores import stored_scores

PERIODS_DAYS = {"7 days": 7, "30 days": 30, "A year": 365, "All": 100 * 365}
ROLES = {"test": "Unseen sources", "holdout": "Held out from familiar sources", "validation": "Validation"}
ROLE_HELP = "Files from familiar sources flatter a model. So do validation files, which set its thresholds."


@st.cache_resource(max_entries=64, show_spinner=False)
def _scores(folder: Path, changed_at: float) -> pd.DataFrame:
    return stored_scores(folder).drop(columns="readings")


def choose_files() -> dict[str, pd.DataFrame]:
    """Each model's scores for the chosen kind and role, the active model first. Stops the page if there are none."""
    with st.container(horizontal=True):
        kind = st.radio("Files", list(KIND_TITLES.values()), horizontal=True, key="kind")
        role = st.radio(
            "Split", list(ROLES), format_func=ROLES.__getitem__, horizontal=True, help=ROLE_HELP, key="role"
        )
    tables, active = {}, active_model()
    for name, folder in sorted(model_folders().items(), key=lambda entry: entry[0] != active):
        scores = _scores(folder, (folder / CARD_FILE).stat().st_mtime)
        if (rows := by_kind(scores[scores["role"] == role]).get(kind)) is not None:
            tables[name] = rows
    if not tables:
        st.info("No model has scores for these files.")
        st.stop()
    return tables


def choose_period() -> float:
    """When it starts."""
    return time.time() - DAY_S * PERIODS_DAYS[st.radio("Period", list(PERIODS_DAYS), 1, horizontal=True)]


def model_colours(names: Iterable[str]) -> dict[str, str]:
    return dict(zip(dict.fromkeys([*model_folders(), *names]), cycle(COLOURS)))


def measured(rows: pd.DataFrame, flagged: Any) -> dict[str, Estimate]:
    (labels, scores), groups = labels_and_scores(rows), rows["group"]
    resampled = Bootstrap(labels, groups)
    return resampled.ranking(scores) | resampled.decisions(flagged)


def estimate_text(name: str, estimate: Estimate) -> str:
    form = ".2f" if name in (AUC, "F1") else ".0%"
    return f"{estimate.value:{form}} ({estimate.low:{form}}–{estimate.high:{form}})"


@st.cache_data(max_entries=64, show_spinner=False)
def metrics_row(rows: pd.DataFrame) -> dict[str, Any]:
    """A flag is a verdict of strong signs."""
    counts = {"Genuine": int((~rows["fake"]).sum()), "Fake": int(rows["fake"].sum())}
    found = measured(rows, rows["verdict"] == "likely_fake")
    if not all(counts.values()):  # With one class, only its own error rate means anything.
        found = {name: value for name, value in found.items() if name.startswith("False")}
    texts = {name: estimate_text(name, value) for name, value in found.items()}
    if rows["group"].nunique() < MIN_GROUPS:
        texts = {name: f"{text.split()[0]} (too few)" for name, text in texts.items()}
    return counts | dict.fromkeys(METRICS) | texts


def show_metrics(tables: Mapping[str, pd.DataFrame], heading: str) -> None:
    columns = ["group", "fake", "score", "verdict"]
    rows = [{heading: name} | metrics_row(table[columns]) for name, table in tables.items()]
    widths = {"Precision": st.column_config.Column(width=125)}  # Often empty, and then sized too narrow.
    st.dataframe(pd.DataFrame(rows).dropna(axis=1, how="all").fillna(""), hide_index=True, column_config=widths)
    st.caption(
        "A flag is a verdict of “strong signs”. Brackets hold 95% intervals, by resampling groups of related files."
    )


def draw(figures: Iterable[go.Figure], across: int) -> None:
    columns = cycle(st.columns(across))
    for figure in figures:
        next(columns).plotly_chart(figure, theme=None, config={"displayModeBar": False})
