"""Forge a face from itself, so that the forgery is the only difference from the genuine picture.

After Shiohara and Yamasaki's self-blended images, with mouth-only masks added for lip-sync.
"""

import cv2
import numpy as np
from numpy.random import Generator

from detector.arrays import Floats, Pixels
from trainer.augment.face_masks import area_mask
from trainer.augment.pictures import INTERPOLATIONS, sharpen, shift_colour, shrink
from trainer.data.faces import Region


def self_blend(
    region: Region, rng: Generator, donor: Region | None = None, mask: Floats | None = None
) -> tuple[Pixels, Floats]:
    """The forged picture and its (height, width) mask in 0..1, which is drawn at random unless given.

    `donor`, another moment of the same face, supplies the pasted pixels: a new expression, as in re-enactment.
    """
    source = donor or region
    placement = cv2.estimateAffine2D(source.landmarks, region.landmarks)[0] if donor else np.eye(2, 3)
    matrix = nudge(region, rng) @ np.vstack([placement, [0, 0, 1]])
    pasted = regenerate(source.pixels, region.side, rng)
    pasted = cv2.warpAffine(pasted, matrix, region.pixels.shape[1::-1], borderMode=cv2.BORDER_REFLECT)
    mask = area_mask(region, rng) if mask is None else mask
    opacity = mask * (1.0 if rng.random() < 0.6 else rng.uniform(0.6, 1.0))
    return cv2.blendLinear(pasted, region.pixels, opacity, 1 - opacity), mask


def nudge(region: Region, rng: Generator) -> Floats:
    """(2, 3): a slight misplacement of the face."""
    centre = region.landmarks.mean(0).tolist()
    matrix: Floats = cv2.getRotationMatrix2D(centre, rng.uniform(-1, 1), rng.uniform(0.96, 1.04))
    matrix[:, 2] += rng.uniform(-0.018, 0.018, 2) * region.side
    return matrix


def regenerate(pixels: Pixels, side: float, rng: Generator) -> Pixels:
    """Imitate a generator's output: slightly off in colour, and too soft, too smooth or too crisp."""
    size = pixels.shape[1::-1]
    if rng.random() < 0.8:
        pixels = shift_colour(pixels, rng, strength=rng.uniform(0.3, 1.3))
    effect = rng.random()
    if effect < 0.62:
        pixels = shrink(pixels, min(rng.uniform(42, 125) / side, rng.uniform(0.5, 0.7)), rng)
        pixels = cv2.resize(pixels, size, interpolation=int(rng.choice(INTERPOLATIONS)))
        return sharpen(pixels, rng) if rng.random() < 0.25 else pixels
    if effect < 0.75:
        return cv2.bilateralFilter(pixels, 7, rng.uniform(20, 50), rng.uniform(2, 4))
    return sharpen(pixels, rng) if effect < 0.88 else pixels
