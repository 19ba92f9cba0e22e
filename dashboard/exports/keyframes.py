"""A video's distinct, sharp frames, untouched and at full size, for reverse image search."""

import contextlib
import math
import re
import zipfile
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from detector.analysis import Analysis
from detector.arrays import Pixels
from detector.media.video import frame_at, read_frames, thin
from detector.progress import Progress, silent
from detector.storage import replacing

MAX_FRAMES = 16
MIN_FRAMES = 4
SAMPLE_RATE_HZ = 3.0
NEW_VIEW_GREY_LEVELS = 22


@dataclass
class _View:
    first: Pixels
    start_s: float
    samples: int = 0
    sharpness: float = -1.0
    sharpest_s: float = 0.0


def are_keyframes(file: Path) -> bool:
    with contextlib.suppress(zipfile.BadZipFile), zipfile.ZipFile(file) as archive:
        return all(re.fullmatch(r"frame-[\d.]+s\.jpg", name) for name in archive.namelist())
    return False


def write_keyframes(analysis: Analysis, target: Path, progress: Progress = silent) -> None:
    """`target` becomes a ZIP of JPEGs, named by their times."""
    path = Path(analysis.path)
    with replacing(target) as scratch, zipfile.ZipFile(scratch, "w") as archive:
        for time_s in _keyframe_times(path, analysis.duration_s or math.inf, progress):
            progress("Saving keyframes", None)
            with archive.open(f"frame-{time_s:08.2f}s.jpg", "w") as member:
                Image.fromarray(frame_at(path, time_s).pixels()).save(member, "JPEG", quality=95)


def _keyframe_times(path: Path, duration_s: float, progress: Progress) -> list[float]:
    """The sharpest frame of each of the longest views. One long view is split, since a search may match any of it."""
    views: list[_View] = []
    for frame in thin(read_frames(path, references_only=True), SAMPLE_RATE_HZ):
        progress("Choosing keyframes", min(1.0, frame.time_s / duration_s))
        grey = cv2.cvtColor(frame.pixels(320), cv2.COLOR_RGB2GRAY)
        small = cv2.resize(grey, (24, 24), interpolation=cv2.INTER_AREA)
        is_new = not views or np.mean(cv2.absdiff(small, views[-1].first)) > NEW_VIEW_GREY_LEVELS
        if is_new or frame.time_s - views[-1].start_s >= duration_s / MIN_FRAMES:
            views.append(_View(small, frame.time_s))
        view, sharpness = views[-1], float(cv2.Laplacian(grey, cv2.CV_32F).var())
        view.samples += 1
        if sharpness > view.sharpness:
            view.sharpness, view.sharpest_s = sharpness, frame.time_s
    return sorted(view.sharpest_s for view in sorted(views, key=lambda view: -view.samples)[:MAX_FRAMES])
