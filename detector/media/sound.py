"""Decode a sound track to 16 kHz mono, on the same clock as the picture."""

from collections.abc import Iterator
from pathlib import Path

import av
import numpy as np

from detector.arrays import Floats
from detector.errors import MediaError
from detector.media.container import Coverage, decode, open_container, sound_stream

SAMPLE_RATE = 16_000
MAX_DRIFT_S = 0.1  # Timestamps wobble by less; a larger jump is a real gap.


def read_sound(path: Path, coverage: Coverage | None = None) -> Floats:
    """(samples,) float32. Sample n sounds n / SAMPLE_RATE seconds into the file: gaps become silence."""
    chunks = list(stream_sound(path, SAMPLE_RATE, coverage))
    if not chunks:
        raise MediaError("The sound track could not be decoded: it is empty, damaged or in an unknown codec.")
    return np.nan_to_num(np.concatenate(chunks), copy=False, posinf=0, neginf=0)


def stream_sound(path: Path, rate: int, coverage: Coverage | None = None) -> Iterator[Floats]:
    """Consecutive mono chunks at `rate`, starting at time zero."""
    with open_container(path) as container:
        stream = sound_stream(container)
        if stream is None or stream.codec_context is None:
            return
        resampler, source_format, expected_s = av.AudioResampler("flt", "mono", rate), None, 0.0
        for time_s, frame in decode(container, stream, coverage or Coverage()):
            frame_format = (frame.format.name, frame.layout.name, frame.sample_rate)
            gap_s = time_s - expected_s
            is_gap = gap_s > (MAX_DRIFT_S if source_format else 0)
            if source_format and (is_gap or frame_format != source_format):  # Broadcasts switch format midway.
                yield from _resample(resampler, None)
                resampler = av.AudioResampler("flt", "mono", rate)
            if is_gap:
                yield np.zeros(round(gap_s * rate), np.float32)
                expected_s = time_s
            source_format = frame_format
            expected_s += frame.samples / frame.sample_rate
            yield from _resample(resampler, frame)
        yield from _resample(resampler, None)


def _resample(resampler: av.AudioResampler, frame: av.AudioFrame | None) -> Iterator[Floats]:
    return (resampled.to_ndarray()[0] for resampled in resampler.resample(frame))
