"""What the speed benchmarks share: clips of any size, and the time and memory of a whole process."""

import contextlib
import itertools
import subprocess
import sys
import time
from pathlib import Path

import av
import cv2
import numpy as np
import psutil

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from made_media import hopper, moved, speech, texture

from detector.media.probe import probe
from detector.media.sound import SAMPLE_RATE, read_sound
from detector.media.video import read_frames
from detector.media.writing import write_mp4

UNSEAM = Path(sys.executable).with_name("unseam")


def made_scene(faces):
    scene = texture(720, 1280)
    for number in range(faces):
        side, left = (400, 440) if faces == 1 else (240, 16 + 250 * number)
        scene[160 : 160 + side, left : left + side] = cv2.resize(hopper(), (side, side))
    return (moved(scene, right=20 * np.sin(index / 20)) for index in itertools.count())


def write_clip(target, height, seconds, source=None, faces=1):
    """H.264 with B-frames at 30 fps, and speech. A `source` video is repeated and padded to fit."""
    width = height * 16 // 9

    def fitted(pixels):
        scale = min(width / pixels.shape[1], height / pixels.shape[0])
        pixels = cv2.resize(pixels, None, fx=scale, fy=scale)[:height, :width]
        return np.pad(pixels, ((0, height - pixels.shape[0]), (0, width - pixels.shape[1]), (0, 0)))

    repeated = (frame.pixels() for _ in itertools.count() for frame in read_frames(source))
    frames = itertools.islice(repeated if source else made_scene(faces), round(30 * seconds))
    sound = read_sound(source) if source and probe(source).has_sound else speech()
    pictures = ((index / 30, fitted(pixels)) for index, pixels in enumerate(frames))
    write_mp4(target, pictures, [np.resize(sound, round(SAMPLE_RATE * seconds))], SAMPLE_RATE)
    return target


def repeat_clip(clip, target, times):
    """Without encoding it again."""
    with av.open(str(target), "w") as output:
        streams = []
        for turn in range(times):
            with av.open(str(clip)) as source:
                streams = streams or [output.add_stream_from_template(stream) for stream in source.streams]
                for packet in filter(lambda packet: packet.size, source.demux()):
                    shift = int(turn * (source.duration / av.time_base + 0.1) / packet.time_base)
                    packet.pts, packet.dts = packet.pts + shift, packet.dts + shift
                    packet.stream = streams[packet.stream.index]
                    output.mux(packet)
    return target


def whole_process(*command):
    """Seconds, and the peak of the memory of it and its children in GB."""
    started, peak = time.perf_counter(), 0
    with psutil.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with contextlib.suppress(psutil.Error, psutil.TimeoutExpired):
                peak = max(peak, sum(member.memory_info().rss for member in (process, *process.children(True))))
                process.wait(0.25)
    assert process.returncode == 0, command
    return time.perf_counter() - started, peak / 1e9
