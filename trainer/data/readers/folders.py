"""Plain `real` and `fake` folders, directly or under `train`, `val` and `test`."""

from collections.abc import Iterator
from pathlib import Path

from detector.media.suffixes import KINDS_BY_SUFFIX, visible_files
from trainer.data.readers.reader import SPLITS, Reader, collection_of
from trainer.data.sample import Role, Sample

LABELS = {"real": False, "fake": True}


def _class_folders(root: Path) -> list[tuple[Path, Role | None]]:
    parents = [
        (root, None),
        *((path, SPLITS[path.name.lower()]) for path in root.glob("*/") if path.name.lower() in SPLITS),
    ]
    found = ((path, split) for parent, split in parents for path in parent.glob("*/") if path.name.lower() in LABELS)
    return sorted(found, key=lambda pair: pair[0])


def read(root: Path) -> Iterator[Sample]:
    for folder, split in _class_folders(root):
        fake = LABELS[folder.name.lower()]
        for path in visible_files(folder):
            if path.suffix.lower() in (*KINDS_BY_SUFFIX, "") and (collection := collection_of(path, root)):
                is_audio = collection == "audio"
                yield Sample(
                    path=path,
                    collection=collection,
                    fake=fake,
                    picture_fake=None if is_audio else fake,
                    sound_fake=fake if is_audio else None,
                    dataset=root.name,
                    # A fake named as a genuine file was probably made from it.
                    group=f"{root.name}:{split or ''}:{path.relative_to(folder).with_suffix('').as_posix()}",
                    split=split,
                )


READER = Reader("real and fake folders", lambda root: bool(_class_folders(root)), read)
