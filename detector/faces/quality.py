"""Faces that are unlike any that a model learnt from."""

import cv2
import numpy as np

from detector.arrays import Pixels

BLURRED, DRAWN = "face too blurred", "face looks drawn"
# Under 0.5% of the training and validation faces fall below either.
MIN_FINE_DETAIL = 0.225
MIN_SHADING = 0.05
INNER_PX = 128


def flaw_of(crop: Pixels) -> str | None:
    """Why a tight crop of a face can't be judged. Both measures are ratios, so exposure doesn't move them."""
    edge = len(crop) // 6
    grey = cv2.cvtColor(crop[edge:-edge, edge:-edge], cv2.COLOR_RGB2GRAY)
    grey = cv2.resize(grey, (INNER_PX, INNER_PX), interpolation=cv2.INTER_CUBIC).astype(np.float32)
    fine, medium, coarse = (cv2.GaussianBlur(grey, (0, 0), sigma) for sigma in (1, 2.5, 8))
    if (fine - medium).std() < MIN_FINE_DETAIL * (medium - coarse).std():
        return BLURRED
    contrasts = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((5, 5)))
    of_skin, of_edges = np.quantile(contrasts[::2, ::2], [0.3, 0.95])
    return DRAWN if of_skin < MIN_SHADING * of_edges else None
