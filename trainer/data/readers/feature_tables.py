"""A table of speech features and a table of labels, merged by utterance id."""

import hashlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from detector.storage import cache, replacing, sha256_of
from trainer.data.readers.reader import LABELS, SPLITS, Reader, look_up
from trainer.data.sample import FEATURES_SUFFIX, DataError, Role, Sample

ID_COLUMNS = ("uttid", "utt_id", "utterance_id", "id")
PICKLES = (".pkl", ".pickle")
FEATURES = 180
ROWS_AT_ONCE = 64


def _tables(root: Path, *suffixes: str) -> list[Path]:
    """Files named `features`, in the root or under train, val and test."""
    folders = [root, *sorted(folder for folder in root.glob("*/") if folder.name.lower() in SPLITS)]
    return [file for folder in folders for suffix in suffixes if (file := folder / f"features{suffix}").is_file()]


def read(root: Path) -> Iterator[Sample]:
    if not (tables := _tables(root, ".parquet")):
        raise DataError(f"{root} holds pickles, which run code when loaded. If you trust them, use --allow-pickle.")
    for table in tables:
        yield from _read_pair(root.name, table, None if table.parent == root else SPLITS[table.parent.name.lower()])


def _read_pair(dataset: str, table: Path, split: Role | None) -> Iterator[Sample]:
    from pyarrow import parquet

    if not (labels_file := table.with_stem("labels")).is_file():
        raise DataError(f"{table} has no {labels_file.name} beside it.")
    rows = parquet.read_table(labels_file).to_pylist()
    labels = {str(row[_id_column(row, labels_file)]): row for row in rows}
    if len(labels) < len(rows):
        raise DataError(f"{labels_file} lists an utterance more than once.")
    features, folder = parquet.ParquetFile(table), cache() / "feature-tables" / sha256_of(table)
    id_column = _id_column(features.schema_arrow.names, table)
    for batch in features.iter_batches(ROWS_AT_ONCE, columns=[id_column, "features"]):
        for name, values in zip(map(str, batch[id_column].to_pylist()), batch["features"], strict=True):
            if name not in labels:
                raise DataError(f"{labels_file} has no label for the utterance {name!r}.")
            if not (file := folder / (hashlib.sha256(name.encode()).hexdigest()[:20] + FEATURES_SUFFIX)).exists():
                with replacing(file) as scratch:
                    np.save(scratch, _frames(values, f"{table}: the features of {name!r}"))
            row = labels[name]
            fake = look_up(str(row["label"]), LABELS, f"{labels_file}: the label of {name!r}")
            group = f"{dataset}:{row.get('group') or row.get('speaker') or name}"
            yield Sample(file, "audio", fake, None, fake, dataset, group, split=split, extras=(("utterance", name),))


def _id_column(names: Any, file: Path) -> str:
    if (found := next((name for name in ID_COLUMNS if name in names), None)) is None:
        raise DataError(f"{file} needs a column of utterance ids, named one of {', '.join(ID_COLUMNS)}.")
    return found


def _frames(values: Any, place: str) -> np.ndarray[Any, Any]:
    features = np.stack(values.values.to_numpy(zero_copy_only=False)).astype(np.float32)
    if features.ndim != 2 or len(features) != FEATURES or not features.size or not np.isfinite(features).all():
        raise DataError(f"{place} must be {FEATURES} rows of finite numbers, with a column for each frame.")
    return features.T


def unpickled(root: Path) -> Path:
    """A Parquet copy of pickled tables. Loading them runs whatever code they hold."""
    import pandas as pd

    if not (tables := _tables(root, *PICKLES)):
        return root
    files = [table.with_stem(stem) for table in tables for stem in ("features", "labels")]
    key = hashlib.sha256("".join(map(sha256_of, files)).encode()).hexdigest()[:20]
    copy = cache() / "unpickled" / key / root.resolve().name
    for file in files:
        if not (target := copy / file.relative_to(root).with_suffix(".parquet")).exists():
            table = pd.read_pickle(file)
            if "features" in table:
                table["features"] = table["features"].map(lambda values: list(np.asarray(values, np.float32)))
            with replacing(target) as scratch:
                table.to_parquet(scratch)
    return copy


READER = Reader("feature tables", lambda root: bool(_tables(root, ".parquet", *PICKLES)), read)
