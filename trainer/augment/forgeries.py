"""Ways to forge a genuine face. Each gives the genuine picture too, so that the forgery is their only difference."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from detector.arrays import Floats, Pixels
from trainer.augment.face_masks import area_mask, features_mask
from trainer.augment.pictures import INTERPOLATIONS, add_noise, sharpen, shift_colour, shrink, through_codec
from trainer.augment.self_blend import nudge, regenerate, self_blend
from trainer.data.faces import Region

MIN_BLEND_CHANGE = 3.0  # Grey levels. A forgery that changes less is lost in compression, and teaches only noise.
BLEND_ATTEMPTS = 3


class Forgery(NamedTuple):
    genuine: Pixels
    forged: Pixels
    mask: Floats


def blended(face: Region, other_moment: Region | None, rng: Generator) -> Forgery:
    for _ in range(BLEND_ATTEMPTS):
        forged, mask = self_blend(face, rng, other_moment)
        if np.vdot(cv2.absdiff(forged, face.pixels).mean(-1), mask) > MIN_BLEND_CHANGE * mask.sum():
            break
    return Forgery(face.pixels, forged, mask)


def reanimated(face: Region, other_moment: Region | None, rng: Generator) -> Forgery:
    """Warped as by a motion field, then ghosted, smoothed or given a made-up texture."""
    (height, width), knots, effect = face.pixels.shape[:2], int(rng.integers(8, 24)), rng.random()
    flow = _resized(rng.standard_normal((knots, knots, 2)), face) * face.side * rng.uniform(0.02, 0.09) / knots
    places = np.stack(np.meshgrid(np.arange(width), np.arange(height)), -1) + flow
    pixels = cv2.remap(face.pixels, places.astype(np.float32), None, cv2.INTER_CUBIC, None, cv2.BORDER_REFLECT)
    if effect < 0.4 and other_moment:
        ghost, share = _placed(other_moment.pixels, _fit(other_moment, face)[1], face), rng.uniform(0.3, 0.5)
        pixels = cv2.addWeighted(pixels, 1 - share, ghost, share, 0)
    elif effect < 0.7:
        smooth = cv2.bilateralFilter(pixels, 7, rng.uniform(15, 40), 3)
        pixels = sharpen(cv2.medianBlur(smooth, 3 if face.side < 200 else 5), rng)
    else:
        pixels = sharpen(_resized(shrink(pixels, min(0.7, rng.uniform(48, 110) / face.side), rng), face), rng)
        grain = cv2.GaussianBlur(rng.standard_normal((height, width, 1)), (0, 0), rng.uniform(0.5, 1.2))
        pixels = np.clip(pixels + grain.reshape(height, width, 1) * rng.uniform(0, 6), 0, 255).astype(np.uint8)
    return _pasted(pixels, face.pixels, area_mask(face, rng))


def swapped(face: Region, strangers: Sequence[Region], rng: Generator, regenerated_share: float = 0.4) -> Forgery:
    """With the stranger whose pose is nearest, lit like the face."""
    donor = min(strangers, key=lambda stranger: _fit(stranger, face)[0])
    pixels = regenerate(donor.pixels, donor.side, rng) if rng.random() < regenerated_share else donor.pixels
    pixels, reach = _placed(pixels, _fit(donor, face)[1], face), (int(face.side * rng.uniform(0.15, 0.5)) | 1,) * 2
    wanted, found = (cv2.blur(cv2.blur(p.astype(np.float32), reach), reach) + 8 for p in (face.pixels, pixels))
    relit = np.clip(pixels * (wanted / found) ** rng.uniform(0.8, 1), 0, 255).astype(np.uint8)
    return _pasted(relit, face.pixels, (features_mask if rng.random() < 0.5 else area_mask)(face, rng))


def enhanced(face: Region, strangers: Sequence[Region], rng: Generator) -> Forgery:
    """Crisper than its surroundings. Without these, any soft face would come to look forged."""
    if rng.random() < 0.5:
        _, pixels, mask = swapped(face, strangers, rng, regenerated_share=0)
    else:
        pixels = _placed(shift_colour(face.pixels, rng, rng.uniform(0.3, 1.3)), nudge(face, rng), face)
        mask = area_mask(face, rng)
    return _pasted(sharpen(pixels, rng) if rng.random() < 0.5 else pixels, _worn(face, rng), mask)


def _worn(face: Region, rng: Generator) -> Pixels:
    pixels, effect = face.pixels, rng.random()
    if effect < 0.75:
        small = shrink(pixels, min(rng.uniform(55, 150) / face.side, rng.uniform(0.45, 0.75)), rng)
        pixels = _resized(small, face, int(rng.choice(INTERPOLATIONS)))
    if effect > 0.55:
        pixels = add_noise(pixels, rng) if rng.random() < 0.5 else pixels
        pixels = through_codec(pixels, ".jpg", int(rng.integers(15, 60)))
    return pixels


def _fit(donor: Region, face: Region) -> tuple[float, Floats]:
    """The error of the best affine map between their landmarks, and that map."""
    points = np.column_stack([donor.landmarks, np.ones(len(donor.landmarks))])
    matrix = np.linalg.lstsq(points, face.landmarks)[0]
    return float(np.abs(points @ matrix - face.landmarks).mean()), matrix.T


def _resized(values: Floats, face: Region, interpolation: int = cv2.INTER_CUBIC) -> Floats:
    return cv2.resize(values, face.pixels.shape[1::-1], interpolation=interpolation)


def _placed(pixels: Pixels, matrix: Floats, face: Region) -> Pixels:
    return cv2.warpAffine(pixels, matrix, face.pixels.shape[1::-1], None, cv2.INTER_CUBIC, cv2.BORDER_REFLECT)


def _pasted(forged: Pixels, genuine: Pixels, mask: Floats) -> Forgery:
    return Forgery(genuine, cv2.blendLinear(forged, genuine, mask, 1 - mask), mask)
