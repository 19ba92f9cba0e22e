"""Where a forged face is pasted: (height, width) masks in 0..1, drawn at random."""

import cv2
import numpy as np
from numpy.random import Generator

from detector.arrays import Floats
from detector.faces.mesh import BETWEEN_BROWS, MOUTH, NOSE_TIP, enclosing_square
from trainer.data.faces import Region

AREA_SHARES = {"whole": 0.17, "below brows": 0.38, "lower face": 0.25, "mouth": 0.12, "lower box": 0.08}
# Landmarks of each eye with its brow, the nose and the mouth.
FEATURES = ((33, 133, 159, 145, 70, 105, 107), (362, 263, 386, 374, 300, 334, 336), (168, 98, 327, 2, 1), MOUTH)


def area_mask(region: Region, rng: Generator) -> Floats:
    """What a face swap or a lip-sync replaces."""
    points, (_, _, side, angle) = region.landmarks, enclosing_square(region.landmarks)
    downward = points @ np.array([-np.sin(angle), np.cos(angle)])
    shape = rng.choice(list(AREA_SHARES), p=list(AREA_SHARES.values()))
    if shape == "mouth":
        points = _widened(points[list(MOUTH)], rng.uniform(0.07, 0.15) * side)
    elif shape != "whole":
        top = downward[BETWEEN_BROWS if shape == "below brows" else NOSE_TIP] - rng.uniform(0, 0.1) * side
        points = points[downward >= top]
    points = points.mean(0) + (points - points.mean(0)) * rng.uniform(0.82, 1.06, 2)
    if shape == "lower box":
        points = cv2.boxPoints(cv2.minAreaRect(points.astype(np.float32)))
    return _filled(region, [points], rng.uniform(0.008, 0.045) * side)


def features_mask(region: Region, rng: Generator) -> Floats:
    """What a retoucher replaces: one to three features."""
    chosen = rng.choice(len(FEATURES), rng.integers(1, 4), replace=False)
    shapes = [_widened(region.landmarks[list(FEATURES[n])], rng.uniform(0.03, 0.08) * region.side) for n in chosen]
    return _filled(region, shapes, rng.uniform(0.01, 0.03) * region.side)


def _widened(points: Floats, reach: float) -> Floats:
    spokes = np.linspace(0, 2 * np.pi, 12, endpoint=False)
    return (points[:, None] + reach * np.c_[np.cos(spokes), np.sin(spokes)]).reshape(-1, 2)


def _filled(region: Region, shapes: list[Floats], feather: float) -> Floats:
    mask = np.zeros(region.pixels.shape[:2], np.float32)
    for points in shapes:
        cv2.fillConvexPoly(mask, cv2.convexHull(points.astype(np.int32)), (1.0,))
    return cv2.GaussianBlur(mask, (0, 0), feather)
