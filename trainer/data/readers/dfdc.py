"""The Deepfake Detection Challenge: its training parts, its test set and its preview set."""

import json
from collections.abc import Iterator
from pathlib import Path

from trainer.data.readers.reader import SPLITS, Reader, look_up
from trainer.data.readers.tables import table_rows
from trainer.data.sample import Role, Sample

LABELS = {"real": False, "fake": True}
TEST_LABELS = {"0": False, "1": True}


def _files(root: Path, name: str) -> list[Path]:
    return sorted([*root.glob(name), *root.glob(f"*/{name}")])


def recognises(root: Path) -> bool:
    return bool(_files(root, "metadata.json") or (root / "dataset.json").is_file() or _test_lists(root))


def _test_lists(root: Path) -> list[Path]:
    return [file for file in _files(root, "labels.csv") if any(file.parent.glob("*.mp4"))]


def read(root: Path) -> Iterator[Sample]:
    parts = _files(root, "metadata.json")
    for part in parts:
        for name, record in json.loads(part.read_bytes()).items():
            # Actors recur within a part, so parts are the groups. A lone part has only its source clips to go by.
            group = part.parent.name if len(parts) > 2 else record.get("original") or name
            yield _sample(part.parent / name, look_up(record["label"], LABELS, f"The label of {name}"), group, None)
    for labels in _test_lists(root):
        for place, row in table_rows(labels, {"filename", "label"}):
            fake = look_up(row["label"], TEST_LABELS, f"{place}: label")
            yield _sample(labels.parent / row["filename"], fake, row["filename"], "test")
    for preview in root.glob("dataset.json"):
        for name, record in json.loads(preview.read_bytes()).items():
            fake, split = look_up(record["label"], LABELS, f"The label of {name}"), look_up(record["set"], SPLITS, name)
            yield _sample(root / name, fake, Path(name).parent.as_posix(), split)


def _sample(path: Path, fake: bool, group: str, split: Role | None) -> Sample:
    # The label doesn't say which stream was altered. Nearly always it is the picture, so the sound stays unknown.
    return Sample(
        path, "video", fake, picture_fake=fake, sound_fake=None, dataset="dfdc", group=f"dfdc:{group}", split=split
    )


READER = Reader("DFDC", recognises, read)
