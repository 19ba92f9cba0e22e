"""Forge a face from itself, so that the forgery is the only difference from the genuine picture.

After Shiohara and Yamasaki's self-blended images, with mouth-only masks added for lip-sync.
"""

import cv2
import numpy as np
from numpy.random import Generator

from detector.arrays import Floats, Pixels
from detector.faces.mesh import BETWEEN_BROWS, MOUTH, NOSE_TIP, enclosing_square
from trainer.augment.pictures import INTERPOLATIONS, sharpen, shift_colour, shrink
from trainer.data.faces import Region

MASK_SHARES = {"whole": 0.17, "below brows": 0.38, "lower face": 0.25, "mouth": 0.12, "lower box": 0.08}


def self_blend(
    region: Region, rng: Generator, donor: Region | None = None, mask: Floats | None = None
) -> tuple[Pixels, Floats]:
    """The forged picture and its (height, width) mask in 0..1, which is drawn at random unless given.

    `donor`, another moment of the same face, supplies the pasted pixels: a new expression, as in re-enactment.
    """
    side = enclosing_square(region.landmarks).side
    size = region.pixels.shape[1::-1]
    source = donor or region
    placement = cv2.estimateAffine2D(source.landmarks, region.landmarks)[0] if donor else np.eye(2, 3)
    nudge: Floats = cv2.getRotationMatrix2D(
        region.landmarks.mean(0).tolist(), rng.uniform(-1, 1), rng.uniform(0.96, 1.04)
    )
    nudge[:, 2] += rng.uniform(-0.018, 0.018, 2) * side
    matrix = nudge @ np.vstack([placement, [0, 0, 1]])
    pasted = cv2.warpAffine(_regenerate(source.pixels, side, rng), matrix, size, borderMode=cv2.BORDER_REFLECT)
    mask = _mask(region, side, rng) if mask is None else mask
    opacity = mask * (1.0 if rng.random() < 0.6 else rng.uniform(0.6, 1.0))
    return cv2.blendLinear(pasted, region.pixels, opacity, 1 - opacity), mask


def _regenerate(pixels: Pixels, side: float, rng: Generator) -> Pixels:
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


def _mask(region: Region, side: float, rng: Generator) -> Floats:
    points = region.landmarks
    angle = enclosing_square(points).angle
    downward = points @ np.array([-np.sin(angle), np.cos(angle)])
    shape = rng.choice(list(MASK_SHARES), p=list(MASK_SHARES.values()))
    if shape == "mouth":
        lips = points[list(MOUTH)]
        spokes = np.linspace(0, 2 * np.pi, 12, endpoint=False)
        points = (lips[:, None] + rng.uniform(0.07, 0.15) * side * np.c_[np.cos(spokes), np.sin(spokes)]).reshape(-1, 2)
    elif shape != "whole":
        top = downward[BETWEEN_BROWS if shape == "below brows" else NOSE_TIP] - rng.uniform(0, 0.1) * side
        points = points[downward >= top]
    points = points.mean(0) + (points - points.mean(0)) * rng.uniform(0.82, 1.06, 2)
    if shape == "lower box":
        points = cv2.boxPoints(cv2.minAreaRect(points.astype(np.float32)))
    mask = np.zeros(region.pixels.shape[:2], np.float32)
    cv2.fillConvexPoly(mask, cv2.convexHull(points.astype(np.int32)), (1.0,))
    return cv2.GaussianBlur(mask, (0, 0), rng.uniform(0.008, 0.045) * side)
