"""What the charts of training and evaluation show. Matplotlib draws them for a run's folder, and Plotly on screen."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.calibration import calibration_curve
from sklearn.metrics import det_curve, precision_recall_curve, roc_curve

from detector.analysis import SHORT_VERDICTS
from detector.arrays import Floats
from trainer.evaluation.metrics import UNASSESSED_SCORE, auc

Tables = Mapping[str, pd.DataFrame]
"""Scores or histories, by the name to show."""

MAX_POINTS = 400


@dataclass(frozen=True)
class Chart:
    title: str
    x_title: str
    y_title: str
    lines: dict[str, tuple[Floats, Floats]]
    diagonal: bool = False
    logarithmic: bool = False
    marked: bool = False  # Each point of a short line.


def history_chart(title: str, histories: Tables, *columns: str) -> Chart:
    """A line for each stage that logged one of the columns. A long one is averaged in stretches."""
    lines = {}
    for name, history in histories.items():
        for column in (column for column in columns if column in history):
            logged = history.assign(update=np.arange(1, len(history) + 1)).dropna(subset=column)
            for stage, rows in logged.groupby("stage", sort=False):
                means = rows[["update", column]].groupby(np.arange(len(rows)) * MAX_POINTS // len(rows)).mean()
                figure = column.replace("validation_", "validation " if title == "Loss" else "").replace("_", " ")
                parts = [
                    name,
                    figure * (len(columns) > 1),
                    str(stage) * (stage != "main" and history["stage"].nunique() > 1),
                ]
                lines[", ".join(filter(None, parts)) or title] = means["update"].to_numpy(), means[column].to_numpy()
    return Chart(title, "Update", "", lines, marked=True)


def training_charts(histories: Tables) -> list[Chart]:
    return [
        history_chart("Loss", histories, "loss", "validation_loss"),
        history_chart("Validation", histories, "validation_auc", "validation_f1"),
        history_chart("Learning rate", histories, "learning_rate"),
    ]


def labels_and_scores(table: pd.DataFrame) -> tuple[Floats, Floats]:
    return table["fake"].to_numpy(bool), table["score"].fillna(UNASSESSED_SCORE).to_numpy(float)


def _lines(tables: Tables, curve: Callable[[Floats, Floats], Any], named_with_auc: bool = False) -> dict[str, Any]:
    lines = {}
    for name, table in tables.items():
        if table["fake"].nunique() == 2:
            (x, y), area = curve(*labels_and_scores(table)), auc(*labels_and_scores(table))
            kept = np.unique(np.linspace(0, len(x) - 1, MAX_POINTS).round().astype(int))
            lines[f"{name} ({area:.2f})" if named_with_auc else name] = x[kept], y[kept]
    return lines


def roc_chart(tables: Tables) -> Chart:
    lines = _lines(tables, lambda *scored: roc_curve(*scored)[:2], named_with_auc=True)
    return Chart("ROC (AUC)", "Genuine files flagged", "Fakes flagged", lines, diagonal=True)


def precision_recall_chart(tables: Tables) -> Chart:
    return Chart(
        "Precision and recall", "Recall", "Precision", _lines(tables, lambda *s: precision_recall_curve(*s)[1::-1])
    )


def det_chart(tables: Tables) -> Chart:
    lines = _lines(tables, lambda *scored: det_curve(*scored)[:2])
    return Chart("DET", "Genuine files flagged", "Fakes not flagged", lines, logarithmic=True)


def calibration_chart(tables: Tables) -> Chart:
    def curve(labels: Floats, scores: Floats) -> tuple[Floats, Floats]:
        shares, means = calibration_curve(labels, scores, n_bins=8, strategy="quantile")
        odds = labels.mean() / (1 - labels.mean())  # A score assumes even odds, which the files may not have.
        return means, shares / (shares + odds * (1 - shares))

    return Chart(
        "Calibration", "Score", "Share that is fake, at even odds", _lines(tables, curve), diagonal=True, marked=True
    )


def confusion(table: pd.DataFrame) -> pd.DataFrame:
    """Genuine and fake files, counted by verdict."""
    counts = pd.crosstab(table["fake"], table["verdict"]).reindex(
        index=[False, True], columns=list(SHORT_VERDICTS), fill_value=0
    )
    return counts.set_axis(["Genuine", "Fake"]).rename(columns=SHORT_VERDICTS)
