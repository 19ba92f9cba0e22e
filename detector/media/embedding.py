"""Pictures as text, so that they can cross a JSON boundary and sit in a page that loads nothing."""

import base64
import io

import cv2
from PIL import Image

from detector.arrays import Pixels


def data_uri(pixels: Pixels, max_side: int | None = None) -> str:
    buffer = io.BytesIO()
    Image.fromarray(fit_within(pixels, max_side)[0] if max_side else pixels).save(buffer, "JPEG", quality=88)
    return "data:image/jpeg;base64," + base64.b64encode(buffer.getvalue()).decode("ascii")


def fit_within(pixels: Pixels, max_side: int) -> tuple[Pixels, float]:
    """A copy no larger than `max_side`, and the scale that was applied."""
    scale = min(1.0, max_side / max(pixels.shape[:2]))
    size = [max(1, round(length * scale)) for length in pixels.shape[1::-1]]
    return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA), scale
