"""Fit MediaPipe's 468-point mesh to a face, which confirms it and fixes its alignment."""

import functools
import math
from dataclasses import dataclass

import numpy as np

from detector.arrays import Floats, Pixels
from detector.downloads import face_model
from detector.faces.square import Square, angle_between
from detector.runtime import SmallNetwork

INPUT_SIZE = 192
MARGIN = 1.5
MIN_PRESENCE_LOGIT = 0.0

# Landmark numbers. Right and left are the person's own.
RIGHT_EYE_CORNERS = (33, 133)
LEFT_EYE_CORNERS = (362, 263)
NOSE_TIP = 1
BETWEEN_BROWS = 9
MOUTH = (61, 40, 37, 0, 267, 270, 291, 321, 314, 17, 84, 91)
# The classic 68 landmarks, in their usual order.
OUTLINE = (
    *(127, 234, 93, 132, 58, 172, 150, 176, 152, 400, 379, 397, 288, 361, 323, 454, 356),  # 0-16: jaw.
    *(70, 63, 105, 66, 107, 336, 296, 334, 293, 300),  # 17-26: brows.
    *(168, 197, 5, 4, 98, 97, 2, 326, 327),  # 27-35: nose.
    *(33, 160, 158, 133, 153, 144, 362, 385, 387, 263, 373, 380),  # 36-47: eyes.
    *(61, 39, 37, 0, 267, 269, 291, 405, 314, 17, 84, 181),  # 48-59: outer lips.
    *(78, 82, 13, 312, 308, 317, 14, 87),  # 60-67: inner lips.
)


@dataclass(frozen=True)
class Face:
    landmarks: Floats  # (468, 3): x, y and depth, in pixels.
    square: Square  # Just encloses the landmarks, with the eyes level.
    presence: float = 0.0  # The network's logit for there being a face.


@functools.cache
def _network() -> SmallNetwork:
    return SmallNetwork(face_model("face_landmark.tflite"))


def fit_mesh(pixels: Pixels, near: Square, passes: int = 2) -> Face | None:
    """The face at about `near`, if there is one. A second pass removes the dependence on the first guess."""
    face = None
    for _ in range(passes):
        view = (face.square if face else near).scaled(MARGIN)
        points, presence = _network()(view.crop(pixels, INPUT_SIZE)[None].astype(np.float32) / 255)
        if presence.item() < MIN_PRESENCE_LOGIT:
            return None
        points = points.reshape(-1, 3)
        landmarks = np.column_stack(
            [view.place(points[:, :2] - 0.5, INPUT_SIZE), points[:, 2] * view.side / INPUT_SIZE]
        )
        face = Face(landmarks.astype(np.float32), enclosing_square(landmarks), presence.item())
    return face


def enclosing_square(landmarks: Floats) -> Square:
    angle = angle_between(landmarks[RIGHT_EYE_CORNERS[0]], landmarks[LEFT_EYE_CORNERS[1]])
    to_level = np.array([[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]])
    level = landmarks[:, :2] @ to_level
    low, high = level.min(0), level.max(0)
    x, y = (to_level @ ((low + high) / 2)).tolist()
    return Square(x, y, float((high - low).max()), angle)
