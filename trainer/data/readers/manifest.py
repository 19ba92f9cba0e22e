"""Manifest CSVs: one, or one in each subfolder."""

import json
from collections.abc import Iterator
from pathlib import Path

from trainer.data.readers.reader import LABELS, SPLITS, Reader, collection_of, look_up, table_rows
from trainer.data.sample import DataError, Periods, Sample

OWN_COLUMNS = set(
    "path label video_fake audio_fake fake_periods dataset group source_repo source_path method terms split".split()
)


def _manifests(data: Path) -> list[Path]:
    return [data] if data.is_file() else list(data.glob("manifest.csv")) or sorted(data.glob("*/manifest.csv"))


def read(data: Path) -> Iterator[Sample]:
    for manifest in _manifests(data):
        yield from (_sample(row, manifest.parent, place) for place, row in table_rows(manifest, {"path", "label"}))


def _sample(row: dict[str, str], folder: Path, place: str) -> Sample:
    def stream_label(column: str, otherwise: bool | None) -> bool | None:
        if column not in row:
            return otherwise
        return look_up(row[column], LABELS, f"{place}: {column}") if row[column] else None

    path, fake = folder / row["path"].replace("\\", "/"), look_up(row["label"], LABELS, f"{place}: label")
    if (collection := collection_of(path, folder)) is None:
        raise DataError(f"{place}: the extension of {path.name!r} is not that of a video, image or recording.")
    is_video = collection == "video"
    return Sample(
        path=path,
        collection=collection,
        fake=fake,
        picture_fake=stream_label("video_fake", fake) if is_video else None if collection == "audio" else fake,
        # A video's label doesn't say whether its sound was touched.
        sound_fake=stream_label("audio_fake", None) if is_video else fake if collection == "audio" else None,
        dataset=row.get("dataset") or folder.name,
        group=row.get("group") or str(path),
        origin=row.get("source_repo", ""),
        method=row.get("method", "") if fake else "",
        periods=_periods(row.get("fake_periods", ""), place),
        terms=row.get("terms", ""),
        split=look_up(row["split"], SPLITS, f"{place}: split") if row.get("split") else None,
        extras=tuple((name, value) for name, value in row.items() if name and name not in OWN_COLUMNS),
    )


def _periods(text: str, place: str) -> Periods:
    try:
        return tuple((float(start), float(end)) for start, end in json.loads(text or "[]"))
    except (TypeError, ValueError) as error:
        raise DataError(f"{place}: fake_periods must be seconds in pairs, such as [[1.5, 2.4]].") from error


READER = Reader("a manifest CSV", lambda data: bool(_manifests(data)), read)
