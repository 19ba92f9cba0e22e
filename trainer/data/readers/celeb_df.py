"""Celeb-DF, whose list of test videos writes real as 1."""

from collections.abc import Iterator
from pathlib import Path

from trainer.data.readers.reader import Reader, look_up
from trainer.data.sample import DataError, Role, Sample

FOLDERS = {"celeb-real": False, "youtube-real": False, "celeb-synthesis": True}
TEST_LIST = "List_of_testing_videos.txt"


def _folders(root: Path) -> list[Path]:
    return sorted(folder for folder in root.glob("*/") if folder.name.lower() in FOLDERS)


def read(root: Path) -> Iterator[Sample]:
    test = set(_test_videos(root / TEST_LIST)) if (root / TEST_LIST).is_file() else None
    for folder in _folders(root):
        name = folder.name.lower()
        for path in sorted(folder.rglob("[!.]*.mp4")):
            fake, group = FOLDERS[name], f"celeb-df:{path.stem.split('_')[0]}"
            is_test = test is not None and (name, path.name) in test
            split: Role | None = None if test is None else "test" if is_test else "train"
            yield Sample(path, "video", fake, fake, None, "celeb-df", group, split=split)


def _test_videos(file: Path) -> Iterator[tuple[str, str]]:
    for number, line in enumerate(file.read_text(encoding="utf-8-sig").splitlines(), 1):
        if line.strip():
            (digit, name), place = line.split(maxsplit=1), f"{file}, line {number}"
            parts = name.strip().replace("\\", "/").split("/")
            if look_up(digit, {"1": False, "0": True}, f"{place}: label") != look_up(
                parts[0], FOLDERS, f"{place}: folder"
            ):
                raise DataError(f"{place}: the label contradicts the folder. In this list 1 must mean real.")
            yield parts[0].lower(), parts[-1]


READER = Reader("Celeb-DF", lambda root: bool(_folders(root)), read)
