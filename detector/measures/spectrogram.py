"""A sound track's energy over time and frequency: as a picture, and as levels in a few bands."""

import cv2
import numpy as np

from detector.arrays import Floats, Pixels
from detector.media.sound import SAMPLE_RATE

FFT_SIZE = 512
MIN_HOP = 80
MAX_COLUMNS = 4000
RANGE_DB = 70
LEVELS_RATE_HZ = 100
BAND_EDGES_HZ = (100, 300, 500, 800, 1200, 1800, 2600, 3600, 5000, 7000)
LEVELS_RANGE_DB = 40  # Anything quieter is pauses and codec noise.


def spectrogram_picture(sound: Floats) -> Pixels:
    """Time runs across. The bottom row is 0 Hz, and the top row half of the sample rate."""
    decibels = 10 * np.log10(_power(_frames(sound, max(MIN_HOP, len(sound) // MAX_COLUMNS))) + 1e-18)
    levels = np.clip(1 + (decibels - max(decibels.max(), -40)) / RANGE_DB, 0, 1)
    colours = cv2.applyColorMap((255 * levels.T[::-1]).astype(np.uint8), cv2.COLORMAP_MAGMA)
    return cv2.cvtColor(colours, cv2.COLOR_BGR2RGB)


def band_levels(sound: Floats) -> Floats:
    """(times, bands) in dB, LEVELS_RATE_HZ times a second."""
    frames, edges = _frames(sound, SAMPLE_RATE // LEVELS_RATE_HZ), np.array(BAND_EDGES_HZ) * FFT_SIZE // SAMPLE_RATE
    blocks = (_power(frames[first : first + MAX_COLUMNS]) for first in range(0, len(frames), MAX_COLUMNS))
    power = np.concatenate([np.add.reduceat(block, edges, axis=1)[:, :-1] for block in blocks])
    return 10 * np.log10(power + np.percentile(power.sum(1), 95) * 10 ** (-LEVELS_RANGE_DB / 10) + 1e-18)


def _frames(sound: Floats, hop: int) -> Floats:
    return np.lib.stride_tricks.sliding_window_view(np.pad(sound, FFT_SIZE // 2), FFT_SIZE)[::hop]


def _power(frames: Floats) -> Floats:
    return np.abs(np.fft.rfft(frames * np.hanning(FFT_SIZE))) ** 2
