"""Give a checkpoint its results and card, and put it among the user's models."""

import shutil
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from detector.models.card import Card, Result
from detector.models.registry import check_new_name, save_card, user_models
from trainer.evaluation.results import results_by_source, results_of
from trainer.evaluation.scores import SCORES_FILE
from trainer.publishing.model_card import model_card


def write_results(name: str, card: Card, table: pd.DataFrame, folder: Path, more: Sequence[Result] = ()) -> None:
    by_role = {role: table[table["role"] == role] for role in ("test", "validation", "holdout")}
    face_videos = table[(table["collection"] == "video") & (table["kind"] == "video")]
    results = [
        *(result for role, rows in by_role.items() for result in results_of(rows, role)),
        *results_by_source(by_role["test"], "test"),
        *more,
        *(result for result in results_of(face_videos, "not trained on") if result.signal),
    ]
    once = {(result.role, result.title, result.source, result.slice): result for result in results}
    card = card.model_copy(update={"results": list(once.values())})
    save_card(card, folder)
    table.to_parquet(folder / SCORES_FILE, index=False, compression="zstd")
    (folder / "README.md").write_text(model_card(name, card), encoding="utf-8")


def publish(name: str, folder: Path) -> Path:
    check_new_name(name)
    user_models().mkdir(parents=True, exist_ok=True)
    arriving = user_models().with_name(f".arriving-{name}")  # A move between disks could be seen half done.
    shutil.rmtree(arriving, ignore_errors=True)
    return Path(shutil.move(folder, arriving)).rename(user_models() / name)
