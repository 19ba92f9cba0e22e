"""How often reviewers agree with the model, and with each other."""

import numpy as np
import pandas as pd
import streamlit as st
from sklearn.metrics import cohen_kappa_score

from dashboard.metrics.shared import choose_period, draw
from dashboard.rendering import wording
from dashboard.rendering.chart_figures import counts_figure
from detector.cases import operations


def show() -> None:
    st.subheader("Agreement")
    since = choose_period()
    with_model, among_reviewers = st.columns(2)
    with with_model:
        _model_agreement(pd.DataFrame(operations.settled_counts(since)))
    with among_reviewers:
        _reviewer_agreement(pd.DataFrame(operations.opinion_pairs(since)))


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
