"""The settled reviews in the case store."""

from collections.abc import Iterator
from pathlib import Path

from detector.storage import home
from trainer.data.readers.reader import Reader
from trainer.data.sample import Collection, Role, Sample

DATASET = "reviews"
LABELS = {"genuine": False, "manipulated": True}
# By the file's hash, so that one held out today is held out of every later run.
SPLITS: tuple[Role, ...] = ("train", "train", "train", "validation", "test", "test")


def reviews_path() -> Path:
    return home() / "cases"


def read(_: Path) -> Iterator[Sample]:
    from detector.cases.reviews import all_reviews
    from detector.cases.store import media_path

    for entry, review in all_reviews(settled_only=True):
        picture, sound = LABELS.get(review.picture or ""), LABELS.get(review.sound or "")
        if picture is None and sound is None:
            continue
        is_edited = picture and review.manipulation != "wholly generated"
        collection: Collection = ("faces" if is_edited else "images") if entry.kind == "image" else entry.kind
        yield Sample(
            path=media_path(entry.sha256),
            collection=collection,
            fake=review.finds_manipulation,
            picture_fake=picture,
            sound_fake=sound,
            dataset=DATASET,
            group=entry.sha256,
            method=review.manipulation,
            periods=tuple(review.ranges_s),
            split=SPLITS[int(entry.sha256, 16) % len(SPLITS)],
        )


READER = Reader("settled reviews", lambda root: root.resolve() == reviews_path().resolve(), read)
