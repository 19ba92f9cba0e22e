"""A dataset small enough to train on in seconds."""

import numpy as np
from made_media import astronaut, hopper, moved, speech, texture, write_image, write_sound, write_video

from detector.faces.tracking import find_faces
from trainer.augment.self_blend import self_blend
from trainer.data.faces import Region


def forged(pixels, seed):
    return self_blend(Region(pixels, find_faces(pixels)[0].landmarks[:, :2]), np.random.default_rng(seed))


def crushed(sound):
    return np.round(sound * 8) / 8


def write_tiny_dataset(folder, groups=4):
    """A genuine and a fake video, picture and recording in each group."""
    rows = ["path,label,video_fake,audio_fake,group"]
    for index in range(groups):
        portrait, sound = moved((hopper(), astronaut())[index % 2], right=index), speech()[index * 24_000 :][:24_000]
        files = {
            "real": (portrait, portrait[:200, :200], sound),
            "fake": (forged(portrait, index)[0], texture(seed=index), crushed(sound)),
        }
        for label, (frame, picture, samples) in files.items():
            write_video(folder / f"{label}{index}.mp4", [frame] * 5, 3, sound=samples)
            write_image(folder / f"{label}{index}.png", picture)
            write_sound(folder / f"{label}{index}.wav", samples)
            rows += [
                f"{label}{index}.{suffix},{label},{label},{label},group{index}" for suffix in ("mp4", "png", "wav")
            ]
    (folder / "manifest.csv").write_text("\n".join([*rows, "missing.wav,real,,,group0"]))
    return folder


def write_recordings(folder, count, seconds=1.5):
    """In `real` and `fake` folders. Each differs a little, since identical files are cached as one."""
    for label in ("real", "fake"):
        (folder / label).mkdir(parents=True)
        for index in range(count // 2):
            sound = speech()[index * 97 % 64_000 :][: round(seconds * 16_000)]
            write_sound(folder / label / f"{index}.wav", crushed(sound) if label == "fake" else sound, "pcm_s16le")
    return folder
