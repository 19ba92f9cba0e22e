"""Open a video or sound file, and read its streams on one clock."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

import av
from av.container import InputContainer
from av.format import Flags

from detector.errors import MediaError
from detector.media.limits import check_duration

# Only formats that hold their own media: a playlist would make FFmpeg open other files or URLs.
SELF_CONTAINED_FORMATS = (
    "mov,matroska,avi,mpegts,mpeg,mpegvideo,flv,asf,ogg,mxf,dv,gif,apng,h264,hevc,m4v,ivf,yuv4mpegpipe,"
    "wav,w64,mp3,aac,flac,amr,aiff,caf,au,ac3,eac3,wv,ape"
)
RESTART_S = 0.5


@dataclass
class Coverage:
    """What a pass over a stream has read so far."""

    end_s: float = 0.0
    damaged: bool = False


@contextmanager
def open_container(path: Path) -> Iterator[InputContainer]:
    options = {"format_whitelist": SELF_CONTAINED_FORMATS, "protocol_whitelist": "none"}
    # By descriptor, so that FFmpeg never sees the name: it would trust an extension, and expand a pattern.
    with path.open("rb") as named, open(named.fileno(), "rb", closefd=False) as file:
        try:
            container = av.open(file, "r", container_options=options, metadata_errors="replace")
        except (av.FFmpegError, OSError) as error:
            raise MediaError(
                "The file is not a video, image or recording that Unseam can read, or it is cut off or damaged."
            ) from error
        with container:
            yield container


def picture_stream(container: InputContainer) -> av.VideoStream | None:
    """The moving picture, if any. Cover art is not one."""
    moving = (s for s in container.streams.video if not s.disposition & av.stream.Disposition.attached_pic)
    return next(moving, None)


def sound_stream(container: InputContainer) -> av.AudioStream | None:
    """The sound track that a player would choose."""
    best = container.streams.best("audio")
    return best if isinstance(best, av.AudioStream) else None


def has_flag(container: InputContainer, flag: Flags) -> bool:
    return bool(container.format.flags & cast(int, flag.value))


def stores_picture_times(container: InputContainer) -> bool:
    """These formats give only the order of decoding. What FFmpeg guesses from it is scrambled by B-frames."""
    return container.format.name not in ("avi", "asf") and not has_flag(container, Flags.no_timestamps)


def start_s(container: InputContainer) -> float:
    return (container.start_time or 0) / av.time_base


def decode(
    container: InputContainer, stream: av.VideoStream | av.AudioStream, coverage: Coverage
) -> Iterator[tuple[float, Any]]:
    """Yield (seconds from the start of the file, frame). Damage is skipped, and noted in `coverage`."""
    origin_s, next_s, end_s, may_restart = start_s(container), 0.0, 0.0, has_flag(container, Flags.ts_discont)
    by_decoding_time, delay_s = stream.type == "video" and not stores_picture_times(container), None
    for packet in _packets(container, stream, coverage):
        coverage.damaged |= packet.is_corrupt
        if packet.pts is not None:  # Packets, since a decoder may be skipping frames.
            packet_end_s = float((packet.pts + (packet.duration or 0)) * packet.time_base) - origin_s
            end_s = max(end_s, packet_end_s)
            coverage.end_s = max(coverage.end_s, end_s)
        try:
            frames = packet.decode()
        except av.FFmpegError:
            coverage.damaged = True
            continue
        for frame in frames:
            stamp = frame.dts if by_decoding_time else frame.pts
            time_s = next_s if stamp is None else float(stamp * (stream.time_base or 0)) - origin_s
            if by_decoding_time and stamp is not None:
                delay_s = time_s - next_s if delay_s is None else delay_s  # A decoder holds a few frames back.
                time_s -= delay_s
            if may_restart and time_s < next_s - RESTART_S:  # Recordings that were joined end to end.
                origin_s, time_s = origin_s - (end_s - time_s), end_s
            next_s = time_s + float((frame.duration or 0) * (frame.time_base or stream.time_base or 0))
            coverage.end_s = max(coverage.end_s, next_s)
            check_duration(time_s)
            yield time_s, frame


def _packets(container: InputContainer, stream: av.VideoStream | av.AudioStream, coverage: Coverage) -> Iterator[Any]:
    try:
        yield from container.demux(stream)
    except av.FFmpegError:
        coverage.damaged = True
