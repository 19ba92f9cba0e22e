"""Faces cut out once by the product's own tracker, and cached by the file's content."""

import logging
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from tqdm import tqdm

from detector.arrays import Floats, Pixels
from detector.errors import MediaError
from detector.faces.mesh import Face, enclosing_square
from detector.faces.sampling import MIN_FACE_PX, sample_faces
from detector.media.container import Coverage
from detector.media.probe import probe
from detector.storage import cache, replacing
from trainer.data.sample import Periods, Sample, cache_key

MARGIN = 1.7  # Room to rotate and shift the crop.
MAX_FACE_PX = 320
MAX_FRAMES = 32
DOMINANCE = 2.0  # How much more of the file the main face must fill than any other for the label to be its own.

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Region:
    """A face and its surroundings at the file's own resolution, so that augmentation comes before cropping."""

    pixels: Pixels
    landmarks: Floats  # (468, 2)


@dataclass(frozen=True)
class FaceClip:
    sample: Sample
    file: Path
    length: int

    def region(self, index: int) -> Region:
        with np.load(self.file) as stored:
            return Region(stored[f"pixels{index}"], stored["landmarks"][index])


def load_face_clips(samples: Iterable[Sample], rate_hz: float) -> list[FaceClip]:
    """The main face of each file that has a picture label. Skipped files are counted in the log."""
    clips, skipped = [], defaultdict(list)
    for sample in tqdm([s for s in samples if s.picture_fake is not None], desc="Finding faces", mininterval=5):
        try:
            probe(sample.path)
            periods = sample.forged_periods(sample.picture_fake)
            file = cache() / "faces-v1" / f"{cache_key(sample.path, periods)}-{rate_hz:g}.npz"
            if not file.exists():
                _extract(sample.path, periods, rate_hz, file)
        except MediaError as error:
            skipped[str(error)].append(sample.path)
            continue
        with np.load(file) as stored:
            length, ambiguous = len(stored["landmarks"]), bool(stored["ambiguous"])
        if length == 0:
            skipped["No face is large enough."].append(sample.path)
        elif ambiguous and sample.picture_fake:
            skipped["Any of several faces could be the fake one."].append(sample.path)
        else:
            clips.append(FaceClip(sample, file, length))
    for reason, paths in skipped.items():
        log.info("Skipped %d files, such as %s. %s", len(paths), paths[0].name, reason)
    return clips


def _extract(path: Path, periods: Periods, rate_hz: float, file: Path) -> None:
    tracks: dict[int, list[Region]] = defaultdict(list)
    areas: dict[int, float] = defaultdict(float)
    for pixels, sightings in sample_faces(probe(path), rate_hz, Coverage()):
        for seen in sightings:
            is_labelled = not periods or any(start_s <= seen.time_s < end_s for start_s, end_s in periods)
            if is_labelled and seen.face.square.side >= MIN_FACE_PX:
                areas[seen.track] += seen.face.square.side**2
                if len(tracks[seen.track]) < MAX_FRAMES:
                    tracks[seen.track].append(_region(pixels, seen.face))
    ranked = sorted(areas, key=lambda track: -areas[track])
    regions = tracks[ranked[0]] if ranked else []
    arrays = {f"pixels{index}": region.pixels for index, region in enumerate(regions)}
    arrays["landmarks"] = np.array([region.landmarks for region in regions], np.float32)
    arrays["ambiguous"] = np.array(len(ranked) > 1 and areas[ranked[0]] < DOMINANCE * areas[ranked[1]])
    with replacing(file) as scratch:
        np.savez(scratch, allow_pickle=False, **arrays)


def _region(pixels: Pixels, face: Face) -> Region:
    x, y, side, _ = enclosing_square(face.landmarks)
    reach = MARGIN * side / 2
    left, top = max(0, int(x - reach)), max(0, int(y - reach))
    pixels, landmarks = pixels[top : int(y + reach), left : int(x + reach)], face.landmarks[:, :2] - (left, top)
    if side > MAX_FACE_PX:
        scale = MAX_FACE_PX / side
        return Region(cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA), landmarks * scale)
    return Region(pixels.copy(), landmarks)
