"""A rotated square in a picture: the one way that faces and eyes are located and cut out."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from detector.arrays import Floats, Pixels


class Square(NamedTuple):
    x: float  # Centre, in pixels.
    y: float
    side: float
    angle: float = 0.0  # Radians, clockwise on screen.

    def scaled(self, factor: float) -> "Square":
        return self._replace(side=self.side * factor)

    def in_resized(self, scale: float) -> "Square":
        """The same place in a copy of the picture that is `scale` times its size."""
        return Square((self.x + 0.5) * scale - 0.5, (self.y + 0.5) * scale - 0.5, self.side * scale, self.angle)

    def to_picture(self, size: int) -> Floats:
        """(2, 3) affine map from the pixels of a `size` crop to those of the picture."""
        cos, sin = (self.side / size * f(self.angle) for f in (math.cos, math.sin))
        middle = (size - 1) / 2
        return np.array([[cos, -sin, self.x - middle * (cos - sin)], [sin, cos, self.y - middle * (sin + cos)]])

    def place(self, points: Floats, size: int) -> Floats:
        """Move (n, 2) points from a `size` crop into the picture."""
        matrix = self.to_picture(size)
        return points @ matrix[:, :2].T + matrix[:, 2]

    def corners(self) -> Floats:
        return self.place(np.array([[-0.5, -0.5], [0.5, -0.5], [0.5, 0.5], [-0.5, 0.5]]), 1)

    def overlap(self, other: "Square") -> float:
        """Shared area over the smaller area, ignoring rotation."""
        reach, smaller = (self.side + other.side) / 2, min(self.side, other.side)
        width, height = (min(max(reach - abs(gap), 0), smaller) for gap in (self.x - other.x, self.y - other.y))
        return width * height / smaller**2

    def crop(self, pixels: Pixels, size: int) -> Pixels:
        """(size, size, channels), upright. What lies outside the picture is black."""
        matrix = self.to_picture(size)
        shrink = int(self.side / size)
        if shrink >= 2:  # Average first, or fine detail would alias into patterns that look like forgery.
            corners = self.corners()
            left, top = np.maximum(corners.min(0) - shrink, 0).astype(int)
            right, bottom = np.maximum(corners.max(0) + 2 * shrink, 0).astype(int)
            region = pixels[top:bottom, left:right]
            rows, columns = region.shape[0] // shrink, region.shape[1] // shrink
            if rows and columns:
                region = region[: rows * shrink, : columns * shrink]
                pixels = cv2.resize(region, (columns, rows), interpolation=cv2.INTER_AREA)
                matrix[:, 2] -= np.array([left, top]) + (shrink - 1) / 2
                matrix /= shrink
        return cv2.warpAffine(pixels, matrix, (size, size), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)


def angle_between(start: Floats, end: Floats) -> float:
    return math.atan2(end[1] - start[1], end[0] - start[0])
