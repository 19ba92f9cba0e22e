"""Paint heatmaps and boxes onto pictures."""

import cv2
import numpy as np

from detector.arrays import Floats, Pixels
from detector.faces.square import Square

MAX_OPACITY = 0.7
_HEAT_COLOURS = np.linspace((255, 220, 60), (235, 20, 20), 256).astype(np.uint8)


def paint_heat(pixels: Pixels, heat: Floats, score: float) -> Pixels:
    """Every map has a hottest spot, so its strength follows the score: a genuine face must not glow."""
    opacity = (MAX_OPACITY * score**2 * heat).astype(np.float32)
    return cv2.blendLinear(_HEAT_COLOURS[(255 * heat).astype(np.uint8)], pixels, opacity, 1 - opacity)


def heat_in_picture(heat: Floats, view: Square, picture: Pixels) -> Floats:
    """Move a crop's map to where the crop was taken from."""
    return cv2.warpAffine(heat, view.to_picture(len(heat)), picture.shape[1::-1]).clip(0, 1)


def draw_box(pixels: Pixels, view: Square, label: str, colour: tuple[int, int, int] = (255, 255, 255)) -> None:
    corners, weight = view.corners().round().astype(np.int32), max(1, round(max(pixels.shape) / 500))
    text_height = 12 * weight
    origin = (max(2, int(corners[:, 0].min())), max(text_height + 2, int(corners[:, 1].min()) - 4 * weight))
    (width, height), below = cv2.getTextSize(label, cv2.FONT_HERSHEY_SIMPLEX, 0.45 * weight, weight)
    cv2.polylines(pixels, [corners], True, (0, 0, 0), weight + 2, cv2.LINE_AA)
    cv2.polylines(pixels, [corners], True, colour, weight, cv2.LINE_AA)
    if label:
        cv2.rectangle(pixels, (origin[0], origin[1] - height), (origin[0] + width, origin[1] + below), (0, 0, 0), -1)
        cv2.putText(pixels, label, origin, cv2.FONT_HERSHEY_SIMPLEX, 0.45 * weight, colour, weight, cv2.LINE_AA)
