"""Show HDR, wide-gamut and transparent pictures as an ordinary screen does. Read as they are, they look washed out.

FFmpeg can convert HDR too, but spends seconds on a table first, and most phones now film in HDR.
"""

import functools

import cv2
import numpy as np
from numpy.typing import NDArray

from detector.arrays import Floats, Pixels

# The codes of ITU-T H.273, which video and still formats share.
PQ, HLG = HDR_TRANSFERS = 16, 18
BT2020, DISPLAY_P3 = 9, 12
TO_BT709 = {
    BT2020: np.array([[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]]),
    DISPLAY_P3: np.array([[1.2249, -0.2249, 0], [-0.0421, 1.0421, 0], [-0.0196, -0.0786, 1.0983]]),
}
GAMMA = 2.4
WHITE_NITS = 203  # Where BT.2408 puts a white page in HDR.
HLG_LUMINANCE = np.array([[0.2627, 0.678, 0.0593]])
KNEE = 0.8  # HDR's light above this share of white is squeezed in, and not clipped.
STEPS_PER_WHITE = 2**14  # Of a 16-bit table, which therefore reaches to four times white.
STRIP_ROWS = 32  # Few enough to stay in the processor's cache.


def in_ordinary_gamut(pixels: Pixels, primaries: int) -> Pixels:
    """On the coded values, which is many times faster than on light, and as good for all but vivid colours."""
    return cv2.transform(pixels, TO_BT709[primaries]) if primaries in TO_BT709 else pixels


def tone_mapped(coded: NDArray[np.uint16], transfer: int, primaries: int) -> Pixels:
    """16-bit HDR as 8-bit BT.709."""
    matrix, pixels = STEPS_PER_WHITE * TO_BT709.get(primaries, np.eye(3)), np.empty(coded.shape, np.uint8)
    for top in range(0, len(coded), STRIP_ROWS):
        light = _to_light(transfer).take(coded[top : top + STRIP_ROWS])
        if transfer == HLG:  # It codes the scene's light, to which a 1000-nit screen adds contrast.
            gain = (1000 / WHITE_NITS) * cv2.transform(light, HLG_LUMINANCE) ** np.float32(0.2)
            light *= cv2.merge([gain] * 3)
        steps = cv2.transform(light, matrix).clip(0, 2**16 - 1).astype(np.uint16)
        pixels[top : top + STRIP_ROWS] = _from_light().take(steps)
    return pixels


def on_white(rgba: Pixels) -> Pixels:
    """What a viewer shows, not the colours hidden under the alpha."""
    pixels, alpha = cv2.cvtColor(rgba, cv2.COLOR_RGBA2RGB), cv2.extractChannel(rgba, 3)
    if alpha.min() == 255:
        return pixels
    return cv2.bitwise_not(cv2.multiply(cv2.bitwise_not(pixels), cv2.merge([alpha] * 3), scale=1 / 255))


@functools.cache
def _to_light(transfer: int) -> Floats:
    """The curves of BT.2100, for each 16-bit code."""
    code = np.linspace(0, 1, 2**16)
    if transfer == PQ:
        root = code ** (1 / 78.84375)
        light = (
            10_000 / WHITE_NITS * (np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)) ** (1 / 0.159302)
        )
    else:
        light = np.where(code <= 0.5, code**2 / 3, (np.exp((code - 0.559911) / 0.178833) + 0.284669) / 12)
    return np.asarray(light, np.float32)


@functools.cache
def _from_light() -> Pixels:
    light = np.arange(2**16) / STEPS_PER_WHITE
    above = np.maximum(light - KNEE, 0)
    light += above / (1 + above / (1 - KNEE)) - above
    return np.asarray(255 * light ** (1 / GAMMA) + 0.5, np.uint8)
