"""Stream a video's frames in order, upright and with their true times."""

import contextlib
import functools
import itertools
import math
import operator
import struct
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import av
import cv2
import numpy as np
from av.format import Flags
from av.video.reformatter import ColorPrimaries, ColorTrc, VideoReformatter

from detector.arrays import Pixels
from detector.errors import MediaError
from detector.media.container import (
    Coverage,
    decode,
    has_flag,
    open_container,
    picture_stream,
    start_s,
    stores_picture_times,
)
from detector.media.interlacing import PROGRESSIVE, deinterlaced

NO_FRAMES = "No frame of the video could be decoded: the file is cut off or damaged."
TIME_TOLERANCE_S = 1e-3
HDR_TRANSFERS = (ColorTrc.SMPTE2084, ColorTrc.ARIB_STD_B67)  # PQ and HLG.
ORDINARY_COLOURS: dict[str, Any] = {"dst_color_trc": ColorTrc.BT709, "dst_color_primaries": ColorPrimaries.BT709}
SEEK_BACK_S = (0, 12, 60)
MIN_RATE_TO_SKIP_HZ = 12  # In a slower video, every frame may be needed.


class _Orientation(NamedTuple):
    transposed: bool = False
    mirrored: bool = False
    upside_down: bool = False

    @classmethod
    def of(cls, frame: av.VideoFrame) -> "_Orientation":
        """From the whole display matrix, since its angle alone takes a selfie's mirroring for a half turn."""
        matrix = frame.side_data.get("DISPLAYMATRIX")
        if matrix is None:
            return cls()
        a, b, _, c, d = struct.unpack_from("5i", bytes(matrix))
        return cls(False, a < 0, d < 0) if abs(a) >= abs(b) else cls(True, c < 0, b < 0)

    def apply(self, pixels: Pixels) -> Pixels:
        pixels = cv2.transpose(pixels) if self.transposed else pixels
        pixels = cv2.flip(pixels, 1) if self.mirrored else pixels
        return cv2.flip(pixels, 0) if self.upside_down else pixels


@dataclass(frozen=True)
class Frame:
    """A decoded frame. Conversion to RGB costs as much as decoding, so it waits until asked for."""

    time_s: float
    _decoded: av.VideoFrame
    _pixel_aspect: float
    _orientation: _Orientation
    _reformatter: VideoReformatter

    @property
    def duration_s(self) -> float:
        return float((self._decoded.duration or 0) * (self._decoded.time_base or 0))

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
        if self._decoded.color_trc in HDR_TRANSFERS:  # Read as ordinary video, it would look washed out.
            source = operator.attrgetter("width", "height", "format.name", "color_trc", "color_range")(self._decoded)
            mapper = _tone_mapper(threading.get_ident(), source, size)
            rgb = mapper.reformat(self._decoded, *size, "rgb24", threads=1, **ORDINARY_COLOURS)
        else:
            rgb = self._reformatter.reformat(self._decoded, *size, "rgb24", threads=1)
        pixels: Pixels = np.ascontiguousarray(rgb.to_ndarray())
        return self._orientation.apply(pixels)


@functools.lru_cache(4)
def _tone_mapper(thread: int, source: tuple[Any, ...], size: tuple[int, int]) -> VideoReformatter:
    """Kept, since each takes seconds to build its table."""
    return VideoReformatter()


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
        is_timed = stores_picture_times(container)  # Otherwise a frame's time follows from all those before it.
        can_skip = is_timed and stream.codec_context.field_order in PROGRESSIVE  # Deinterlacing reads the neighbours.
        if references_only and can_skip and (stream.average_rate or 0) >= MIN_RATE_TO_SKIP_HZ:
            stream.codec_context.skip_frame = "NONREF"
        if from_s > 0 and is_timed and not has_flag(container, Flags.ts_discont):  # There, times may recur.
            container.seek(int((start_s(container) + from_s) * av.time_base))
        pixel_aspect, orientation, reformatter = float(stream.sample_aspect_ratio or 1), None, VideoReformatter()
        for time_s, decoded in deinterlaced(decode(container, stream, coverage or Coverage())):
            orientation = orientation or _Orientation.of(decoded)
            yield Frame(time_s, decoded, pixel_aspect, orientation, reformatter)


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
