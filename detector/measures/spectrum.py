"""A picture's frequency spectrum, and the peaks that a generator's upsampling layers leave in it."""

import cv2
import numpy as np
import scipy

from detector.analysis import Analysis
from detector.arrays import Floats, Pixels
from detector.measures.key_picture import key_picture, shaded
from detector.progress import Progress, silent
from detector.record import Record

TILE_PX = 128
MAX_TILES_ACROSS = 12
PERIODS_PX = (2, 4, 8)
MIN_PEAK_DB = 8.0


class Spectrum(Record):
    time_s: float
    peaks_db: dict[int, float] = {}  # By the pattern's period in pixels: its height above the frequencies around it.
    repeating_px: list[int] = []  # The periods whose peak stands out.
    reason: str | None = None
    picture: str = ""


def measure_spectrum(analysis: Analysis, progress: Progress = silent) -> Spectrum:
    time_s, pixels = key_picture(analysis)
    if min(pixels.shape[:2]) < TILE_PX:
        return Spectrum(time_s=time_s, reason=f"the picture is smaller than {TILE_PX} pixels")
    decibels = spectrum_of(pixels)
    # Against neighbours along each axis, since the straight edges of any picture draw ridges on the axes.
    around = np.maximum(*(scipy.ndimage.median_filter(decibels, size, mode="wrap") for size in ((1, 11), (11, 1))))
    heights = decibels - around
    peaks = {
        period: round(float(max(heights[0, step], heights[step, 0], heights[step, step])), 1)
        for period, step in ((period, TILE_PX // period) for period in PERIODS_PX)
    }
    low, high = np.percentile(decibels, [1, 99.5])
    shown = (scipy.fft.fftshift(decibels) - low) / max(high - low, 1)
    return Spectrum(
        time_s=time_s,
        peaks_db=peaks,
        repeating_px=[period for period, height in peaks.items() if height >= MIN_PEAK_DB],
        picture=shaded(np.pad(shown, (0, 1), "wrap").repeat(3, 0).repeat(3, 1)),
    )


def spectrum_of(pixels: Pixels) -> Floats:
    """(TILE_PX, TILE_PX) power in dB with zero frequency first, averaged over tiles at the picture's own size."""
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    rows, columns = (max(TILE_PX // 2, (length - TILE_PX) // MAX_TILES_ACROSS) for length in grey.shape)
    tiles = np.lib.stride_tricks.sliding_window_view(grey, (TILE_PX, TILE_PX))[::rows, ::columns].astype(np.float32)
    window = np.outer(*[np.hanning(TILE_PX)] * 2).astype(np.float32)
    power = np.abs(scipy.fft.fft2((tiles - tiles.mean((2, 3), keepdims=True)) * window)) ** 2
    return 10 * np.log10(power.mean((0, 1)) + 1)
