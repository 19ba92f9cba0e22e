"""Find the pictures inside a screenshot, a border or a collage, by cutting along blank lines and straight seams."""

import math
from collections.abc import Iterator

import cv2
import numpy as np

from detector.analysis import Box
from detector.arrays import Floats, Pixels

SEARCH_PX = 640  # The longer side at which the search runs.
MIN_PICTURE_PX = 96  # Anything smaller is an icon or an avatar.
MIN_SIDE_SHARE = 0.08  # Of the frame's longer side.
BLANK_LEVELS, BLANK_SHARE = 7, 0.985  # A blank line stays this near to one colour, along this much of it.
STEP_LEVELS = 8
MIN_SEAM_SHARE = 0.7  # Of its length, along which a seam must be a step.
MIN_ASPECT = 0.3  # A straight edge that cuts off anything narrower is a door frame or a horizon.
MIN_EDGE_SHARE = 0.45  # The same for an edge against a blank background, which a bright sky can match.
MAX_TEXT_TONE_SHARE = 0.6


def find_pictures(pixels: Pixels) -> list[Box]:
    """The largest first. A frame that is one picture gives its own box, and so does one that holds none."""
    height, width = pixels.shape[:2]
    whole, scale = Box(0, 0, width, height), min(1.0, SEARCH_PX / max(width, height))
    least = max(MIN_PICTURE_PX, MIN_SIDE_SHARE * max(width, height)) * scale
    if min(width, height) * scale < least:
        return [whole]
    step = max(1, int(0.5 / scale))  # Averaging every pixel of a large photo would take longer than the search.
    size = round(width * scale), round(height * scale)
    small = cv2.resize(pixels[::step, ::step], size, interpolation=cv2.INTER_AREA)
    parts = [p for p in _parts(small, Box(0, 0, *size), least) if one_tone_share(cut(small, p)) < MAX_TEXT_TONE_SHARE]
    # An object on a plain backdrop is surrounded by blank lines too, but its outline is no rectangle.
    if not any(_is_rectangle(small, part) for part in parts):
        return [whole]
    boxes = [_enlarged(part, scale, whole) for part in parts]
    boxes.sort(key=lambda box: -box.width * box.height)
    return [whole] if boxes[0].width * boxes[0].height > 0.95 * width * height else boxes


def cut(pixels: Pixels, box: Box) -> Pixels:
    return pixels[box.top : box.top + box.height, box.left : box.left + box.width]


def one_tone_share(pixels: Pixels) -> float:
    """How much of the picture lies within a few grey levels of one value."""
    step = max(1, min(pixels.shape[:2]) // 256)
    grey = cv2.cvtColor(np.ascontiguousarray(pixels[::step, ::step]), cv2.COLOR_RGB2GRAY)
    return float(np.convolve(np.bincount(grey.ravel(), minlength=256), np.ones(7)).max() / grey.size)


def _enlarged(box: Box, scale: float, whole: Box) -> Box:
    """Just inside its edges, since even a thin line of the background moves a score."""
    left, top, right, bottom = (
        round(at / scale) for at in (box.left, box.top, box.left + box.width, box.top + box.height)
    )
    inset = math.ceil(1 / scale)
    left, top = (at + inset if at else 0 for at in (left, top))
    right, bottom = (
        at - inset if at < end - inset else end for at, end in ((right, whole.width), (bottom, whole.height))
    )
    return Box(left, top, right - left, bottom - top)


def _parts(pixels: Pixels, box: Box, least: float) -> Iterator[Box]:
    if min(box.width, box.height) < least:
        return
    rows = cut(pixels, box)
    for split in (_between_blanks, _between_seams):
        for is_across, lines in ((True, rows), (False, cv2.transpose(rows))):
            if (spans := split(lines, least)) != [(0, len(lines))]:
                for start, end in spans:
                    across = box._replace(top=box.top + start, height=end - start)
                    down = box._replace(left=box.left + start, width=end - start)
                    yield from _parts(pixels, across if is_across else down, least)
                return
    yield box


def _between_blanks(lines: Pixels, least: float) -> list[tuple[int, int]]:
    usual = np.median(lines[:, :: max(1, lines.shape[1] // 15)], axis=1).astype(np.uint8)
    strays = _distance(lines, np.repeat(usual[:, None], lines.shape[1], 1)) > BLANK_LEVELS
    edges = np.flatnonzero(np.diff(np.pad(strays.mean(1) > 1 - BLANK_SHARE, 1))).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def _between_seams(lines: Pixels, least: float) -> list[tuple[int, int]]:
    shares, margin = _step_shares(lines), int(max(least, MIN_ASPECT * lines.shape[1]))
    if len(lines) < 2 * margin + 1 or shares[margin:-margin].max() < MIN_SEAM_SHARE:
        return [(0, len(lines))]
    seam = margin + int(shares[margin:-margin].argmax())
    return [(0, seam), (seam + 1, len(lines))]


def _step_shares(lines: Pixels) -> Floats:
    """For each line, along how much of it the colour steps across it, and far more than just beside it."""
    across = np.pad(_distance(lines[2:], lines[:-2]).astype(np.int16), ((3, 3), (0, 0)))
    return (across[2:-2] > STEP_LEVELS + 1.5 * np.maximum(across[:-4], across[4:])).mean(1)


def _is_rectangle(pixels: Pixels, box: Box) -> bool:
    """Its sides are straight steps, on the whole, where they don't lie on the frame's edge."""
    left, top, width, height = box
    rows, columns = pixels[:, left : left + width], cv2.transpose(pixels[top : top + height])
    shares = [
        (_distance(lines[at - 3 : at - 2], lines[at + 2 : at + 3]) > STEP_LEVELS).mean()
        for lines, at in ((rows, top), (rows, top + height), (columns, left), (columns, left + width))
        if 4 <= at <= len(lines) - 4
    ]
    return not shares or bool(np.mean(shares) > MIN_EDGE_SHARE)


def _distance(one: Pixels, other: Pixels) -> Floats:
    red, green, blue = cv2.split(cv2.absdiff(one, other))
    return np.maximum(np.maximum(red, green), blue)
