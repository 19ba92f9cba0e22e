"""Array types that the layers share."""

from typing import Any

from numpy.typing import NDArray

Pixels = NDArray[Any]
"""(height, width, 3) RGB, uint8."""

Floats = NDArray[Any]
"""Floating point; each use gives its shape."""
