"""How well the pulse and the lip offset are read back from real footage.

python benchmarks/measurements.py CORPUS
"""

import argparse
import sys
import tempfile
from pathlib import Path

import cv2
import numpy as np
from tqdm import tqdm

from detector.faces.following import follow
from detector.measures.face_series import face_series
from detector.measures.lip_sync import lip_sync_of
from detector.measures.pulse import measure_pulse, pulse_of
from detector.measures.spectrogram import band_levels
from detector.media.probe import probe
from detector.media.sound import SAMPLE_RATE, read_sound
from detector.media.writing import write_mp4
from trainer.data.readers import read_dataset

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from planted import tracked

PULSE_TINT = 0.02 * np.array([0.33, 0.77, 0.53], np.float32)
PLANTED_BPM = (55, 72, 96, 120)
SECONDS = 10


def with_pulse(analysis, bpm):
    for frame, pixels, faces in follow(Path(analysis.path), analysis.tracks[:1], analysis.duration_s):
        if frame.time_s >= SECONDS:
            return
        mask = np.zeros(pixels.shape[:2], np.uint8)
        for face in faces.values():
            cv2.fillConvexPoly(mask, cv2.convexHull(face.landmarks[:, :2].astype(np.int32)), 1)
        skin = pixels[mask > 0] * (1 + PULSE_TINT * np.sin(2 * np.pi * bpm / 60 * frame.time_s))
        pixels[mask > 0] = (skin + np.random.default_rng(0).random(skin.shape)).clip(0, 255)
        yield frame.time_s, pixels


def planted_pulses(corpus):
    errors = []
    with tempfile.TemporaryDirectory() as folder:
        for path in tqdm(sorted(corpus.glob("video/originals/real/*")), "Pulse", leave=False):
            analysis = tracked(path)
            for bpm in PLANTED_BPM:
                write_mp4(planted := Path(folder) / "planted.mp4", with_pulse(analysis, bpm), None, 0, crf=18)
                errors.append(abs((measure_pulse(tracked(planted))[0].bpm or np.nan) - bpm))
    right, wrong, none = (sum(found) for found in (np.less_equal(errors, 3), np.greater(errors, 3), np.isnan(errors)))
    print(f"Planted pulses: {right} read within 3 bpm, {wrong} read wrongly, {none} given no rate.")


def lip_offsets(clips):
    shifted = [
        (
            lip_sync_of(series, band_levels(sound)).offset_ms,
            lip_sync_of(series, band_levels(np.roll(sound, ms * SAMPLE_RATE // 1000))).offset_ms,
            ms,
        )
        for series, sound in clips
        for ms in (-200, 200)
    ]
    read = [(own, after, ms) for own, after, ms in shifted if after is not None]
    absolute = sum(abs(after - ms) <= 80 for _, after, ms in read)
    relative = [abs(after - own - ms) <= 80 for own, after, ms in read if own is not None]
    strangers = [
        lip_sync_of(series, band_levels(clips[index - 7][1])).offset_ms for index, (series, _) in enumerate(clips)
    ]
    print(
        f"Lip offsets: {len(read)} of {len(shifted)} shifts measurable; {absolute} within 80 ms of the shift, and "
        f"{sum(relative)} of {len(relative)} within 80 ms once the clip's own offset is taken off. "
        f"Another clip's sound got an offset in {sum(offset is not None for offset in strangers)} of {len(strangers)}."
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    corpus = parser.parse_args().corpus
    genuine = [s.path for s in read_dataset(corpus / "video") if not s.fake and s.sound_fake is False]
    clips = [
        (max(people, key=lambda series: len(series.times_s)), read_sound(path))
        for path in tqdm(genuine[::2], "Lips", leave=False)
        if probe(path).has_sound and (people := face_series(tracked(path)))
    ]
    lip_offsets(clips)
    rated = sum(pulse_of(series).bpm is not None for series, _ in clips)
    print(f"Untouched clips given a pulse rate: {rated} of {len(clips)}.")
    planted_pulses(corpus)


if __name__ == "__main__":
    main()
