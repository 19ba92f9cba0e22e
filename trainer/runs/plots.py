"""The Matplotlib figures in a run's folder."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from trainer.evaluation.charts import Chart, confusion, precision_recall_chart, roc_chart, training_charts
from trainer.evaluation.results import by_kind

PANEL_INCHES = 4.2


def save_plots(history: pd.DataFrame, test: pd.DataFrame, folder: Path) -> None:
    _save_charts(training_charts({"": history}), folder / "training.png")
    if kinds := by_kind(test):
        _save_charts([roc_chart(kinds), precision_recall_chart(kinds)], folder / "test.png")
        figure = Figure((1.3 * PANEL_INCHES * len(kinds), 0.6 * PANEL_INCHES), layout="constrained")
        for axes, (title, rows) in zip(figure.subplots(1, len(kinds), squeeze=False)[0], kinds.items(), strict=True):
            counts = confusion(rows)
            axes.imshow(counts, cmap="Blues", vmin=0, vmax=2 * counts.to_numpy().max())
            axes.set(
                title=title, xticks=range(4), xticklabels=counts.columns, yticks=range(2), yticklabels=counts.index
            )
            for row, values in enumerate(counts.to_numpy()):
                for column, count in enumerate(values):
                    axes.text(column, row, count, ha="center", va="center")
        figure.savefig(folder / "confusion.png")


def _save_charts(charts: Sequence[Chart], file: Path) -> None:
    figure = Figure((PANEL_INCHES * len(charts), PANEL_INCHES), layout="constrained")
    for axes, chart in zip(figure.subplots(1, len(charts)), charts, strict=True):
        axes.set(title=chart.title, xlabel=chart.x_title, ylabel=chart.y_title)
        if chart.diagonal:
            axes.plot([0, 1], [0, 1], ":", color="grey")
        for name, (x, y) in chart.lines.items():
            axes.plot(x, y, marker="." if len(x) < 30 and chart.marked else None, label=name)
        if chart.lines:
            axes.legend()
    figure.savefig(file)
