"""How many flags would be true, at any operating point and any share of fakes."""

from pathlib import Path

import numpy as np
import pandas as pd
import streamlit as st

from dashboard.metrics.shared import choose_files, draw, estimate_text
from dashboard.rendering.chart_figures import chart_figure, counts_figure
from detector.errors import UnseamError
from detector.models.card import Result
from detector.models.registry import find_checkpoint
from trainer.evaluation.calibration import calibrate
from trainer.evaluation.charts import Chart
from trainer.evaluation.examining import Examined
from trainer.evaluation.results import verdict_result
from trainer.evaluation.scores import examined_of, score_table, stored_scores
from trainer.publishing.recalibrating import save_recalibrated

FILES = 1000
OWN = "The model's own"
BUDGETS = {f"{share:.0%}": share for share in (0.01, 0.02, 0.03, 0.05, 0.1, 0.15, 0.2)}


def show() -> None:
    st.subheader("How many flags would be true?")
    tables = choose_files()
    first, second, third = st.columns(3, gap="large")
    rows = tables[name := first.selectbox("Model", list(tables))]
    budget = BUDGETS.get(
        second.select_slider(
            "False alarms to allow",
            [OWN, *BUDGETS],
            help="The thresholds are set anew on the model's validation files, as by `unseam calibrate`.",
        )
    )
    prevalence = third.number_input("Fakes among your files, in per cent", 0.01, 99.99, 5.0, 1.0) / 100
    checkpoint = find_checkpoint(name)
    result = _result(checkpoint.folder, checkpoint.sha256, rows["kind"].iloc[0], rows["role"].iloc[0], budget)
    if not (caught := result.caught) or not (alarms := result.false_alarms) or not result.missed:
        st.info("These files are all of one class.")
        return
    # Half an alarm is added, since a sample without one doesn't show that every flag is true.
    alarm_rate = (alarms.value * result.genuine + 0.5) / (result.genuine + 1)
    true, false = FILES * prevalence * caught.value, FILES * (1 - prevalence) * alarm_rate
    low, high = (true_share(prevalence, *rates) for rates in ((caught.low, alarms.high), (caught.high, alarms.low)))
    cells = st.columns(5)
    cells[0].metric(f"Flags in {FILES:,} files", f"{true + false:.0f}")
    cells[1].metric("Of which true", f"{true_share(prevalence, caught.value, alarm_rate):.0%} ({low:.0%}–{high:.0%})")
    cells[2].metric("Fakes flagged", estimate_text("", caught))
    cells[3].metric("Genuine files flagged", estimate_text("", alarms))
    cells[4].metric("Fakes cleared", estimate_text("", result.missed))
    expected = [[FILES * (1 - prevalence) - false, false], [FILES * prevalence - true, true]]
    counts = pd.DataFrame(expected, ["Genuine", "Fake"], ["Not flagged", "Flagged"]).round().astype(int)
    shares = np.geomspace(0.001, 0.5, 40)
    line = {"Flags that are true": (shares, np.array([true_share(s, caught.value, alarm_rate) for s in shares]))}
    curve = chart_figure(Chart("At each share of fakes", "Fakes among the files", "Flags that are true", line))
    curve.update_xaxes(tickformat=".0%").update_yaxes(tickformat=".0%")
    draw([curve, counts_figure(f"Expected among {FILES:,} files", counts)], 2)
    st.caption(
        f"A flag is a verdict of “strong signs”. From {result.genuine} genuine and {result.fake} fake files; the "
        "expected counts add half a false alarm. Yours may be harder."
    )
    _offer_to_save(name, budget)


def true_share(prevalence: float, caught: float, false_alarms: float) -> float:
    return prevalence * caught / max(prevalence * caught + (1 - prevalence) * false_alarms, 1e-12)


def _offer_to_save(model: str, budget: float | None) -> None:
    with st.form("saving", border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.text_input("Name of the copy", width=320)
        is_pressed = st.form_submit_button(
            "Save as a model", help="It allows these false alarms for every kind of file."
        )
    if is_pressed:
        try:
            save_recalibrated(name.strip(), model, false_alarms=budget)
            st.text(f"Saved as {name.strip()}. Make it active in the app's Models tab.")
        except UnseamError as error:
            st.text(str(error))


@st.cache_resource(max_entries=4, show_spinner=False)
def _examined(folder: Path, sha256: str) -> list[Examined]:
    return examined_of(stored_scores(folder))


@st.cache_data(max_entries=256, show_spinner="Setting the thresholds")
def _result(folder: Path, sha256: str, kind: str, role: str, budget: float | None) -> Result:
    if budget is None:  # The verdicts that its card counts.
        return verdict_result(stored_scores(folder).query("kind == @kind and role == @role"))
    examined = _examined(folder, sha256)
    chosen = [item for item in examined if (item.readings.kind, item.facts.role) == (kind, role)]
    return verdict_result(score_table(chosen, calibrate(examined, false_alarms=budget)))
