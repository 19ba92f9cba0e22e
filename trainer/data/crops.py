"""A few crops of each file's picture and main face, cut by the verdict's own code: clean, and as if reposted."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import cv2
import numpy as np
from numpy.random import Generator

from detector.arrays import Pixels
from detector.media.probe import probe
from detector.models.inputs import Inputs
from detector.signals.decoding import Wanted, read_contents
from detector.signals.people import Person
from detector.signals.pictures import Picture
from detector.storage import sha256_of
from trainer.augment.reposting import reposted
from trainer.data.faces import main_face
from trainer.data.preparing import prepare
from trainer.data.sample import Sample

Part = Literal["picture", "face"]

CLEAN_CROPS = 2
FACE_RATE_HZ = 1.0
PICTURE_SIDES_PX, FACE_SIDES_PX = (180, 720), (72, 220)


@dataclass(frozen=True)
class Cropped:
    sample: Sample
    file: Path

    def crops(self, part: Part) -> list[list[Pixels]]:
        """The clean ones, then the reposted one. Empty if the file has no such part."""
        with np.load(self.file) as stored:
            return [list(stored[name]) for name in (part, f"reposted {part}") if name in stored]


def load_crops(samples: Sequence[Sample], inputs: Inputs) -> list[Cropped]:
    visible = [sample for sample in samples if sample.picture_fake is not None]
    sparse = inputs.model_copy(update={"face_rate_hz": FACE_RATE_HZ, "face_stride": 1})
    name = f"crops-{inputs.picture_px}-{inputs.face_px}-{inputs.face_margin}"
    return [Cropped(*pair) for pair in prepare(visible, name, functools.partial(_write, sparse), "Cutting crops")]


def _write(inputs: Inputs, sample: Sample, file: Path) -> None:
    contents = read_contents(probe(sample.path), Wanted((inputs,), pictures=True))
    rng, arrays = np.random.default_rng(int(sha256_of(sample.path), 16)), {}
    if squares := _squares(contents.pictures):
        arrays["picture"] = [inputs.crop_picture(square) for square in squares[:CLEAN_CROPS]]
        arrays["reposted picture"] = [inputs.crop_picture(reposted(squares[-1], rng, PICTURE_SIDES_PX, may_turn=True))]
    if faces := _faces(contents.people[inputs], sample, rng):
        again = reposted(faces[-1], rng, FACE_SIDES_PX)
        arrays["face"], arrays["reposted face"] = faces[:CLEAN_CROPS], [cv2.resize(again, faces[-1].shape[:2])]
    with file.open("wb") as opened:
        np.savez(opened, allow_pickle=False, **{name: np.stack(crops) for name, crops in arrays.items()})


def _squares(pictures: list[Picture]) -> list[Pixels]:
    """Of the largest picture."""
    return [shot.pixels for shot in pictures[0].shots] if pictures else []


def _faces(people: list[Person], sample: Sample, rng: Generator) -> list[Pixels]:
    """In a random order. None where any of several faces could be the fake one."""
    main, is_ambiguous = main_face(
        {n: sum(p.side**2 for p in own.scored) for n, own in enumerate(people) if own.scored}
    )
    if main is None or (is_ambiguous and sample.picture_fake):
        return []
    periods, person = sample.forged_periods(sample.picture_fake), people[main]
    labelled = [n for n, p in enumerate(person.scored) if not periods or any(a <= p.time_s < b for a, b in periods)]
    return [person.crops[index] for index in rng.permutation(labelled)[: CLEAN_CROPS + 1]]
