"""Decode a sound track to 16 kHz mono, on the same clock as the picture."""

from collections.abc import Iterator
from pathlib import Path

import av
import numpy as np

from detector.arrays import Floats
from detector.errors import MediaError
from detector.media.container import Coverage, decode, open_container, sound_stream

SAMPLE_RATE = 16_000
AUDIBLE = 1e-3  # -60 dB of full scale.
MAX_DRIFT_S = 0.1  # Timestamps wobble by less; a larger jump is a real gap.


def read_sound(path: Path, coverage: Coverage | None = None) -> Floats:
    """(samples,) float32. Sample n sounds n / SAMPLE_RATE seconds into the file: gaps become silence."""
    chunks = list(stream_sound(path, SAMPLE_RATE, coverage))
    if not chunks:
        raise MediaError("The sound track could not be decoded: it is empty, damaged or in an unknown codec.")
    return np.nan_to_num(np.concatenate(chunks), copy=False, posinf=0, neginf=0)


def sound_between(sound: Floats, start_s: float, end_s: float) -> Floats:
    return sound[round(start_s * SAMPLE_RATE) : round(end_s * SAMPLE_RATE)]


def stream_sound(path: Path, rate: int, coverage: Coverage | None = None) -> Iterator[Floats]:
    """Consecutive mono chunks at `rate`, starting at time zero."""
    track = examined_track(path)
    return iter(()) if track is None else _stream_track(path, track, rate, coverage or Coverage())


def examined_track(path: Path) -> int | None:
    """The stream that a player would choose, unless it is silent and another is not, as on many cameras."""
    with open_container(path) as container:
        best = sound_stream(container)
        decodable = [stream.index for stream in container.streams.audio if stream.codec_context]
        tracks = sorted(decodable, key=lambda index: best is None or index != best.index)
    for track in tracks if len(tracks) > 1 else ():
        if any(np.abs(chunk).max(initial=0) > AUDIBLE for chunk in _stream_track(path, track, SAMPLE_RATE, Coverage())):
            return track
    return next(iter(tracks), None)


def _stream_track(path: Path, track: int, rate: int, coverage: Coverage) -> Iterator[Floats]:
    with open_container(path) as container:
        stream = next(stream for stream in container.streams.audio if stream.index == track)
        resampler, source_format, expected_s = None, None, 0.0
        for time_s, frame in decode(container, stream, coverage):
            frame_format = (frame.format.name, frame.layout.name, frame.sample_rate)
            gap_s = time_s - expected_s
            is_gap = gap_s > (MAX_DRIFT_S if source_format else 0)
            if is_gap or frame_format != source_format:  # Broadcasts switch format midway.
                yield from _resample(resampler, None)
                resampler = av.AudioResampler("fltp", "stereo" if frame.layout.nb_channels == 2 else "mono", rate)
            if is_gap:
                yield np.zeros(round(gap_s * rate), np.float32)
                expected_s = time_s
            source_format = frame_format
            expected_s += frame.samples / frame.sample_rate
            yield from _resample(resampler, frame)
        yield from _resample(resampler, None)


def _resample(resampler: av.AudioResampler | None, frame: av.AudioFrame | None) -> Iterator[Floats]:
    for resampled in resampler.resample(frame) if resampler else ():
        channels: Floats = resampled.to_ndarray()
        mixed = channels.mean(0)
        # A miswired microphone puts the channels in opposite phase, and then they cancel.
        yield channels[0] if mixed @ mixed < 0.01 * (channels[0] @ channels[0]) else mixed
