"""A warm verdict on inputs of many sizes, beside the time that decoding alone takes.

    python benchmarks/scaling.py [--long]

`--long` adds a whole scan of a 30-minute video.
"""

import statistics
import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
from stock_pipelines import decode
from timing import UNSEAM, repeat_clip, whole_process, write_clip

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from made_media import EXAMPLES, hopper, speech, write_image, write_sound

import detector
from detector.media.sound import SAMPLE_RATE

CLIPS = [(360, 5, 1), (720, 10, 1), (720, 10, 5), (1080, 10, 1), (2160, 5, 1)]  # Height, seconds and faces.


def seconds(action, repeats=1):
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        action()
        times.append(time.perf_counter() - started)
    return statistics.median(times)


def report(title, path, repeats=1, is_video=False):
    verdict_s = seconds(lambda: detector.analyze(path), repeats)
    floor = f", {verdict_s / seconds(lambda: decode([str(path)])):.1f} times its decoding" if is_video else ""
    print(f"{title}: {verdict_s:.2f} s{floor}", flush=True)


if __name__ == "__main__":
    for example in ("photo.jpg", "forged-video.mp4"):
        detector.analyze(EXAMPLES / example)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        report("A 0.3 megapixel photo", EXAMPLES / "photo.jpg", 5)
        report("A 12 megapixel photo", write_image(folder / "a.jpg", cv2.resize(hopper(), (3464, 3464))), 3)
        report("A minute of speech", write_sound(folder / "a.wav", np.resize(speech(), 60 * SAMPLE_RATE)))
        for height, length_s, faces in CLIPS:
            clip = write_clip(folder / f"{height}.mp4", height, length_s, faces=faces)
            report(f"{length_s} s at {height}p, {faces} face(s)", clip, is_video=True)
        for minutes in (1, 30) if "--long" in sys.argv else (1,):
            clip = repeat_clip(folder / "360.mp4", folder / "long.mp4", 12 * minutes)
            print(
                "{} min at 360p, whole process: {:.0f} s, {:.2f} GB".format(
                    minutes, *whole_process(UNSEAM, "scan", clip)
                )
            )
