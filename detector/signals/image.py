"""Score a whole picture for having been generated."""

import cv2
import numpy as np

from detector.arrays import Pixels
from detector.models.model import Model
from detector.signals.readings import Reading, Subject

MIN_SIDE_PX = 128
MAX_ONE_TONE_SHARE = 0.8
NOT_A_PHOTOGRAPH = "This looks like a drawing, a graphic or a screenshot of text, and the model knows only photographs."


def read_picture(pixels: Pixels, model: Model) -> Subject:
    if min(pixels.shape[:2]) < MIN_SIDE_PX:
        return Subject(signal="image", reason=f"picture smaller than {MIN_SIDE_PX} pixels")
    if one_tone_share(pixels) > MAX_ONE_TONE_SHARE:
        return Subject(signal="image", reason="mostly one flat tone, like a document or a graphic")
    logit, drawn = model.look(pixels)
    return Subject(signal="image", readings=[Reading(0, 0, logit)], doubt=NOT_A_PHOTOGRAPH if drawn > 0.5 else None)


def one_tone_share(pixels: Pixels) -> float:
    """How much of the picture lies within a few grey levels of one value."""
    step = max(1, min(pixels.shape[:2]) // 256)
    grey = cv2.cvtColor(np.ascontiguousarray(pixels[::step, ::step]), cv2.COLOR_RGB2GRAY)
    return float(np.convolve(np.bincount(grey.ravel(), minlength=256), np.ones(7)).max() / grey.size)
