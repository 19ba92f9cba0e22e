"""Stream a video's frames in order, upright and with their true times."""

import contextlib
import itertools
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
SEEK_BACK_S = (0, 12, 60)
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

    @property
    def is_whole(self) -> bool:
        return self.is_key and not self._decoded.is_corrupt

    @property
    def longer_side(self) -> float:
        return max(self._decoded.width * self._pixel_aspect, self._decoded.height)

    def pixels(self, max_side: int | None = None) -> Pixels:
        """As a player shows it: rotated, with square pixels. `max_side` shrinks it to fit."""
        width, height = self._decoded.width * self._pixel_aspect, float(self._decoded.height)
        scale = min(1.0, max_side / self.longer_side) if max_side else 1.0
        size = max(1, round(width * scale)), max(1, round(height * scale))
        rgb = self._reformatter.reformat(self._decoded, *size, "rgb24", threads=1)
        pixels: Pixels = np.ascontiguousarray(rgb.to_ndarray())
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
    for frame in frames_from(path, time_s):
        if shown and frame.time_s > time_s + TIME_TOLERANCE_S:
            break
        shown = frame
    if shown is None:
        raise MediaError(NO_FRAMES)
    return shown


def frames_from(path: Path, time_s: float) -> Iterator[Frame]:
    """Frames from no later than `time_s`. An index may point too late, or at a frame that can't be decoded alone."""
    for from_s in (time_s - back_s for back_s in SEEK_BACK_S if back_s < time_s):
        frames = read_frames(path, from_s=from_s)
        with contextlib.suppress(av.FFmpegError, OSError):
            first = next(frames, None)
            if first and first.is_whole and first.time_s <= time_s + TIME_TOLERANCE_S:
                return itertools.chain([first], frames)
    return read_frames(path)
