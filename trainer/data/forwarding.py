"""Copies of labelled files as they arrive after someone has passed them on."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import soundfile
from PIL import Image

from detector.media.image import read_image
from detector.media.probe import probe
from detector.media.sound import SAMPLE_RATE, read_sound, stream_sound
from detector.media.video import read_frames
from detector.media.writing import write_mp4
from detector.storage import sha256_of
from trainer.augment.speech import add_noise, add_reverberation, through_codec
from trainer.data.preparing import prepare
from trainer.data.sample import Sample

VIDEO_SIDE_PX, VIDEO_CRF = 360, 32
JPEG_QUALITY = 60
# Container, encoder, sample rate and bit rate. None is a noisy room.
CHANNELS = (
    ("mp3", "libmp3lame", SAMPLE_RATE, 32_000),
    ("adts", "aac", SAMPLE_RATE, 32_000),
    ("wav", "pcm_mulaw", 8000, 64_000),
    None,
)
ROOM_SNR_DB = 20


def forwarded(samples: Sequence[Sample]) -> dict[Sample, Sample]:
    """The copy of each. A recording goes through one of the channels, chosen by its hash."""
    media = [sample for sample in samples if not sample.is_features]
    return {s: replace(s, path=file) for s, file in prepare(media, "forwarded", _write, "Forwarding")}


def _write(sample: Sample, file: Path) -> None:
    media = probe(sample.path)
    if media.kind == "image":
        Image.fromarray(read_image(sample.path)).reduce(2).save(file, "JPEG", quality=JPEG_QUALITY)
    elif media.kind == "video":
        scale = min(1.0, VIDEO_SIDE_PX / (media.shorter_side_px or VIDEO_SIDE_PX))
        pictures = (
            (frame.time_s, frame.pixels(round(scale * frame.longer_side))) for frame in read_frames(sample.path)
        )
        sound = stream_sound(sample.path, SAMPLE_RATE) if media.has_sound else None
        write_mp4(file, pictures, sound, SAMPLE_RATE, crf=VIDEO_CRF)
    else:
        samples, rng = read_sound(sample.path), np.random.default_rng(int(sha256_of(sample.path), 16))
        if channel := CHANNELS[rng.integers(len(CHANNELS))]:
            samples = through_codec(samples, *channel)
        else:
            samples = add_noise(add_reverberation(samples, rng), ROOM_SNR_DB, rng)
        soundfile.write(file, samples / max(1.0, np.abs(samples).max()), SAMPLE_RATE, format="FLAC")
