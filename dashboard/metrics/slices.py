"""One model's results within each value of a column, and its worst mistakes."""

import pandas as pd
import streamlit as st

from dashboard.metrics.shared import choose_files, show_metrics
from dashboard.rendering import wording
from trainer.evaluation.examining import Facts
from trainer.evaluation.scores import OUTCOMES

OWN_SLICES = ("dataset", "method", "quality", "source")
MAX_SLICES = 40
MISTAKES = 15


def show() -> None:
    st.subheader("Where does it fail?")
    tables = choose_files()
    first, second, _ = st.columns(3)
    rows = tables[first.selectbox("Model", list(tables))]
    extras = [name for name in rows if name not in (*Facts.model_fields, *OUTCOMES) and rows[name].notna().any()]
    column = second.selectbox("Slice by", [*OWN_SLICES, *extras])
    values = rows[column].fillna("").replace("", "(genuine)" if column == "method" else "(not given)")
    values = values.mask(rows["fake"] & (values == "(genuine)"), "(not given)")
    largest = values.value_counts().index
    show_metrics({str(value): rows[values == value] for value in largest[:MAX_SLICES]}, "Slice")
    if len(largest) > MAX_SLICES:
        st.caption(f"These are the {MAX_SLICES} largest of {len(largest):,} slices.")
    accused, missed = st.columns(2)
    accused.markdown("**Genuine files with the highest scores**")
    _list(accused, rows[~rows["fake"]].nlargest(MISTAKES, "score"))
    missed.markdown("**Fakes with the lowest scores**")
    _list(missed, rows[rows["fake"]].nsmallest(MISTAKES, "score"))


def _list(place: st.delta_generator.DeltaGenerator, rows: pd.DataFrame) -> None:
    shown = rows[["score", "verdict", "file", "dataset", "method"]].dropna(subset="score")
    shown = shown.assign(score=shown["score"].round(2), verdict=shown["verdict"].map(wording.SHORT_VERDICTS))
    place.dataframe(shown.rename(columns=str.capitalize), hide_index=True)
