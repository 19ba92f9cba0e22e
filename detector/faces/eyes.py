"""How open the eyes are, from MediaPipe's eye model: the face mesh barely moves in a blink."""

import functools

import numpy as np

from detector.arrays import Pixels
from detector.downloads import face_model
from detector.faces.mesh import LEFT_EYE_CORNERS, RIGHT_EYE_CORNERS, Face
from detector.faces.square import Square, angle_between
from detector.runtime import SmallNetwork

INPUT_SIZE = 64
MARGIN = 2.3


@functools.cache
def _network() -> SmallNetwork:
    return SmallNetwork(face_model("iris_landmark.tflite"))


def eye_openness(pixels: Pixels, face: Face) -> float:
    """The gap between the lids over the eye's width. The eye that is turned towards the camera counts for more."""
    values, widths = [], []
    for corners in (RIGHT_EYE_CORNERS, LEFT_EYE_CORNERS):
        start, end = face.landmarks[list(corners), :2]
        width = max(1.0, float(np.linalg.norm(end - start)))
        x, y = ((start + end) / 2).tolist()
        crop = Square(x, y, MARGIN * width, angle_between(start, end)).crop(pixels, INPUT_SIZE)
        if corners == LEFT_EYE_CORNERS:  # The network knows only one side.
            crop = crop[:, ::-1]
        contour = _network()(crop[None].astype(np.float32) / 255)[0].reshape(-1, 3)[:, :2]
        first_gap, second_gap, span = np.linalg.norm(contour[[3, 5, 0]] - contour[[11, 13, 8]], axis=1)
        values.append((first_gap + second_gap) / 2 / span)
        widths.append(width)
    return float(np.average(values, weights=np.square(widths)))
