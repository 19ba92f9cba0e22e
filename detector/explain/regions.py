"""Name a place in a crop, in words."""

import cv2
import numpy as np

from detector.arrays import Floats
from detector.faces.mesh import OUTLINE, Face

BOUNDARY_WIDTH = 0.06


def hottest_spot(heat: Floats) -> tuple[int, int]:
    """(x, y)."""
    x, y = cv2.minMaxLoc(heat)[3]
    return x, y


def face_region(face: Face, point: Floats) -> str:
    """`point` is (x, y) in the picture."""
    outline, side = face.landmarks[list(OUTLINE), :2], face.square.side

    def depth_in(points: Floats) -> float:
        return cv2.pointPolygonTest(cv2.convexHull(points.copy()), point.tolist(), True) / side

    # Each part, and how far around it still counts, in face heights.
    parts = {
        "mouth": (outline[48:60], 0.08),
        "nose": (outline[28:36], 0.04),
        "eyes": (outline[[*range(17, 27), *range(36, 48)]], 0.05),
    }
    for name, (points, reach) in parts.items():
        if depth_in(points) > -reach:
            return name
    depth = depth_in(face.landmarks[:, :2])
    if abs(depth) <= BOUNDARY_WIDTH:
        return "face boundary"
    if depth < 0:
        return "area around the face"
    downward = np.array([-np.sin(face.square.angle), np.cos(face.square.angle)])
    height, brows, lips = point @ downward, outline[21] @ downward, outline[57] @ downward
    return "forehead" if height < brows else "chin" if height > lips else "cheek"


def picture_region(x_share: float, y_share: float) -> str:
    row, column = (min(2, int(3 * share)) for share in (y_share, x_share))
    return f"{('upper ', '', 'lower ')[row]}{('left', 'centre', 'right')[column]} of the picture"
