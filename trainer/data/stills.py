"""Single frames of labelled videos, as the screenshots that people really check."""

import itertools
from collections.abc import Iterable
from dataclasses import replace

from PIL import Image

from detector.errors import MediaError
from detector.media.video import read_frames, thin
from detector.storage import replacing, sha256_of
from trainer.data.preparing import cache_folder
from trainer.data.sample import Sample


def video_stills(samples: Iterable[Sample]) -> list[Sample]:
    """The frame one second into each video whose picture has one label throughout, with its source and role."""
    stills = []
    for sample in samples:
        if sample.collection != "video" or sample.picture_fake is None or sample.forged_periods(sample.picture_fake):
            continue
        try:
            file = cache_folder("stills", video_stills) / sha256_of(sample.path) / f"{sample.path.stem[:100]}.jpg"
            if not file.exists():
                *_, frame = itertools.islice(thin(read_frames(sample.path), 1), 2)
                with replacing(file) as scratch:
                    Image.fromarray(frame.pixels()).save(scratch, quality=90)
        except (MediaError, FileNotFoundError, ValueError):  # Unreadable videos are reported where they are scored.
            continue
        stills.append(replace(sample, path=file, collection="faces", fake=sample.picture_fake, sound_fake=None))
    return stills
