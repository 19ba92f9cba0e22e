"""Read labelled files from manifest CSVs."""

import csv
import mimetypes
from collections.abc import Iterator
from pathlib import Path

from trainer.data.sample import Collection, DataError, Sample

LABELS = {"real": False, "0": False, "fake": True, "1": True}
COLLECTIONS: dict[str, Collection] = {"video": "video", "image": "images", "audio": "audio"}


def read_manifests(data: Path) -> list[Sample]:
    """`data` is a manifest, a folder that holds manifest.csv, or a folder of such folders."""
    manifests = [data] if data.is_file() else sorted([*data.glob("manifest.csv"), *data.glob("*/manifest.csv")])
    if not manifests:
        raise DataError(f"There is no manifest.csv in {data} or in its subfolders.")
    try:
        return [sample for manifest in manifests for sample in _read(manifest.absolute())]
    except UnicodeDecodeError as error:
        raise DataError(f"A manifest in {data} is not UTF-8: save it as CSV UTF-8.") from error


def _read(manifest: Path) -> Iterator[Sample]:
    with manifest.open(newline="", encoding="utf-8-sig") as file:
        reader = csv.DictReader(file, restval="")
        reader.fieldnames = [name.strip().lower() for name in reader.fieldnames or ()]
        if not {"path", "label"} <= set(reader.fieldnames):
            raise DataError(f"{manifest} must start with comma-separated column names, among them path and label.")
        for cells in reader:
            row = {name: cells[name].strip() for name in reader.fieldnames}
            if any(row.values()):
                yield _sample(row, manifest.parent, f"{manifest}, line {reader.line_num}")


def _sample(row: dict[str, str], folder: Path, place: str) -> Sample:
    def label(column: str) -> bool:
        if row[column].lower() not in LABELS:
            raise DataError(f"{place}: {column} is {row[column]!r}, but it must be real, fake, 0 or 1.")
        return LABELS[row[column].lower()]

    def stream_label(column: str, otherwise: bool | None) -> bool | None:
        if column not in row:
            return otherwise
        return label(column) if row[column] else None

    path, fake = folder / row["path"].replace("\\", "/"), label("label")
    collection = _collection(path, folder, place)
    return Sample(
        path=path,
        collection=collection,
        fake=fake,
        picture_fake=None if collection == "audio" else stream_label("video_fake", fake),
        # A video's label doesn't say whether its sound was touched.
        sound_fake=stream_label("audio_fake", fake if collection == "audio" else None),
        dataset=row.get("dataset") or folder.name,
        origin=row.get("source_repo", ""),
        group=row.get("group") or row["path"],
        terms=row.get("terms", ""),
    )


def _collection(path: Path, folder: Path, place: str) -> Collection:
    media_type = (mimetypes.guess_type(path.name, strict=False)[0] or "").partition("/")[0]
    if media_type not in COLLECTIONS:
        raise DataError(f"{place}: the extension of {path.name!r} is not that of a video, image or recording.")
    return "faces" if media_type == "image" and folder.name == "faces" else COLLECTIONS[media_type]
