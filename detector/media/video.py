"""Stream a video's frames in order, upright and with their true times."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import av
import cv2
import numpy as np
from av.video.reformatter import VideoReformatter

from detector.arrays import Pixels
from detector.errors import MediaError
from detector.media.container import Coverage, decode, open_container, picture_stream, start_s

NO_FRAMES = "No frame of the video could be decoded: the file is cut off or damaged."
TIME_TOLERANCE_S = 1e-3
_QUARTER_TURNS = {1: cv2.ROTATE_90_COUNTERCLOCKWISE, 2: cv2.ROTATE_180, 3: cv2.ROTATE_90_CLOCKWISE}


@dataclass(frozen=True)
class Frame:
    """A decoded frame. Conversion to RGB costs as much as decoding, so it waits until asked for."""

    time_s: float
    _decoded: av.VideoFrame
    _pixel_aspect: float
    _reformatter: VideoReformatter

    @property
    def is_key(self) -> bool:
        return bool(self._decoded.key_frame)

    def pixels(self, max_side: int | None = None) -> Pixels:
        """As a player shows it: rotated, with square pixels. `max_side` shrinks it to fit."""
        width, height = self._decoded.width * self._pixel_aspect, float(self._decoded.height)
        scale = min(1.0, max_side / max(width, height)) if max_side else 1.0
        rgb = self._reformatter.reformat(self._decoded, round(width * scale), round(height * scale), "rgb24")
        pixels = np.ascontiguousarray(rgb.to_ndarray())
        turns = round(self._decoded.rotation / 90) % 4
        return cv2.rotate(pixels, _QUARTER_TURNS[turns]) if turns else pixels


def read_frames(
    path: Path, coverage: Coverage | None = None, *, from_s: float = 0.0, references_only: bool = False
) -> Iterator[Frame]:
    """Every frame from the key frame at or before `from_s`.

    `references_only` skips the frames that no other frame is predicted from, which saves decoding them.
    """
    with open_container(path) as container:
        stream = picture_stream(container)
        if stream is None:
            raise MediaError("The file holds no video.")
        stream.thread_type = "AUTO"
        if references_only:
            stream.codec_context.skip_frame = "NONREF"
        if from_s > 0:
            container.seek(int((start_s(container) + from_s) * av.time_base))
        pixel_aspect, reformatter = float(stream.sample_aspect_ratio or 1), VideoReformatter()
        for time_s, decoded in decode(container, stream, coverage or Coverage()):
            yield Frame(time_s, decoded, pixel_aspect, reformatter)


def thin(frames: Iterator[Frame], rate_hz: float) -> Iterator[Frame]:
    """The first frame in each tick of a fixed clock, so that sampling doesn't depend on the frame rate."""
    last_tick = -math.inf
    for frame in frames:
        tick = math.floor((frame.time_s + TIME_TOLERANCE_S) * rate_hz)
        if tick > last_tick:
            last_tick = tick
            yield frame


def frame_at(path: Path, time_s: float) -> Frame:
    """The frame on screen at `time_s`."""
    shown = None
    for frame in _frames_from(path, time_s):
        if shown and frame.time_s > time_s + TIME_TOLERANCE_S:
            break
        shown = frame
    if shown is None:
        raise MediaError(NO_FRAMES)
    return shown


def _frames_from(path: Path, time_s: float) -> Iterator[Frame]:
    """Frames from no later than `time_s`. Where the file has no usable index, that means from the start."""
    try:
        frames = read_frames(path, from_s=time_s)
        first = next(frames, None)
    except av.FFmpegError:
        first = None
    if first is None or first.time_s > time_s + TIME_TOLERANCE_S:
        yield from read_frames(path)
    else:
        yield first
        yield from frames
