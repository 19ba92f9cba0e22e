"""A file's packets in order, on a clock that never jumps."""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any

import av
from av.container import InputContainer
from av.format import Flags
from av.stream import Discard, Stream

from detector.media.container import Coverage, has_flag, start_s

# In formats whose clock may be reset, a larger step is a join between recordings. FFmpeg's tool does the same.
MAX_STEP_BACK_S = 0.5
MAX_STEP_AHEAD_S = 10.0


def read_packets(container: InputContainer, streams: Sequence[Stream], coverage: Coverage) -> Iterator[Any]:
    """As far as the file can be read. `coverage` follows them, since a decoder may be skipping frames."""
    origin_s, wanted = start_s(container), {stream.index for stream in streams}
    if has_flag(container, Flags.ts_discont):
        packets = _joined(_demux(container, timed_streams(container), coverage), origin_s)
    else:
        packets = _demux(container, streams, coverage)
    for packet in (packet for packet in packets if packet.stream_index in wanted):
        coverage.damaged |= packet.is_corrupt
        if packet.pts is not None:
            coverage.end_s = max(coverage.end_s, seconds(packet.pts + (packet.duration or 0), packet) - origin_s)
        if packet.size:  # An empty one repeats the last frame, but a decoder would take it for the end.
            yield packet


def timed_streams(container: InputContainer) -> list[Stream]:
    return [*container.streams.video, *container.streams.audio]


def seconds(ticks: int, timed: Any) -> float:
    """In the time base of a packet or a stream."""
    base = timed.time_base
    return float(ticks * base.numerator / base.denominator) if base else 0.0


def _demux(container: InputContainer, streams: Sequence[Stream], coverage: Coverage) -> Iterator[Any]:
    for stream in container.streams:
        if stream not in streams:
            stream.discard = Discard.all  # The sound of a large video is then read without the bytes of its picture.
    try:
        # Stop at the blank packets that PyAV adds at the end: it fails there if a stream began in mid-file.
        yield from itertools.takewhile(lambda packet: packet.size or packet.dts is not None, container.demux(*streams))
    except (av.FFmpegError, OSError):
        coverage.damaged = True


def _joined(packets: Iterator[Any], origin_s: float) -> Iterator[Any]:
    """Close the jumps. The first stream to jump sets the shift for all, which keeps lips and sound together."""
    shifts_s, nexts_s = dict[int, float](), dict[int, float]()
    latest_shift_s, end_s = 0.0, None
    for packet in packets:
        if packet.dts is not None and packet.time_base:
            index, time_s = packet.stream_index, seconds(packet.dts, packet)
            earliest_s = nexts_s.get(index, origin_s - MAX_STEP_AHEAD_S) - MAX_STEP_BACK_S
            latest_s = math.inf if end_s is None else end_s + MAX_STEP_AHEAD_S
            known = (shifts_s.get(index, latest_shift_s), latest_shift_s)
            shift_s = next((shift for shift in known if earliest_s <= time_s + shift <= latest_s), None)
            if shift_s is None:
                shift_s = latest_shift_s = (origin_s if end_s is None else end_s) - time_s
            shifts_s[index], nexts_s[index] = shift_s, time_s + shift_s + seconds(packet.duration or 0, packet)
            end_s = nexts_s[index] if end_s is None else max(end_s, nexts_s[index])
            if shift_s:
                ticks = round(shift_s / packet.time_base)
                packet.dts, packet.pts = packet.dts + ticks, None if packet.pts is None else packet.pts + ticks
        yield packet
