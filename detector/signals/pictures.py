"""The pictures in a still or a video, and the squares of each that are read."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from detector.analysis import Box
from detector.arrays import Pixels
from detector.media.layout import cut, find_pictures, one_tone_share

MIN_SIDE_PX = 128
MAX_ONE_TONE_SHARE = 0.8
MAX_PICTURES = 12
MAX_SQUARES = 8  # Of one picture.
MAX_ASPECT_FOR_ONE = 1.55  # Up to 3:2, the strips beside the central square are too narrow to hold a subject.
TOO_SMALL = f"picture smaller than {MIN_SIDE_PX} pixels"
FLAT = "mostly one flat tone, like a document or a graphic"
FRAME_PX = 480  # The shorter side at which a video's frames are kept.
KEPT_FRAMES = 16
MIN_SHOTS, SECONDS_A_SHOT = 3, 4


class Shot(NamedTuple):
    time_s: float
    square: Box
    pixels: Pixels


@dataclass(frozen=True)
class Picture:
    box: Box
    shots: list[Shot]
    reason: str | None = None  # Why there are none.
    is_partly_read: bool = False


def pictures_in_still(pixels: Pixels) -> list[Picture]:
    def shots(box: Box) -> list[Shot]:
        return [Shot(0.0, square, cut(pixels, square)) for square in _squares(box, min(_needed(box), MAX_SQUARES))]

    return [_picture(box, shots(box), number) for number, box in enumerate(find_pictures(pixels))]


class FrameSample:
    """A few frames from all through a video, whose length need not be known. Feed it frames in time order."""

    def __init__(self) -> None:
        self._kept, self._every_s, self._size = list[tuple[float, Pixels]](), 0.5, (0, 0)

    def add(self, time_s: float, pixels: Pixels) -> None:
        if self._kept and time_s < self._kept[-1][0] + self._every_s:
            return
        self._size = width, height = self._size if self._kept else (pixels.shape[1], pixels.shape[0])
        scale = min(1.0, FRAME_PX / min(width, height))
        size = round(width * scale), round(height * scale)
        self._kept.append((time_s, cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)))
        if len(self._kept) > KEPT_FRAMES:
            self._kept = self._kept[::2]
            self._every_s = max(2 * self._every_s, 0.9 * (self._kept[-1][0] - self._kept[0][0]) / (len(self._kept) - 1))

    def pictures(self) -> list[Picture]:
        """Each frame gives one square of a picture, and the squares take turns to cover it."""
        frames = [pixels for _, pixels in self._kept]
        scale = self._size[0] / frames[0].shape[1]
        count = int(np.clip((self._kept[-1][0] - self._kept[0][0]) / SECONDS_A_SHOT, MIN_SHOTS, MAX_SQUARES))

        def in_frame(box: Box) -> Box:
            return Box(*(round(length * scale) for length in box))

        def shots(box: Box) -> list[Shot]:
            across = 1 if _needed(box) == 1 else int(np.clip(_needed(box) | 1, MIN_SHOTS, MAX_SQUARES))
            squares, total = _squares(box, across), max(across, min(count, len(frames)))
            chosen = ((*self._kept[int((n + 0.5) * len(frames) / total)], squares[n % across]) for n in range(total))
            return [Shot(time_s, in_frame(square), cut(pixels, square)) for time_s, pixels, square in chosen]

        # In the mean of the frames, borders and seams stay sharp and whatever moves does not.
        boxes = find_pictures(np.array(np.mean(frames[:: max(1, len(frames) // 4)], 0, np.float32), np.uint8))
        return [_picture(in_frame(box), shots(box), number) for number, box in enumerate(boxes)]


def _picture(box: Box, shots: list[Shot], number: int) -> Picture:
    if number >= MAX_PICTURES:
        return Picture(box, [], f"more than {MAX_PICTURES} pictures")
    if min(box.width, box.height) < MIN_SIDE_PX:
        return Picture(box, [], TOO_SMALL)
    shots = [shot for shot in shots if one_tone_share(shot.pixels) <= MAX_ONE_TONE_SHARE]
    return Picture(box, shots, None if shots else FLAT, _needed(box) > MAX_SQUARES)


def _needed(box: Box) -> int:
    aspect = max(box.width, box.height) / min(box.width, box.height)
    return 1 if aspect <= MAX_ASPECT_FOR_ONE else math.ceil(aspect - 0.1)


def _squares(box: Box, count: int) -> list[Box]:
    """Evenly from one end to the other."""
    side = min(box.width, box.height)
    slack = max(box.width, box.height) - side
    offsets = [slack // 2] if count == 1 else [round(number * slack / (count - 1)) for number in range(count)]
    is_wide = box.width > box.height
    return [Box(box.left + offset * is_wide, box.top + offset * (not is_wide), side, side) for offset in offsets]
