"""Faces cut out once by the product's own tracker, and cached by the file's content."""

import functools
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from detector.arrays import Floats, Pixels
from detector.faces.mesh import Face, enclosing_square
from detector.faces.sampling import MIN_FACE_PX, sample_faces
from detector.media.container import Coverage
from detector.media.probe import probe
from trainer.data.preparing import prepare
from trainer.data.sample import Sample
from trainer.runs.progress import log_skipped

MARGIN = 1.7  # Room to rotate and shift the crop.
MAX_FACE_PX = 320
MAX_FRAMES = 32
DOMINANCE = 2.0  # How much more of the file the main face must fill than any other for the label to be its own.
AMBIGUOUS = "Any of several faces could be the fake one."


@dataclass(frozen=True)
class Region:
    """A face and its surroundings at the file's own resolution, so that augmentation comes before cropping."""

    pixels: Pixels
    landmarks: Floats  # (468, 2)

    @property
    def side(self) -> float:
        return enclosing_square(self.landmarks).side


@dataclass(frozen=True)
class FaceClip:
    sample: Sample
    file: Path
    length: int

    def region(self, index: int) -> Region:
        with np.load(self.file) as stored:
            return Region(stored[f"pixels{index}"], stored["landmarks"][index])


def load_face_clips(samples: Iterable[Sample], rate_hz: float) -> list[FaceClip]:
    """The main face of each file that has a picture label."""
    labelled, write = [s for s in samples if s.picture_fake is not None], functools.partial(_write, rate_hz)
    clips, skipped = [], {}
    for sample, file in prepare(labelled, f"faces-{rate_hz:g}", write, "Finding faces"):
        with np.load(file) as stored:
            length, ambiguous = len(stored["landmarks"]), bool(stored["ambiguous"])
        if length == 0:
            skipped[sample.path] = "No face is large enough."
        elif ambiguous and sample.picture_fake:
            skipped[sample.path] = AMBIGUOUS
        else:
            clips.append(FaceClip(sample, file, length))
    log_skipped(skipped)
    return clips


def main_face(areas: dict[int, float]) -> tuple[int | None, bool]:
    """Who fills most of a file, and whether another fills nearly as much."""
    ranked = sorted(areas, key=lambda track: -areas[track])
    return next(iter(ranked), None), len(ranked) > 1 and areas[ranked[0]] < DOMINANCE * areas[ranked[1]]


def _write(rate_hz: float, sample: Sample, file: Path) -> None:
    periods = sample.forged_periods(sample.picture_fake)
    tracks: dict[int, list[Region]] = defaultdict(list)
    areas: dict[int, float] = defaultdict(float)
    for pixels, sightings in sample_faces(probe(sample.path), rate_hz, Coverage()):
        for seen in sightings:
            is_labelled = not periods or any(start_s <= seen.time_s < end_s for start_s, end_s in periods)
            if is_labelled and seen.face.square.side >= MIN_FACE_PX:
                areas[seen.track] += seen.face.square.side**2
                if len(tracks[seen.track]) < MAX_FRAMES:
                    tracks[seen.track].append(_region(pixels, seen.face))
    main, ambiguous = main_face(areas)
    regions = [] if main is None else tracks[main]
    arrays = {f"pixels{index}": region.pixels for index, region in enumerate(regions)}
    arrays["landmarks"] = np.array([region.landmarks for region in regions], np.float32)
    with file.open("wb") as opened:
        np.savez(opened, allow_pickle=False, ambiguous=ambiguous, **arrays)


def _region(pixels: Pixels, face: Face) -> Region:
    x, y, side, _ = enclosing_square(face.landmarks)
    reach = MARGIN * side / 2
    left, top = max(0, int(x - reach)), max(0, int(y - reach))
    pixels, landmarks = pixels[top : int(y + reach), left : int(x + reach)], face.landmarks[:, :2] - (left, top)
    if side > MAX_FACE_PX:
        scale = MAX_FACE_PX / side
        return Region(cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA), landmarks * scale)
    return Region(pixels.copy(), landmarks)
