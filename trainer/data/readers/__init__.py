"""Read a dataset as it was downloaded. To add a layout, write a module with a `READER` and list it here."""

import csv
import os
from collections.abc import Sequence
from pathlib import Path

from trainer.data.readers import (
    asvspoof,
    celeb_df,
    dfdc,
    faceforensics,
    fakeavceleb,
    feature_tables,
    folders,
    in_the_wild,
    lav_df,
    manifest,
    reviews,
)
from trainer.data.sample import DataError, Sample

# The first that recognises a path reads it, so the most general comes last.
READERS = [
    reviews.READER,
    manifest.READER,
    lav_df.READER,
    dfdc.READER,
    fakeavceleb.READER,
    faceforensics.READER,
    celeb_df.READER,
    asvspoof.READER,
    in_the_wild.READER,
    feature_tables.READER,
    folders.READER,
]


def read_dataset(data: Path, roots: Sequence[Path] = ()) -> list[Sample]:
    """Only the dataset's own lists are read. With `roots`, it and all that it lists must lie under one of them."""
    allowed = tuple(os.path.join(root.resolve(), "") for root in roots)
    outside = (
        f"lies outside the folders that the app may read ({', '.join(allowed)}): add its own to UNSEAM_DATA_ROOTS."
    )
    if roots and not os.path.join(data := data.resolve(), "").startswith(allowed):
        raise DataError(f"{data} {outside}")
    if not data.exists():
        raise DataError(f"{data} does not exist.")
    try:
        samples = _read(data)
    except OSError as error:
        raise DataError(f"{error.filename or data} could not be read: {error.strerror or error}.") from error
    if roots and (
        stray := next((s for s in samples if not (s.is_features or os.path.normpath(s.path).startswith(allowed))), None)
    ):
        raise DataError(f"{data} lists {stray.path}, which {outside}")
    return samples


def _read(data: Path) -> list[Sample]:
    reader = next((reader for reader in READERS if reader.recognises(data)), None)
    if reader is None:
        raise DataError(f"{data} is in none of the known layouts: {', '.join(reader.name for reader in READERS)}.")
    try:
        samples = list(reader.read(data.absolute()))
    except UnicodeDecodeError as error:
        raise DataError(f"A list of files in {data} is not UTF-8: save it as CSV UTF-8.") from error
    except (LookupError, AttributeError, TypeError, ValueError, csv.Error) as error:
        raise DataError(f"{data} looks like {reader.name}, but its metadata is damaged ({error!r}).") from error
    if not samples:
        raise DataError(f"{data} looks like {reader.name}, but it holds no labelled files.")
    return samples
