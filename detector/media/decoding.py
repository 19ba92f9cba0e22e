"""Decode one stream, with times counted from the start of the file."""

import itertools
from collections.abc import Iterator
from typing import Any

import av
from av.container import InputContainer

from detector.errors import MediaError
from detector.media.container import Coverage, decoder_options, start_s, stores_picture_times
from detector.media.limits import check_duration, check_frame_pixels
from detector.media.packets import read_packets, seconds


def decode(
    container: InputContainer, stream: av.VideoStream | av.AudioStream, coverage: Coverage
) -> Iterator[tuple[float, Any]]:
    """Yield (seconds, frame). Damage is skipped, and noted in `coverage`."""
    origin_s, next_s, name = start_s(container), 0.0, "picture" if stream.type == "video" else "sound"
    by_decoding_time, delay_s = stream.type == "video" and not stores_picture_times(container), None
    for frame in _frames(container, stream, coverage):
        stamp = frame.dts if by_decoding_time else frame.pts
        time_s = next_s if stamp is None else seconds(stamp, stream) - origin_s
        if by_decoding_time and stamp is not None:
            delay_s = time_s - next_s if delay_s is None else delay_s  # A decoder holds a few frames back.
            time_s -= delay_s
        next_s = coverage.decoded_s[name] = time_s + seconds(frame.duration or 0, stream)
        coverage.end_s = max(coverage.end_s, next_s)
        coverage.damaged |= frame.is_corrupt
        check_duration(time_s)
        yield time_s, frame


def _frames(container: InputContainer, stream: av.VideoStream | av.AudioStream, coverage: Coverage) -> Iterator[Any]:
    stream.codec_context.options = decoder_options()
    last = av.Packet()  # Empty, which makes the decoder give up the frames that it holds back.
    last.stream = stream
    if stream.time_base:
        last.time_base = stream.time_base
    for packet in itertools.chain(read_packets(container, [stream], coverage), [last]):
        if packet.has_sidedata("encryption_info"):
            raise MediaError("The file is encrypted against copying, so it can't be decoded.")
        try:
            frames = packet.decode()
        except (av.FFmpegError, OSError):
            coverage.damaged = True
            if isinstance(stream, av.VideoStream):
                check_frame_pixels(stream.width * stream.height)
        else:
            yield from frames
