"""What people do to a picture before it arrives: filters, captions, stickers and compression. Both classes get it."""

import string

import cv2
import numpy as np
from numpy.random import Generator

from detector.arrays import Pixels
from trainer.augment.pictures import add_noise, degrade, sharpen, through_codec, through_h264

SEPIA = np.array([1.07, 0.93, 0.72])


def reposted(pixels: Pixels, rng: Generator, sides_px: tuple[int, int], *, may_turn: bool = False) -> Pixels:
    """A square picture, at a side between `sides_px` and no larger than it was."""
    side = min(len(pixels), round(np.exp(rng.uniform(*np.log(sides_px)))))
    pixels = cv2.resize(pixels, (side, side), interpolation=cv2.INTER_AREA)
    pixels = cv2.flip(pixels, 1) if rng.random() < 0.5 else pixels
    for effect, share in ((beautified, 0.15), (in_grey, 0.14), (captioned, 0.12), (with_sticker, 0.08)):
        pixels = effect(pixels, rng) if rng.random() < share else pixels
    if may_turn and rng.random() < 0.06:
        pixels = np.ascontiguousarray(np.rot90(pixels, int(rng.integers(1, 4))))
    if (codec := rng.random()) < 0.3:
        return degrade(pixels, rng)
    if codec < 0.7:
        return through_codec(pixels, ".jpg", int(rng.integers(50, 86)))
    return through_h264(pixels, int(rng.integers(26, 38)))


def beautified(pixels: Pixels, rng: Generator) -> Pixels:
    smooth = cv2.bilateralFilter(pixels, 9, rng.uniform(15, 45), rng.uniform(2, 5))
    saturation = rng.uniform(1, 1.3)
    mixing = np.column_stack([saturation * np.eye(3) + (1 - saturation) / 3, np.full(3, rng.uniform(0, 14))])
    return sharpen(cv2.transform(smooth, mixing), rng)


def in_grey(pixels: Pixels, rng: Generator) -> Pixels:
    """Or in sepia, with grain, as an old print."""
    is_old = rng.random() < 0.35
    grey = cv2.transform(pixels, np.outer(SEPIA if is_old else np.ones(3), [0.299, 0.587, 0.114]))
    return add_noise(cv2.GaussianBlur(grey, (0, 0), 0.6), rng) if is_old else grey


def captioned(pixels: Pixels, rng: Generator) -> Pixels:
    pixels, side = pixels.copy(), len(pixels)
    scale, ink = side * rng.uniform(0.002, 0.0035), (255, 255, int(rng.choice([0, 255, 255])))
    for height in rng.choice([0.12, 0.65, 0.85, 0.96], int(rng.integers(1, 3)), replace=False):
        words = "".join(rng.choice([*string.ascii_uppercase, *" " * 6], int(rng.integers(8, 17))))
        corner = round(side * rng.uniform(0.02, 0.15)), round(side * height)
        for colour, thickness in (((0, 0, 0), 5 * scale), (ink, 2 * scale)):
            cv2.putText(pixels, words, corner, cv2.FONT_HERSHEY_DUPLEX, scale, colour, max(1, round(thickness)))
    return pixels


def with_sticker(pixels: Pixels, rng: Generator) -> Pixels:
    pixels, radius = pixels.copy(), max(2, round(len(pixels) * rng.uniform(0.06, 0.15)))
    x, y = (len(pixels) * rng.uniform(0.2, 0.8, 2)).astype(int).tolist()
    cv2.circle(pixels, (x, y), radius, (255, 205, 0) if rng.random() < 0.5 else rng.integers(256, size=3).tolist(), -1)
    for across in (-radius // 3, radius // 3):
        cv2.circle(pixels, (x + across, y - radius // 4), radius // 7, (0, 0, 0), -1)
    return cv2.ellipse(pixels, (x, y + radius // 5), (radius // 2, radius // 3), 0, 0, 180, (0, 0, 0), -1)
