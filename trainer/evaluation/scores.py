"""A model's score for each labelled file, as a table. Every figure and chart is computed from it."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from detector.analysis import SIGNALS
from detector.errors import ModelError
from detector.models.card import Calibration
from detector.signals.readings import Readings
from detector.verdict.fusion import fuse
from trainer.evaluation.examining import Examined, Facts

SCORES_FILE = "scores.parquet"
OUTCOMES = ("kind", "score", "verdict", *SIGNALS, "readings")


def score_table(examined: Sequence[Examined], calibration: Calibration) -> pd.DataFrame:
    """A row for each file: its facts, then OUTCOMES. A missing score is NaN. The readings allow recalibration."""
    rows = []
    for item in examined:
        fused = fuse(item.readings, calibration)
        outcomes = fused | {name: signal.score for name, signal in fused["signals"].items()}
        outcomes["readings"] = item.readings.model_dump_json(exclude_defaults=True)
        rows.append(item.facts.model_dump() | {name: outcomes[name] for name in OUTCOMES})
    table = pd.DataFrame(rows) if rows else pd.DataFrame(columns=[*Facts.model_fields, *OUTCOMES])
    types = {f"{signal}_fake": "boolean" for signal in SIGNALS} | dict.fromkeys(["score", *SIGNALS], "float")
    return table.astype(types | {"fake": "bool"})


def examined_of(table: pd.DataFrame) -> list[Examined]:
    """What the table was made from."""
    facts = table.drop(columns=list(OUTCOMES)).astype(object)
    rows = zip(facts.where(facts.notna(), None).to_dict("records"), table["readings"], strict=True)
    return [Examined(Facts.model_validate(row), Readings.model_validate_json(readings)) for row, readings in rows]


def stored_scores(model_folder: Path) -> pd.DataFrame:
    """Empty for a model that was saved without them."""
    file = model_folder / SCORES_FILE
    try:
        return pd.read_parquet(file) if file.exists() else score_table([], Calibration())
    except ValueError as error:
        raise ModelError(f"{file} is damaged: restore it, or delete it to use the model without it.") from error
