"""What the loop logged, over all of a run's stages and resumptions."""

import contextlib
import functools
from pathlib import Path

import pandas as pd

HISTORY_FILE = "history.parquet"


def history_of(run_folder: Path) -> pd.DataFrame:
    """A row for each update, with its `stage` and `step`. After a resumption, the later attempt counts."""
    stats = ((file, file.stat()) for file in run_folder.glob("*/**/metrics.csv"))
    return _read(run_folder, tuple(sorted((stat.st_mtime_ns, stat.st_size, file) for file, stat in stats))).copy()


@functools.lru_cache(16)
def _read(run_folder: Path, versions: tuple[tuple[int, int, Path], ...]) -> pd.DataFrame:
    """Kept until a log changes, since the app asks every second."""
    logs = []
    for *_, file in versions:
        # It is rewritten when a column is added, and a kill or a full disk can cut that short.
        with contextlib.suppress(pd.errors.EmptyDataError, pd.errors.ParserError):
            logs.append(pd.read_csv(file).assign(stage=file.relative_to(run_folder).parts[0]))
    if not (logs := [log for log in logs if "step" in log]):
        return pd.DataFrame(columns=["stage", "step", "loss"])
    return pd.concat(logs).groupby(["stage", "step"], sort=False).last().reset_index()


def stored_history(model_folder: Path) -> pd.DataFrame:
    file = model_folder / HISTORY_FILE
    return pd.read_parquet(file) if file.exists() else history_of(model_folder)
