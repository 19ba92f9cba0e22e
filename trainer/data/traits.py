"""What can be measured of a file without a model, so that false alarms can be counted for each kind of file."""

import bisect
import json
import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from detector.arrays import Pixels
from detector.faces.mesh import Face
from detector.faces.sampling import sample_faces
from detector.measures.face_series import skin_colours
from detector.media.container import Coverage, open_container, picture_stream
from detector.media.probe import Media, probe
from trainer.data.preparing import prepare
from trainer.data.sample import Sample

TRAITS = ("skin tone", "face size", "compression", "language")  # The last comes from a manifest, if at all.
# The edges between bands, and the bands' names.
TYPOLOGY_DEG = (10, 41), ("darker", "medium", "lighter")
FACE_PX = (96, 192), ("under 96 px", "96 to 191 px", "192 px or more")
BITS_PER_PIXEL = {"image": (1.0, 2.0), "video": (0.08, 0.2)}
COMPRESSIONS = ("heavy", "medium", "light")


def with_traits(samples: Sequence[Sample]) -> list[Sample]:
    """Among their extras. Only pictures and videos have any."""
    visible = [sample for sample in samples if sample.collection != "audio"]
    files = dict(prepare(visible, "traits", _write, "Measuring faces and compression"))
    return [
        replace(sample, extras=(*json.loads(files[sample].read_bytes()).items(), *sample.extras))
        if sample in files
        else sample
        for sample in samples
    ]


def _write(sample: Sample, file: Path) -> None:
    traits, media = {}, probe(sample.path)
    for pixels, sightings in sample_faces(media, 1, Coverage()):
        bits = 8 * media.path.stat().st_size / (pixels.size / 3 * _frame_count(media))
        traits["compression"] = COMPRESSIONS[bisect.bisect(BITS_PER_PIXEL[media.kind], bits)]
        if sightings:
            face = sightings[0].face
            traits["face size"] = FACE_PX[1][bisect.bisect(FACE_PX[0], face.square.side)]
            traits["skin tone"] = TYPOLOGY_DEG[1][bisect.bisect(TYPOLOGY_DEG[0], typology_angle(pixels, face))]
            break
    file.write_text(json.dumps(traits), encoding="ascii")


def _frame_count(media: Media) -> float:
    if media.kind == "image":
        return 1
    with open_container(media.path) as container:
        picture = picture_stream(container)
        return max(1.0, float((picture and picture.average_rate) or 25) * (media.declared_duration_s or 0))


def typology_angle(pixels: Pixels, face: Face) -> float:
    """The individual typology angle of the skin as it was photographed: the light moves it as much as the person."""
    colour = np.median(skin_colours(pixels, face), axis=0).astype(np.float32) / 255
    lightness, _, yellowness = cv2.cvtColor(colour[None, None], cv2.COLOR_RGB2LAB)[0, 0].tolist()
    return math.degrees(math.atan2(lightness - 50, abs(yellowness)))
