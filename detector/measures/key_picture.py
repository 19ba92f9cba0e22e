"""The one picture that the pixel measurements read, and how their maps are drawn."""

import functools
from pathlib import Path

import cv2
import numpy as np

from detector.analysis import Analysis
from detector.arrays import Floats, Pixels
from detector.media.embedding import data_uri, fit_within
from detector.media.still import picture_at
from detector.media.video import frame_at

MAP_PX = 900


def key_picture(analysis: Analysis) -> tuple[float, Pixels]:
    """A still itself, or a video's most suspicious frame, with its time."""
    time_s, _ = analysis.most_suspicious_moment()
    is_known_video = analysis.kind == "video" and analysis.sha256
    pixels = _frame(analysis.path, analysis.sha256, time_s) if is_known_video else picture_at(analysis, time_s)
    return round(time_s, 2), pixels


@functools.lru_cache(1)
def _frame(path: str, sha256: str, time_s: float) -> Pixels:
    """Kept for the next measurement, since reaching it may mean decoding seconds of video."""
    return frame_at(Path(path), time_s).pixels()


def shaded(values: Floats) -> str:
    """A map in 0..1 as a data URI, from dark to bright."""
    small, _ = fit_within(values.astype(np.float32), MAP_PX)
    colours = cv2.applyColorMap((255 * small.clip(0, 1)).astype(np.uint8), cv2.COLORMAP_INFERNO)
    return data_uri(cv2.cvtColor(colours, cv2.COLOR_BGR2RGB))
