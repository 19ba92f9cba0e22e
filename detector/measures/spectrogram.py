"""A picture of a sound track: time across, frequency up."""

import cv2
import numpy as np

from detector.arrays import Floats, Pixels

FFT_SIZE = 512
MIN_HOP = 80
MAX_COLUMNS = 4000
RANGE_DB = 70


def spectrogram_picture(sound: Floats) -> Pixels:
    """The bottom row is 0 Hz, and the top row half of the sample rate."""
    hop = max(MIN_HOP, len(sound) // MAX_COLUMNS)
    frames = np.lib.stride_tricks.sliding_window_view(np.pad(sound, FFT_SIZE // 2), FFT_SIZE)[::hop]
    decibels = 20 * np.log10(np.abs(np.fft.rfft(frames * np.hanning(FFT_SIZE))) + 1e-9)
    levels = np.clip(1 + (decibels - max(decibels.max(), -40)) / RANGE_DB, 0, 1)
    colours = cv2.applyColorMap((255 * levels.T[::-1]).astype(np.uint8), cv2.COLORMAP_MAGMA)
    return cv2.cvtColor(colours, cv2.COLOR_BGR2RGB)
