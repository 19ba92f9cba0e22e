"""How many flags would be true, at any threshold and any share of fakes."""

import numpy as np
import pandas as pd
import streamlit as st

from dashboard.metrics.shared import choose_files, draw, estimate_text, measured
from dashboard.rendering.chart_figures import chart_figure, counts_figure
from dashboard.rendering.figures import FLAG_COLOUR
from detector.analysis import NEVER_DECIDES
from detector.arrays import Floats
from detector.models.registry import find_checkpoint
from trainer.evaluation.charts import Chart
from trainer.evaluation.metrics import FALSE_POSITIVES

FILES = 1000


def show() -> None:
    st.subheader("How many flags would be true?")
    tables = choose_files()
    first, second, third = st.columns(3, gap="large")
    rows = tables[name := first.selectbox("Model", list(tables))]
    own = find_checkpoint(name).card.calibration.thresholds.get(rows["kind"].iloc[0])
    threshold = second.slider(
        "Flag a score over",
        0.0,
        1.0,
        own.upper if own and own != NEVER_DECIDES else 0.5,
        0.01,
        help="It starts at the model's own.",
    )
    prevalence = third.number_input("Fakes among your files, in per cent", 0.01, 99.99, 5.0, 1.0) / 100
    if rows["fake"].nunique() < 2:
        st.info("These files are all of one class.")
        return
    found = measured(rows, rows["score"] > threshold)
    caught, alarms = found["Recall"], found[FALSE_POSITIVES]
    alarm_rate = float(_alarm_rates(rows, np.array([threshold]))[0])
    true, false = FILES * prevalence * caught.value, FILES * (1 - prevalence) * alarm_rate
    low, high = (true_share(prevalence, *rates) for rates in ((caught.low, alarms.high), (caught.high, alarms.low)))
    cells = st.columns(4)
    cells[0].metric(f"Flags in {FILES:,} files", f"{true + false:.0f}")
    cells[1].metric("Of which true", f"{true_share(prevalence, caught.value, alarm_rate):.0%} ({low:.0%}–{high:.0%})")
    cells[2].metric("Fakes flagged", estimate_text("", caught))
    cells[3].metric("Genuine files flagged", estimate_text("", alarms))
    expected = [[FILES * (1 - prevalence) - false, false], [FILES * prevalence - true, true]]
    counts = pd.DataFrame(expected, ["Genuine", "Fake"], ["Not flagged", "Flagged"]).round().astype(int)
    curves = chart_figure(_by_threshold(rows, prevalence)).add_vline(
        threshold, line={"color": FLAG_COLOUR, "dash": "dot"}
    )
    draw([curves.update_yaxes(tickformat=".0%"), counts_figure(f"Expected among {FILES:,} files", counts)], 2)
    sample = f"{(~rows['fake']).sum()} genuine and {rows['fake'].sum()} fake files"
    st.caption(f"From {sample}, with half a false alarm added. Yours may be harder.")


def true_share(prevalence: float, caught: float, false_alarms: float) -> float:
    return prevalence * caught / max(prevalence * caught + (1 - prevalence) * false_alarms, 1e-12)


def _alarm_rates(rows: pd.DataFrame, thresholds: Floats) -> Floats:
    """With half an alarm added, since a sample without one doesn't show that every flag is true."""
    genuine = rows.loc[~rows["fake"], "score"].to_numpy()
    return ((genuine[:, None] > thresholds).sum(0) + 0.5) / (len(genuine) + 1)


def _by_threshold(rows: pd.DataFrame, prevalence: float) -> Chart:
    levels = np.linspace(0, 1, 101)
    alarms, caught = _alarm_rates(rows, levels), (rows.loc[rows["fake"], "score"].to_numpy()[:, None] > levels).mean(0)
    true = np.array([true_share(prevalence, *rates) for rates in zip(caught, alarms, strict=True)])
    lines = {
        "Flags that are true": (levels, true),
        "Fakes flagged": (levels, caught),
        "Genuine flagged": (levels, alarms),
    }
    return Chart("At each threshold", "Threshold", "", lines)
