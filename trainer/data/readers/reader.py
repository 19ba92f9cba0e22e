"""What a dataset reader is, and what they all need."""

import csv
import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from detector.media.suffixes import KINDS_BY_SUFFIX
from trainer.data.sample import Collection, DataError, Role, Sample

Value = TypeVar("Value")

MAX_TITLE_ROWS = 20
# 1 is fake. True and false are left out, since they may answer either question.
LABELS = dict.fromkeys(("real", "genuine", "authentic", "bonafide", "bona-fide", "0", "0.0"), False) | dict.fromkeys(
    ("fake", "deepfake", "manipulated", "spoof", "1", "1.0"), True
)
SPLITS: dict[str, Role] = {
    "train": "train",
    "dev": "validation",
    "val": "validation",
    "valid": "validation",
    "validation": "validation",
    "eval": "test",
    "test": "test",
}


@dataclass(frozen=True)
class Reader:
    name: str
    recognises: Callable[[Path], bool]
    read: Callable[[Path], Iterable[Sample]]


def look_up(spelling: str, meanings: Mapping[str, Value], place: str) -> Value:
    """A word that is not known is an error, never a default."""
    if (key := spelling.strip().lower()) not in meanings:
        raise DataError(f"{place} is {spelling!r}, but it must be one of {', '.join(meanings)}.")
    return meanings[key]


def table_rows(file: Path, required: set[str]) -> Iterator[tuple[str, dict[str, str]]]:
    """Each row that is not empty, by lower-case column name, after the words that name its place."""
    with file.open(newline="", encoding="utf-8-sig") as text:
        for above, line in enumerate(itertools.islice(text, MAX_TITLE_ROWS + 1), 1):  # noqa: B007
            separator = max(",;\t", key=line.count)  # Spreadsheets choose it by the computer's language.
            if required <= set(
                names := [name.strip().lower() for name in next(csv.reader([line], delimiter=separator), [])]
            ):
                break
        else:
            raise DataError(
                f"{file} needs a row of column names near its top, among them {' and '.join(sorted(required))}."
            )
        reader = csv.DictReader(text, names, restval="", delimiter=separator)
        for cells in reader:
            row = {name: cells[name].strip() for name in names}
            if any(row.values()):
                yield f"{file}, line {above + reader.line_num}", row


def collection_of(path: Path, root: Path) -> Collection | None:
    """By the extension. Stills are face forgeries only in a dataset whose folder is named `faces`."""
    kind = KINDS_BY_SUFFIX.get(path.suffix.lower())
    if kind == "image":
        return "faces" if root.name == "faces" else "images"
    return kind
