"""Training pairs for the face encoder: a genuine crop, and a fake that is as like it as possible."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from detector.arrays import Floats, Pixels
from detector.faces.mesh import enclosing_square
from detector.models.inputs import Inputs
from trainer.augment import forgeries
from trainer.augment.pictures import degrade
from trainer.data.drawing import balanced_shares
from trainer.data.faces import FaceClip, Region
from trainer.data.sample import DataError

# By collection. The fakes of `images` are wholly generated faces, as in generated video.
GENUINE_SHARES = {"video": 0.5, "faces": 0.35, "images": 0.15}
FAKE_SHARES = {"video": 0.56, "faces": 0.27, "images": 0.17}
FORGERY_SHARES = {"blended": 0.41, "reanimated": 0.24, "enhanced": 0.19, "swapped": 0.16}
OTHER_MOMENT_SHARE = 0.3
STRANGERS = 6


class Example(NamedTuple):
    crop: Pixels
    mask: Floats  # (size, size): where it was forged, or NaN when that is unknown.


class FacePairs:
    def __init__(self, clips: Sequence[FaceClip], inputs: Inputs, self_blend_share: float) -> None:
        self._inputs = inputs
        self._genuine = [clip for clip in clips if not clip.sample.picture_fake]
        self._fakes = [clip for clip in clips if clip.sample.picture_fake]
        if not self._genuine:
            raise DataError("The training data holds no genuine face.")
        self._self_blend_share = self_blend_share if self._fakes else 1.0
        self._genuine_shares, self._fake_shares = (
            _shares(self._genuine, GENUINE_SHARES),
            _shares(self._fakes, FAKE_SHARES),
        )
        self._genuine_by_group, self._genuine_by_source = defaultdict(list), defaultdict(list)
        for clip in self._genuine:
            self._genuine_by_group[clip.sample.group].append(clip)
            self._genuine_by_source[clip.sample.collection, clip.sample.source].append(clip)

    def draw(self, rng: Generator) -> tuple[Example, Example]:
        """(genuine, fake), degraded and cropped alike."""
        blend = rng.random() < self._self_blend_share
        genuine, fake, mask = self._made(rng) if blend else self._from_dataset(rng)
        seed = int(rng.integers(2**63))
        untouched = np.zeros(genuine.pixels.shape[:2], np.float32)
        return self._finish(genuine, untouched, seed), self._finish(fake, mask, seed)

    def _made(self, rng: Generator) -> tuple[Region, Region, Floats | None]:
        clip = self._genuine[rng.choice(len(self._genuine), p=self._genuine_shares)]
        index, way = int(rng.integers(clip.length)), rng.choice(list(FORGERY_SHARES), p=list(FORGERY_SHARES.values()))
        face, other_moment = clip.region(index), clip.region(index - 1 if index else 1) if clip.length > 1 else None
        if way == "blended":
            made = forgeries.blended(face, other_moment if rng.random() < OTHER_MOMENT_SHARE else None, rng)
        elif way == "reanimated":
            made = forgeries.reanimated(face, other_moment, rng)
        else:
            forge = forgeries.enhanced if way == "enhanced" else forgeries.swapped
            made = forge(face, self._strangers(clip, rng), rng)
        return Region(made.genuine, face.landmarks), Region(made.forged, face.landmarks), made.mask

    def _strangers(self, clip: FaceClip, rng: Generator) -> list[Region]:
        """From the same source, or the camera alone would give them away."""
        alike = self._genuine_by_source[clip.sample.collection, clip.sample.source]
        others = [other for other in alike if other.sample.group != clip.sample.group] or alike
        drawn = (others[index] for index in rng.integers(len(others), size=STRANGERS))
        return [other.region(int(rng.integers(other.length))) for other in drawn]

    def _from_dataset(self, rng: Generator) -> tuple[Region, Region, Floats | None]:
        fake = self._fakes[rng.choice(len(self._fakes), p=self._fake_shares)]
        sample = fake.sample
        alike = self._genuine_by_group[sample.group] or self._genuine_by_source[sample.collection, sample.source]
        partners = alike or [c for c in self._genuine if c.sample.collection == sample.collection] or self._genuine
        genuine, moment = partners[rng.integers(len(partners))], rng.random()
        return genuine.region(int(moment * genuine.length)), fake.region(int(moment * fake.length)), None

    def _finish(self, region: Region, mask: Floats | None, seed: int) -> Example:
        rng = np.random.default_rng(seed)
        square = enclosing_square(region.landmarks)
        dx, dy, turn, zoom, flip = rng.uniform(-1, 1, 5)
        square = square._replace(
            x=square.x + 0.04 * dx * square.side, y=square.y + 0.04 * dy * square.side, angle=square.angle + 0.1 * turn
        ).scaled(1 + 0.09 * zoom)
        crop = self._inputs.crop_face(degrade(region.pixels, rng), square)
        mask = np.full(crop.shape[:2], np.nan, np.float32) if mask is None else self._inputs.crop_face(mask, square)
        return Example(crop[:, ::-1], mask[:, ::-1]) if flip > 0 else Example(crop, mask)


def _shares(clips: Sequence[FaceClip], by_collection: Mapping[str, float]) -> Floats:
    shares = np.zeros(len(clips))
    for collection, share in by_collection.items():
        if members := [i for i, clip in enumerate(clips) if clip.sample.collection == collection]:
            shares[members] = share * balanced_shares([clips[i].sample for i in members])
    return shares / shares.sum()
