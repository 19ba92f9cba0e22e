"""Find roughly where faces are, with MediaPipe's full-range BlazeFace."""

import functools
import math
from collections.abc import Iterator

import cv2
import numpy as np

from detector.arrays import Pixels
from detector.downloads import face_model
from detector.faces.square import Square, angle_between
from detector.runtime import SmallNetwork

INPUT_SIZE = 192
GRID = 48
MIN_LOGIT = 0.0
SAME_FACE_OVERLAP = 0.5
TILE_PX = 640  # The network misses faces under about a twelfth of its view.
MAX_TILES_ACROSS = 4
TIGHT_CROP_PADDING = 1.6  # It also misses faces that fill its view.
TURNED_PADDING = 1.2

_ANCHORS = (np.stack(np.meshgrid(np.arange(GRID), np.arange(GRID)), -1).reshape(-1, 2) + 0.5) * INPUT_SIZE / GRID - 0.5


@functools.cache
def _network() -> SmallNetwork:
    return SmallNetwork(face_model("face_detection_full_range_sparse.tflite"))


def detect_faces(pixels: Pixels, *, thorough: bool, turned: bool = False) -> list[Square]:
    """Candidates, the most confident first.

    `thorough` also looks for very small and very large faces, and `turned` only for those that don't stand upright.
    """
    height, width = pixels.shape[:2]
    shrink = max(1, max(width, height) // (2 * MAX_TILES_ACROSS * INPUT_SIZE))
    if shrink > 1 and min(width, height) >= shrink:  # Once here, instead of once per tile.
        pixels = cv2.resize(pixels, None, fx=1 / shrink, fy=1 / shrink, interpolation=cv2.INTER_AREA)
    else:
        shrink = 1
    found = []
    for view in _turned_views(width, height) if turned else _views(width, height, thorough):
        found += _detect_in(view.in_resized(1 / shrink).crop(pixels, INPUT_SIZE), view)
    kept: list[Square] = []
    for _, square in sorted(found, reverse=True):
        if all(square.overlap(other) < SAME_FACE_OVERLAP for other in kept):
            kept.append(square)
    return kept


def _views(width: int, height: int, thorough: bool) -> Iterator[Square]:
    whole = Square((width - 1) / 2, (height - 1) / 2, max(width, height))
    yield whole
    if not thorough:
        return
    yield whole.scaled(TIGHT_CROP_PADDING)
    if whole.side > 1.25 * TILE_PX:
        side = max(TILE_PX, whole.side / (0.75 * MAX_TILES_ACROSS + 0.25))
        xs, ys = (_tile_centres(length, side) for length in (width, height))
        yield from (Square(x, y, side) for y in ys for x in xs)


def _turned_views(width: int, height: int) -> Iterator[Square]:
    side = TURNED_PADDING * max(width, height)
    return (Square((width - 1) / 2, (height - 1) / 2, side, quarters * math.pi / 2) for quarters in (1, 2, 3))


def _tile_centres(length: int, side: float) -> list[float]:
    """Tiles overlap by a quarter, so that a face on a seam is whole in one of them."""
    count = math.ceil((length - side) / (0.75 * side) - 1e-6) + 1
    return [length / 2] if count <= 1 else np.linspace(side / 2, length - side / 2, count).tolist()


def _detect_in(crop: Pixels, view: Square) -> list[tuple[float, Square]]:
    boxes, logits = _network()(crop[None].astype(np.float32) / 127.5 - 1)
    found = []
    for index in np.flatnonzero(logits[0, :, 0] > MIN_LOGIT):
        offset, size, right_eye, left_eye = boxes[0, index, :8].reshape(4, 2)
        x, y = view.place(_ANCHORS[index] + offset, INPUT_SIZE).tolist()
        side = float(size.max()) * view.side / INPUT_SIZE
        if side > 0:
            found.append(
                (float(logits[0, index, 0]), Square(x, y, side, view.angle + angle_between(right_eye, left_eye)))
            )
    return found
