"""How long a recording is, found without decoding it."""

import contextlib
import itertools

import av
from av.container import InputContainer
from av.format import Flags

from detector.media import limits
from detector.media.container import Coverage, has_flag, start_s
from detector.media.packets import read_packets, timed_streams

BY_BIT_RATE = ("aac", "ac3", "eac3", "amr", "dts", "mpegvideo")
SAMPLE_PACKETS = 20_000
SAMPLE_BYTES = 64 * 2**20


def states_its_length(container: InputContainer) -> bool:
    """Other formats leave FFmpeg to guess, from the first frames' bit rate or from a clock that may have been reset."""
    name = container.format.name
    is_bare_mp3 = name == "mp3" and not container.start_time  # The header that counts its frames also sets a start.
    is_guess = name in BY_BIT_RATE or is_bare_mp3 or has_flag(container, Flags.ts_discont)
    return (container.duration or 0) > 0 and not is_guess


def length_s(container: InputContainer) -> float | None:
    """Where the header won't do, this reads packets, so the container can't be decoded afterwards."""
    header_s = (container.duration or 0) / av.time_base
    if header_s <= 0:
        return _last_time_s(container) or None
    if header_s > limits.MAX_DURATION_S and not states_its_length(container):
        return _extrapolated_s(container) or None
    if container.format.name.startswith(("matroska", "nut")) and 0 < start_s(container) < header_s:
        return header_s - start_s(container)  # These state when they end.
    return header_s


def _last_time_s(container: InputContainer) -> float:
    """Browsers' recorders write no length. Nothing past the limit is read."""
    if has_flag(container, Flags.no_timestamps) or has_flag(container, Flags.ts_discont):
        return 0.0
    coverage = Coverage()
    with contextlib.suppress(av.FFmpegError, OSError):
        container.seek(int((start_s(container) + limits.MAX_DURATION_S) * av.time_base))
        for _ in read_packets(container, timed_streams(container), coverage):
            if coverage.end_s > limits.MAX_DURATION_S:
                break
    return coverage.end_s


def _extrapolated_s(container: InputContainer) -> float:
    coverage, position = Coverage(), 0
    for packet in itertools.islice(read_packets(container, timed_streams(container), coverage), SAMPLE_PACKETS):
        if (position := max(position, (packet.pos or 0) + packet.size)) > SAMPLE_BYTES:
            break
    return coverage.end_s * max(1.0, (container.size or 0) / max(1, position))
