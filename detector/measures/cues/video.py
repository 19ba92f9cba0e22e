"""The cues of a video: the faces at the native frame rate, the chest, and the camera."""

from pathlib import Path

import numpy as np

from detector.analysis import Track
from detector.arrays import Floats
from detector.measures.breathing import chest_rises
from detector.measures.cues.face import (
    MIN_FRAME_RATE_HZ,
    MIN_SPAN_S,
    SPAN_S,
    evenly,
    face_cues,
    lip_cues,
    stretch_around,
)
from detector.measures.face_series import read_face_series
from detector.measures.motion import MIN_STEPS, camera_steps
from detector.measures.spectrogram import band_levels
from detector.media.container import open_container
from detector.progress import Progress

CAMERA_TAGS = ("make", "model", "software", "creationdate", "location", "lens", "focal", "android")
MIN_CHEST_STEPS = 8


class VideoCues:
    def __init__(self, path: Path, tracks: list[Track], duration_s: float, progress: Progress) -> None:
        self._series = {series.track: series for series in read_face_series(path, tracks, duration_s, progress)}
        self._runs = {
            number: [] if series.shortfall(MIN_SPAN_S, MIN_FRAME_RATE_HZ) else series.runs(MIN_SPAN_S)
            for number, series in self._series.items()
        }
        rises = chest_rises(path, tracks, duration_s, progress)
        self._chests = {t.id: np.array([r for stretch in rises[t.id] for r in stretch]).reshape(-1, 2) for t in tracks}
        steps = [step for step, *_ in camera_steps(path, tracks, duration_s, progress) if step]
        self._steps = np.array(steps).reshape(-1, 6)
        self._camera = _camera_cue(path)
        self._levels: Floats | None = None

    def of_person(self, number: int, middle_s: float) -> dict[str, Floats]:
        cues = self._camera | _motion_cues(_around(self._steps, middle_s))
        if len(chest := _around(self._chests[number], middle_s)) >= MIN_CHEST_STEPS:
            cues["chest"] = evenly(chest[:, 0], chest[:, 1])
        stretch = self._stretch(number, middle_s)
        return cues | (face_cues(self._series[number], stretch) if stretch else {})

    def of_lips(self, number: int, start_s: float, sound: Floats) -> dict[str, Floats]:
        self._levels = band_levels(sound) if self._levels is None else self._levels
        stretch = self._stretch(number, start_s + 0.5)
        return lip_cues(self._series[number], stretch, self._levels) if stretch else {}

    def _stretch(self, number: int, middle_s: float) -> slice | None:
        times_s = self._series[number].times_s
        for run in self._runs[number]:
            if times_s[run.start] - 0.5 <= middle_s <= times_s[run.stop - 1] + 0.5:
                stretch = stretch_around(times_s, run, middle_s)
                return stretch if stretch.stop - stretch.start >= MIN_SPAN_S * MIN_FRAME_RATE_HZ else None
        return None


def _around(rows: Floats, middle_s: float) -> Floats:
    """Of rows that start with their time."""
    return rows[slice(*np.searchsorted(rows[:, 0], [middle_s - SPAN_S / 2, middle_s + SPAN_S / 2]))]


def _motion_cues(steps: Floats) -> dict[str, Floats]:
    cues = {}
    if len(steps) >= MIN_STEPS:
        flow = steps[:, 2]
        cues["flow"] = np.arcsinh(
            [[*np.percentile(flow, range(0, 101, 15)), flow.mean(), flow.std(), np.diff(flow).std()]]
        )
    if len(followed := steps[~np.isnan(steps[:, 3])]) >= MIN_STEPS:
        right, down, shear = followed[:, 3:].T
        cues["shutter"] = np.arcsinh([[right.std(), down.std(), shear.std(), np.mean(np.gradient(right) * shear)]])
    return cues


def _camera_cue(path: Path) -> dict[str, Floats]:
    """Which of a camera's usual tags the file has, if any."""
    with open_container(path) as container:
        names = " ".join(name.lower() for holder in (container, *container.streams) for name in holder.metadata)
    found = np.array([[tag in names for tag in CAMERA_TAGS]], np.float32)
    return {"camera": found} if found.any() else {}
