"""Error level analysis: how much each part of a picture changes when it is saved as JPEG once more."""

import cv2
import numpy as np

from detector.analysis import Analysis
from detector.arrays import Floats, Pixels
from detector.measures.key_picture import MAP_PX, key_picture, shaded
from detector.media.embedding import data_uri
from detector.progress import Progress, silent
from detector.record import Record

QUALITY = 90
BLOCK_PX = 16


class ErrorLevels(Record):
    time_s: float
    median: float  # Grey levels, over blocks.
    highest: float
    highest_at: tuple[int, int]  # The block's centre, in pixels.
    picture: str
    source_picture: str


def measure_error_levels(analysis: Analysis, progress: Progress = silent) -> ErrorLevels:
    time_s, pixels = key_picture(analysis)
    errors = error_levels_of(pixels)
    blocks = cv2.blur(errors, (BLOCK_PX, BLOCK_PX))
    _, highest, _, (x, y) = cv2.minMaxLoc(blocks)
    median = round(float(np.median(blocks[::BLOCK_PX, ::BLOCK_PX])), 2)
    picture = shaded(errors / max(2.0, 1.2 * highest))
    return ErrorLevels(
        time_s=time_s,
        median=median,
        highest=round(highest, 2),
        highest_at=(x, y),
        picture=picture,
        source_picture=data_uri(pixels, MAP_PX),
    )


def error_levels_of(pixels: Pixels) -> Floats:
    """(height, width), at the picture's own size, since resizing would erase the JPEG grid."""
    original = cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR)
    saved = np.asarray(
        cv2.imdecode(cv2.imencode(".jpg", original, [cv2.IMWRITE_JPEG_QUALITY, QUALITY])[1], cv2.IMREAD_COLOR)
    )
    return cv2.absdiff(original, saved).mean(-1, dtype=np.float32)
