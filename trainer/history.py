"""What the loop logged, over all of a run's stages and resumptions."""

import contextlib
from pathlib import Path

import pandas as pd

HISTORY_FILE = "history.parquet"


def history_of(run_folder: Path) -> pd.DataFrame:
    """A row for each update, with its `stage` and `step`. After a resumption, the later attempt counts."""
    logs = []
    for file in sorted(run_folder.glob("*/**/metrics.csv"), key=lambda file: file.stat().st_mtime):
        with contextlib.suppress(pd.errors.EmptyDataError):  # It is rewritten when a column is added.
            logs.append(pd.read_csv(file).assign(stage=file.relative_to(run_folder).parts[0]))
    if not logs:
        return pd.DataFrame(columns=["stage", "step", "loss"])
    return pd.concat(logs).groupby(["stage", "step"], sort=False).last().reset_index()


def stored_history(model_folder: Path) -> pd.DataFrame:
    file = model_folder / HISTORY_FILE
    return pd.read_parquet(file) if file.exists() else history_of(model_folder)
