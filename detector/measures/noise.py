"""The noise residual: what is left of a picture once its content is taken away."""

import cv2
import numpy as np

from detector.analysis import Analysis
from detector.arrays import Floats, Pixels
from detector.measures.key_picture import key_picture, shaded
from detector.media.embedding import data_uri
from detector.progress import Progress, silent
from detector.record import Record

BLOCK_PX = 24
DETAIL_PX = 512
# Immerkaer's kernel cancels straight edges and gradients. Scaled so that white noise keeps its deviation.
KERNEL = np.outer([1, -2, 1], [1, -2, 1]).astype(np.float32) / 6
MEDIAN_TO_DEVIATION = 1.4826


class Noise(Record):
    time_s: float
    level: float | None = None  # Standard deviation in grey levels: the median over blocks.
    quietest: float | None = None  # The 5th and 95th percentiles.
    noisiest: float | None = None
    reason: str | None = None
    level_picture: str = ""
    residual_picture: str = ""


def measure_noise(analysis: Analysis, progress: Progress = silent) -> Noise:
    time_s, pixels = key_picture(analysis)
    if min(pixels.shape[:2]) < 2 * BLOCK_PX:
        return Noise(time_s=time_s, reason="the picture is too small")
    residual = noise_residual(pixels)
    rows, columns = (length // BLOCK_PX for length in residual.shape)
    blocks = np.abs(residual[: rows * BLOCK_PX, : columns * BLOCK_PX]).reshape(rows, BLOCK_PX, columns, BLOCK_PX)
    levels = MEDIAN_TO_DEVIATION * np.median(blocks, axis=(1, 3))
    quietest, level, noisiest = np.percentile(levels.astype(float), [5, 50, 95]).round(2).tolist()
    zoom = max(1, DETAIL_PX // max(rows, columns))
    detail = 128 + 40 * central_square(residual, DETAIL_PX) / max(level, 0.5)
    return Noise(
        time_s=time_s,
        level=level,
        quietest=quietest,
        noisiest=noisiest,
        level_picture=shaded(levels.repeat(zoom, 0).repeat(zoom, 1) / max(1.0, 1.3 * noisiest)),
        residual_picture=data_uri(detail.clip(0, 255).astype(np.uint8)),
    )


def noise_residual(pixels: Pixels) -> Floats:
    return cv2.filter2D(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), cv2.CV_32F, KERNEL)


def central_square(values: Floats, max_side: int) -> Floats:
    side = min(max_side, *values.shape[:2])
    top, left = ((length - side) // 2 for length in values.shape[:2])
    return values[top : top + side, left : left + side]
