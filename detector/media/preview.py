"""A copy that any browser plays, on the same clock as the analysis. The original is never changed."""

import heapq
import itertools
import shutil
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import numpy as np

from detector.arrays import Pixels
from detector.media.container import open_container, picture_stream, sound_stream, start_s
from detector.media.embedding import data_uri
from detector.media.image import read_image
from detector.media.probe import Media, probe
from detector.media.sound import stream_sound
from detector.media.video import read_frames, thin
from detector.progress import Progress, silent
from detector.storage import replacing

MAX_SIDE_PX = 854
MAX_RATE_HZ = 31.0
SOUND_RATE = 32_000
TIME_BASE = Fraction(1, 1000)


def thumbnail(path: Path) -> str:
    """A still picture as a data URI, since browsers can't show every format that can be analysed."""
    return data_uri(read_image(path), MAX_SIDE_PX)


def write_preview(path: Path, target: Path, progress: Progress = silent) -> None:
    """`target` becomes an MP4 with H.264 and AAC."""
    media = probe(path)
    with replacing(target) as scratch:
        if _plays_in_browsers(path):
            shutil.copyfile(path, scratch)
        else:
            frames = thin(read_frames(path), MAX_RATE_HZ) if media.kind == "video" else iter(())
            write_mp4(scratch, ((frame.time_s, frame.pixels(MAX_SIDE_PX)) for frame in frames), media, progress)


def _plays_in_browsers(path: Path) -> bool:
    with open_container(path) as container:
        picture, sound = picture_stream(container), sound_stream(container)
        return (
            container.metadata.get("major_brand", "").startswith(("iso", "mp4", "M4"))
            and abs(start_s(container)) < 0.1
            and (picture is None or (picture.codec_context.name == "h264" and picture.pix_fmt == "yuv420p"))
            and (sound is None or (sound.codec_context is not None and sound.codec_context.name == "aac"))
        )


def write_mp4(target: Path, pictures: Iterator[tuple[float, Pixels]], sound_from: Media, progress: Progress) -> None:
    """Encode (time, picture) pairs, with the sound of another file."""
    with av.open(str(target), "w", "mp4", container_options={"movflags": "+faststart"}) as output:
        tracks = []
        if first := next(pictures, None):
            video = output.add_stream("libx264", 30, options={"preset": "ultrafast", "crf": "23", "g": "30"})
            video.height, video.width = (max(2, length // 2 * 2) for length in first[1].shape[:2])
            video.pix_fmt, video.codec_context.time_base = "yuv420p", TIME_BASE
            tracks.append(_picture_frames(video, first, pictures))
        if sound_from.has_sound:
            audio = output.add_stream("aac", SOUND_RATE, options={"aac_coder": "fast"}, layout="mono")
            tracks.append(_sound_frames(audio, sound_from.path))
        for time_s, stream, frame in heapq.merge(*tracks, key=lambda item: item[0]):
            progress("Encoding", sound_from.fraction(time_s))
            output.mux(stream.encode(frame))
        for stream in (*output.streams.video, *output.streams.audio):
            output.mux(stream.encode(None))


def _picture_frames(
    stream: av.VideoStream, first: tuple[float, Pixels], rest: Iterator[tuple[float, Pixels]]
) -> Iterator[tuple[float, Any, Any]]:
    last_pts = -1
    for time_s, pixels in itertools.chain([first], rest):
        frame = av.VideoFrame.from_ndarray(pixels, "rgb24")
        frame.pts = last_pts = max(last_pts + 1, round(time_s / TIME_BASE))
        frame.time_base = TIME_BASE
        yield time_s, stream, frame


def _sound_frames(stream: av.AudioStream, path: Path) -> Iterator[tuple[float, Any, Any]]:
    written = 0
    for chunk in stream_sound(path, SOUND_RATE):
        if len(chunk):
            frame = av.AudioFrame.from_ndarray(np.nan_to_num(chunk[None]).clip(-1, 1), "flt", "mono")
            frame.sample_rate, frame.pts, frame.time_base = SOUND_RATE, written, Fraction(1, SOUND_RATE)
            yield written / SOUND_RATE, stream, frame
            written += len(chunk)
