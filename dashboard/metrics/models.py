"""Models and runs side by side."""

import streamlit as st

from dashboard.metrics.shared import choose_files, draw, model_colours, show_metrics
from dashboard.rendering.chart_figures import chart_figure, counts_figure
from detector.models.registry import model_folders
from trainer.evaluation import charts
from trainer.runs.history import history_of, stored_history
from trainer.runs.run import all_runs

SHOWN_AT_FIRST = 8


def show() -> None:
    st.subheader("Models and runs")
    tables = choose_files()
    unfinished = {run.name: run for run in all_runs() if run.name not in model_folders()}
    names = st.multiselect("Models, and runs without one yet", [*tables, *unfinished], list(tables)[:SHOWN_AT_FIRST])
    tables, colours = {name: tables[name] for name in names if name in tables}, model_colours(unfinished)
    if tables:
        show_metrics(tables, "Model")
        if len({frozenset(table["sha256"]) for table in tables.values()}) > 1:
            st.warning("These models were not all scored on the same files, so their figures don't compare directly.")
    view = st.segmented_control(
        "Charts", ["Ranking", "Verdicts", "Training"], default="Ranking", required=True, label_visibility="collapsed"
    )
    if view == "Ranking":
        makers = (charts.roc_chart, charts.precision_recall_chart, charts.det_chart, charts.calibration_chart)
        draw((chart_figure(make(tables), colours) for make in makers), 2)
    elif view == "Verdicts":
        draw((counts_figure(name, charts.confusion(table)) for name, table in tables.items()), 3)
    else:
        histories = {
            n: history_of(unfinished[n].folder) if n in unfinished else stored_history(model_folders()[n])
            for n in names
        }
        if missing := [name for name, history in histories.items() if history.empty]:
            st.text(f"No training curves: {', '.join(missing)}.")
        columns = ("loss", "validation_loss", "validation_auc", "learning_rate")
        titles = ("Training loss", "Validation loss", "Validation AUC", "Learning rate")
        draw(
            (
                chart_figure(charts.history_chart(t, histories, c), colours)
                for t, c in zip(titles, columns, strict=True)
            ),
            2,
        )
