"""The cues of one face crop."""

import cv2
import numpy as np

from detector.arrays import Floats, Pixels
from detector.measures.error_levels import error_levels_of


def picture_cues(crop: Pixels) -> dict[str, Floats]:
    def shrunk(values: Floats, size: int) -> Floats:
        return cv2.resize(values, (size, size), interpolation=cv2.INTER_AREA)

    cosines = cv2.dct(cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY).astype(np.float32))
    return {
        "thumbnail": shrunk(crop, 24).transpose(2, 0, 1) / np.float32(64) - 2,
        "error_levels": shrunk(error_levels_of(crop), 32)[None],
        "frequencies": shrunk(np.log1p(np.abs(cosines)), 16)[None],
    }
