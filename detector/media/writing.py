"""Encode pictures and sound as an MP4 that any browser plays."""

import heapq
import itertools
from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import numpy as np

from detector.arrays import Floats, Pixels

TIME_BASE = Fraction(1, 1000)

Timed = Iterator[tuple[float, Any, Any]]
"""Times, with the stream and the frame to encode."""


def write_mp4(
    target: Path,
    pictures: Iterator[tuple[float, Pixels]],
    sound: Iterable[Floats] | None,
    sound_rate: int,
    reached: Callable[[float], None] = lambda time_s: None,
    crf: int = 23,
) -> None:
    """`pictures` are (time, picture) pairs, and `sound` is consecutive mono chunks. Either may be empty."""
    with av.open(str(target), "w", "mp4", container_options={"movflags": "+faststart"}) as output:
        tracks = []
        if first := next(pictures, None):
            video = output.add_stream("libx264", 30, options={"preset": "superfast", "crf": str(crf), "g": "60"})
            video.height, video.width = (max(2, length // 2 * 2) for length in first[1].shape[:2])
            video.pix_fmt, video.codec_context.time_base = "yuv420p", TIME_BASE
            tracks.append(_picture_frames(video, itertools.chain([first], pictures)))
        if sound is not None:
            audio = output.add_stream("aac", sound_rate, options={"aac_coder": "fast"}, layout="mono")
            tracks.append(_sound_frames(audio, sound))
        for time_s, stream, frame in heapq.merge(*tracks, key=lambda item: item[0]):
            reached(time_s)
            output.mux(stream.encode(frame))
        output.mux([packet for stream in output.streams.video for packet in stream.encode(None)])
        output.mux([packet for stream in output.streams.audio for packet in stream.encode(None)])


def _picture_frames(stream: av.VideoStream, pictures: Iterator[tuple[float, Pixels]]) -> Timed:
    last_pts = -1
    for time_s, pixels in pictures:
        frame = av.VideoFrame.from_ndarray(pixels, "rgb24")
        frame.pts = last_pts = max(last_pts + 1, round(time_s / TIME_BASE))
        frame.time_base = TIME_BASE
        yield time_s, stream, frame


def _sound_frames(stream: av.AudioStream, chunks: Iterable[Floats]) -> Timed:
    written = 0
    for chunk in filter(len, chunks):
        frame = av.AudioFrame.from_ndarray(np.nan_to_num(chunk[None]).clip(-1, 1), "flt", "mono")
        frame.sample_rate, frame.pts, frame.time_base = stream.rate, written, Fraction(1, stream.rate)
        yield written / stream.rate, stream, frame
        written += len(chunk)
