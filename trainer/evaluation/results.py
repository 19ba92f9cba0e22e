"""Measure a model on labelled files."""

from collections.abc import Sequence

import pandas as pd

from detector.analysis import Kind, SignalName, Verdict
from detector.models.card import FORWARDED, Estimate, Result
from detector.models.model import Model
from trainer.data.forwarding import forwarded
from trainer.data.sample import Collection, DataError, Sample
from trainer.data.splits import fixed_role
from trainer.data.stills import video_stills
from trainer.data.traits import TRAITS, with_traits
from trainer.evaluation.examining import COLLECTION_SIGNALS, examine, judgeable
from trainer.evaluation.metrics import (
    AUC,
    EER,
    MIN_GROUPS,
    UNASSESSED_SCORE,
    Bootstrap,
    calibration_error,
    estimate,
    wilson,
)
from trainer.evaluation.scores import score_table

MIN_SLICE_FILES = 10
BOTH_CLASSES = "sources with both classes"
COLLECTION_TITLES: dict[Collection, str] = {
    "video": "Face video",
    "faces": "Face stills",
    "images": "Generated pictures",
    "audio": "Speech",
}
KIND_TITLES: dict[Kind, str] = {"video": "Videos", "image": "Pictures", "audio": "Recordings"}


def evaluate(samples: Sequence[Sample], model: Model, *, thorough: bool = False) -> list[Result]:
    """On the official test split or the fixed test sources. Failing those on every file, familiar datasets apart."""
    if any(sample.is_features for sample in samples) and model.card.architecture != "lfcc-bilstm":
        raise DataError("Only an lfcc-bilstm model can read feature tables.")
    if test := [sample for sample in samples if (sample.split or fixed_role(sample)) == "test"]:
        sets = {"test": test + video_stills(test)}
    else:
        familiar = {source.name for source in model.card.sources}
        sets = {
            "given": [sample for sample in samples if sample.dataset not in familiar],
            "trained on": [sample for sample in samples if sample.dataset in familiar],
        }
    results = [result for role, members in sets.items() for result in measure(members, model, role, thorough)]
    if not results:
        raise DataError(
            f"None of the listed files could be read, or is of a kind that {model.checkpoint.name} examines."
        )
    return results


def measure(samples: Sequence[Sample], model: Model, role: str, thorough: bool) -> list[Result]:
    """Pooled and by source. `thorough` adds one-class sources, false alarms by slice, and forwarded copies."""
    samples = judgeable(samples, model.card)
    sets = (
        {role: with_traits(samples), role + FORWARDED: [*forwarded(samples).values()]} if thorough else {role: samples}
    )
    results = []
    for name, members in sets.items():
        table = score_table(examine(members, model, name), model.card.calibration)
        results += results_of(table, name) + results_by_source(table, name)
        results += _by_kind_of_source(table, name) + _false_alarm_slices(table, name) if thorough else []
    return results


def _by_kind_of_source(table: pd.DataFrame, role: str) -> list[Result]:
    """Where a source holds one class, recognising the source passes for recognising a fake."""
    has_both = table.groupby(["source", "collection"])["fake"].transform("nunique") == 2
    pooled = [r.model_copy(update={"source": BOTH_CLASSES}) for r in results_of(table[has_both], role) if r.signal]
    return pooled + [
        result.model_copy(update={"source": source})
        for source, rows in table[~has_both].groupby("source")
        for result in results_of(rows, role)
        if not result.signal
    ]


def _false_alarm_slices(table: pd.DataFrame, role: str) -> list[Result]:
    return [
        _result(title, None, role, rows).model_copy(update={"slice": f"{trait} {value}"})
        for title, of_kind in by_kind(table[~table["fake"]]).items()
        for trait in TRAITS
        if trait in table
        for value, rows in of_kind.groupby(trait)
        if value and len(rows) >= MIN_SLICE_FILES
    ]


def by_kind(table: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """The rows of each kind of file that got any score, under its title."""
    kinds = {title: table[table["kind"] == kind] for kind, title in KIND_TITLES.items()}
    return {title: rows for title, rows in kinds.items() if rows["score"].notna().any()}


def results_of(table: pd.DataFrame, role: str) -> list[Result]:
    """The verdicts on each kind of file, then each signal on the files that were labelled for it."""
    results = [_result(title, None, role, rows) for title, rows in by_kind(table).items()]
    for collection, signal in COLLECTION_SIGNALS.items():
        if (rows := table[(table["collection"] == collection) & table[f"{signal}_fake"].notna()])[signal].notna().any():
            results.append(_result(COLLECTION_TITLES[collection], signal, role, rows))
    return results


def results_by_source(table: pd.DataFrame, role: str) -> list[Result]:
    """Each signal within each source that holds both classes: there, the source itself can't give the label away."""
    return [
        result.model_copy(update={"source": source})
        for source, rows in table.groupby("source")
        if rows["group"].nunique() >= MIN_GROUPS
        for result in results_of(rows, role)
        if result.signal and result.auc
    ]


def _result(title: str, signal: SignalName | None, role: str, rows: pd.DataFrame) -> Result:
    labels = rows[f"{signal}_fake" if signal else "fake"].to_numpy(bool)
    scores, verdicts = rows[signal or "score"].fillna(UNASSESSED_SCORE), rows["verdict"]
    ranking = Bootstrap(labels, rows["group"]).ranking(scores)

    def share(among: "pd.Series[str]", verdict: Verdict) -> Estimate | None:
        if signal or among.empty:
            return None
        count = int((among == verdict).sum())
        return estimate(count / len(among), *wilson(count, len(among)))

    return Result(
        title=title,
        kind=rows["kind"].iloc[0],
        signal=signal,
        role=role,
        genuine=int((~labels).sum()),
        fake=int(labels.sum()),
        auc=ranking.get(AUC),
        equal_error_rate=ranking.get(EER),
        calibration_error=round(calibration_error(labels, scores.to_numpy()), 4) if ranking else None,
        false_alarms=share(verdicts[~labels], "likely_fake"),
        caught=share(verdicts[labels], "likely_fake"),
        missed=share(verdicts[labels], "little_evidence"),
        inconclusive=share(verdicts, "inconclusive"),
    )
