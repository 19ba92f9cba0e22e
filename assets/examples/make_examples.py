"""Remake the examples. README.md beside this file gives the command and the credits."""

import sys
from collections.abc import Iterator
from pathlib import Path

import av
import cv2
import numpy as np
from matplotlib.cbook import get_sample_data
from PIL import Image

from detector.arrays import Pixels
from detector.faces.tracking import find_faces
from detector.media.sound import SAMPLE_RATE, read_sound
from detector.media.writing import write_mp4
from trainer.augment.self_blend import self_blend
from trainer.data.faces import Region

FOLDER = Path(__file__).parent
FRAME_RATE = 25
FORGED_S = (3, 6)
BLEND_SEED = 3


def drifting_shot(genuine: Pixels, forged: Pixels, duration_s: float) -> Iterator[tuple[float, Pixels]]:
    for time_s in np.arange(0, duration_s, 1 / FRAME_RATE).tolist():
        camera = cv2.getRotationMatrix2D((256, 230), 2 * np.sin(0.7 * time_s), 1.12 + 0.008 * time_s)
        camera[:, 2] += (6 * np.sin(0.5 * time_s), -30)
        picture = forged if FORGED_S[0] <= time_s < FORGED_S[1] else genuine
        yield time_s, cv2.warpAffine(picture, camera, (512, 400), flags=cv2.INTER_CUBIC)


def write_mp3(speech: Path, target: Path) -> None:
    with av.open(str(target), "w") as output:
        stream = output.add_stream("libmp3lame", SAMPLE_RATE, layout="mono", bit_rate=48_000)
        frame = av.AudioFrame.from_ndarray(read_sound(speech)[None], "flt", "mono")
        frame.sample_rate = SAMPLE_RATE
        output.mux([*stream.encode(frame), *stream.encode(None)])


def main(speech: Path) -> None:
    genuine = np.asarray(Image.open(get_sample_data("grace_hopper.jpg")))
    face = find_faces(genuine)[0]
    forged, _ = self_blend(Region(genuine, face.landmarks[:, :2]), np.random.default_rng(BLEND_SEED))
    Image.fromarray(genuine).save(FOLDER / "photo.jpg", quality=92)
    Image.fromarray(forged).save(FOLDER / "forged-photo.jpg", quality=92)
    write_mp3(speech, FOLDER / "synthetic-speech.mp3")
    sound = read_sound(speech)
    pictures = drifting_shot(genuine, forged, len(sound) / SAMPLE_RATE)
    write_mp4(FOLDER / "forged-video.mp4", pictures, [sound], SAMPLE_RATE)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
