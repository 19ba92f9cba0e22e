"""One picture from an analysed file, whether it is a still or a video."""

from pathlib import Path

from detector.analysis import Analysis
from detector.arrays import Pixels
from detector.media.image import read_image
from detector.media.video import frame_at


def picture_at(analysis: Analysis, time_s: float) -> Pixels:
    path = Path(analysis.path)
    return read_image(path) if analysis.kind == "image" else frame_at(path, time_s).pixels()
