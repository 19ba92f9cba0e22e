"""Stream a video's frames in order, upright and with their true times."""

import contextlib
import itertools
import math
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

import av
import cv2
import numpy as np
from av.format import Flags
from av.video.reformatter import VideoReformatter
from numpy.typing import NDArray

from detector.arrays import Pixels
from detector.errors import MediaError
from detector.media import colours
from detector.media.container import (
    Coverage,
    has_flag,
    open_container,
    picture_stream,
    start_s,
    stores_picture_times,
)
from detector.media.decoding import decode
from detector.media.interlacing import PROGRESSIVE, deinterlaced
from detector.media.limits import check_frame_pixels

NO_FRAMES = "No frame of the video could be decoded: the file is cut off or damaged."
TIME_TOLERANCE_S = 1e-3
MAX_STRETCH = 4  # Anamorphic formats stay under 3, so more is a damaged header.
TRANSPARENT_FORMATS = ("rgba", "bgra", "rgba64be", "ya8", "pal8")  # Of animated GIFs and PNGs.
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
        return max(self._shown_size)

    @property
    def _shown_size(self) -> tuple[float, float]:
        """Stretched and never squeezed, so that no detail is lost."""
        aspect = self._pixel_aspect
        return self._decoded.width * max(1.0, aspect), self._decoded.height / min(1.0, aspect)

    def pixels(self, max_side: int | None = None) -> Pixels:
        """As a player shows it: rotated, with square pixels. `max_side` shrinks it to fit."""
        scale = min(1.0, max_side / self.longer_side) if max_side else 1.0
        width, height = (max(1, round(length * scale)) for length in self._shown_size)
        transfer, primaries = self._decoded.color_trc, self._decoded.color_primaries
        if transfer in colours.HDR_TRANSFERS:
            pixels = colours.tone_mapped(self._converted(width, height, "rgb48le"), transfer, primaries)
        elif self._decoded.format.name in TRANSPARENT_FORMATS:
            pixels = colours.on_white(self._converted(width, height, "rgba"))
        else:
            pixels = colours.in_ordinary_gamut(self._converted(width, height, "rgb24"), primaries)
        return self._orientation.apply(pixels)

    def _converted(self, width: int, height: int, layout: str) -> NDArray[Any]:
        try:
            converted = self._reformatter.reformat(self._decoded, width, height, layout, threads=1)
        except (av.FFmpegError, OSError) as error:
            raise MediaError("The video stores its colours in a way that Unseam can't convert.") from error
        return np.ascontiguousarray(converted.to_ndarray())


def read_frames(
    path: Path, coverage: Coverage | None = None, *, from_s: float = 0.0, references_only: bool = False
) -> Iterator[Frame]:
    """Every frame from the key frame at or before `from_s`.

    `references_only` skips the frames that no other frame is predicted from, which saves decoding them.
    """
    with open_container(path) as container:
        stream = picture_stream(container)
        if stream is None or stream.codec_context is None:
            raise MediaError("The file holds no video that Unseam can decode.")
        stream.thread_type = "AUTO"
        is_timed = stores_picture_times(container)  # Otherwise a frame's time follows from all those before it.
        can_skip = is_timed and stream.codec_context.field_order in PROGRESSIVE  # Deinterlacing reads the neighbours.
        if references_only and can_skip and (stream.average_rate or 0) >= MIN_RATE_TO_SKIP_HZ:
            stream.codec_context.skip_frame = "NONREF"
        if from_s > 0 and is_timed and not has_flag(container, Flags.ts_discont):  # There, times may recur.
            container.seek(int((start_s(container) + from_s) * av.time_base))
        # A container's ratio overrides the codec's, which a broadcast changes between programmes.
        stated = stream.sample_aspect_ratio
        overriding = stated if stated != stream.codec_context.sample_aspect_ratio else None
        orientation, reformatter, size, aspect = None, VideoReformatter(), None, 1.0
        for time_s, decoded in deinterlaced(decode(container, stream, coverage or Coverage())):
            if decoded.key_frame or size != (decoded.width, decoded.height):
                size = decoded.width, decoded.height
                check_frame_pixels(math.prod(size))
                aspect = _plausible(overriding or stream.codec_context.sample_aspect_ratio or stated)
            orientation = orientation or _Orientation.of(decoded)
            yield Frame(time_s, decoded, aspect, orientation, reformatter)


def _plausible(aspect: Fraction | None) -> float:
    return float(aspect) if aspect and 1 / MAX_STRETCH <= aspect <= MAX_STRETCH else 1.0


class Clock:
    """Picks the first frame in each tick, so that sampling doesn't depend on the frame rate."""

    def __init__(self, rate_hz: float) -> None:
        self._rate_hz, self._last = rate_hz, -math.inf

    def ticks(self, frame: Frame) -> bool:
        before, self._last = self._last, max(self._last, math.floor((frame.time_s + TIME_TOLERANCE_S) * self._rate_hz))
        return self._last > before


def thin(frames: Iterator[Frame], rate_hz: float) -> Iterator[Frame]:
    return filter(Clock(rate_hz).ticks, frames)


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
