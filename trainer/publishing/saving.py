"""Give a checkpoint its results and card, and put it among the user's models."""

import shutil
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from detector.models.card import FORWARDED, Card, Result
from detector.models.registry import check_new_name, save_card, user_models
from trainer.evaluation.familiarity import Familiarity
from trainer.evaluation.results import all_results, results_of
from trainer.evaluation.scores import SCORES_FILE
from trainer.publishing.model_card import model_card


def write_results(name: str, card: Card, table: pd.DataFrame, folder: Path, more: Sequence[Result] = ()) -> None:
    table = Familiarity.of(card, folder, table).with_roles(table)
    is_test = table["role"].isin(["test", "test" + FORWARDED])
    results = all_results(table[is_test], thorough=(table["role"] == "test" + FORWARDED).any())
    results += [result for role, rows in table[~is_test].groupby("role") for result in results_of(rows, role)]
    card = card.model_copy(update={"results": [*results, *more]})
    save_card(card, folder)
    table.to_parquet(folder / SCORES_FILE, index=False, compression="zstd")
    (folder / "README.md").write_text(model_card(name, card), encoding="utf-8")


def publish(name: str, folder: Path) -> Path:
    check_new_name(name)
    user_models().mkdir(parents=True, exist_ok=True)
    arriving = user_models().with_name(f".arriving-{name}")  # A move between disks could be seen half done.
    shutil.rmtree(arriving, ignore_errors=True)
    return Path(shutil.move(folder, arriving)).rename(user_models() / name)
