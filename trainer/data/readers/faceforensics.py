"""FaceForensics++, with Google's DeepFakeDetection set if it is there. Neither has sound."""

import json
from collections.abc import Iterator
from pathlib import Path

from trainer.data.readers.reader import SPLITS, Reader
from trainer.data.sample import Role, Sample

QUALITIES = ("c23", "raw", "c40")  # Only the first that is there is read: the others hold the same clips.
ACTOR_SETS = ("actors", "DeepFakeDetection")


def read(root: Path) -> Iterator[Sample]:
    quality = next((name for name in QUALITIES if any(root.glob(f"*_sequences/*/{name}/videos"))), QUALITIES[0])
    clips = [
        (path, path.parts[-5] == "manipulated_sequences", path.parts[-4])
        for path in sorted(root.glob(f"*_sequences/*/{quality}/videos/[!.]*.mp4"))
    ]
    official = _official_pairs(root)
    # A pair's two genuine clips and their fakes in both directions form one group.
    pairs = [
        *official,
        *(tuple(path.stem.split("_")) for path, fake, folder in clips if fake and folder not in ACTOR_SETS),
    ]
    groups = {number: "_".join(sorted(pair)) for pair in pairs for number in pair}
    splits = {number: split for pair, split in official.items() for number in pair}
    for path, fake, folder in clips:
        target, method = path.stem.split("_")[0], folder if fake else ""
        if folder in ACTOR_SETS:
            yield Sample(path, "video", fake, fake, None, "dfd", f"dfd:{target}", method=method)
        else:
            group = f"ffpp:{groups.get(target, target)}"
            yield Sample(path, "video", fake, fake, None, "ffpp", group, method=method, split=splits.get(target))


def _official_pairs(root: Path) -> dict[tuple[str, ...], Role]:
    files = (folder / f"{name}.json" for folder in (root, root / "splits") for name in ("train", "val", "test"))
    return {
        tuple(pair): SPLITS[file.stem] for file in filter(Path.is_file, files) for pair in json.loads(file.read_bytes())
    }


READER = Reader("FaceForensics++", lambda root: any(root.glob("*_sequences/")), read)
