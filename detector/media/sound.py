"""Decode a sound track to 16 kHz mono, on the same clock as the picture."""

from collections.abc import Iterator
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer

from detector.arrays import Floats
from detector.errors import MediaError
from detector.media.container import Coverage, open_container, sound_stream
from detector.media.decoding import decode
from detector.media.limits import check_duration

SAMPLE_RATE = 16_000
AUDIBLE = 1e-3  # -60 dB of full scale.
MAX_DRIFT_S = 0.1  # Timestamps wobble by less; a larger jump is a real gap.
PLAUSIBLE_RATES = range(1_000, 1_000_000)  # Resampling from any other could take all the memory there is.
MIN_LIKENESS = 0.5  # The correlation of two channels that carry the same sound.
MIN_ENERGY_SHARE = 0.01  # Of the loudest channel's, for another to be heard beside it.
BLOCK_S = 1.0  # Resampled at once: a codec's frames are so short that the calls would cost more than the work.


def read_sound(path: Path, coverage: Coverage | None = None, channel: int | None = None) -> Floats:
    """(samples,) float32. Sample n sounds n / SAMPLE_RATE seconds into the file: gaps become silence."""
    samples = bytearray()  # Grows in place, where joining chunks would hold hours of sound twice.
    for chunk in stream_sound(path, SAMPLE_RATE, coverage, channel):
        samples += chunk.data
    if not samples:
        raise MediaError("The sound track could not be decoded: it is empty, damaged or in an unknown codec.")
    return np.frombuffer(samples, np.float32)


def sound_between(sound: Floats, start_s: float, end_s: float) -> Floats:
    return sound[round(start_s * SAMPLE_RATE) : round(end_s * SAMPLE_RATE)]


def stream_sound(
    path: Path, rate: int, coverage: Coverage | None = None, channel: int | None = None
) -> Iterator[Floats]:
    """Consecutive chunks at `rate`, starting at time zero: of one channel, or of all of them mixed."""
    with open_container(path) as container:
        if stream := _examined(path, container):
            yield from _chunks(container, stream, rate, coverage or Coverage(), channel)


def examined_track(path: Path) -> int | None:
    with open_container(path) as container:
        stream = _examined(path, container)
        return stream.index if stream else None


def _examined(path: Path, container: InputContainer) -> av.AudioStream | None:
    """The track that a player would choose, unless it is silent and another is not, as on many cameras."""
    best = sound_stream(container)
    streams = sorted((s for s in container.streams.audio if s.codec_context), key=lambda stream: stream is not best)
    if len(streams) <= 1:
        return next(iter(streams), None)
    peaks = []
    for stream in streams:
        peaks.append(_peak(path, stream.index))
        if peaks[-1] > AUDIBLE:
            break
    return streams[peaks.index(max(peaks))]


def _peak(path: Path, track: int) -> float:
    """Reads no further than the first audible sound."""
    peak = 0.0
    with open_container(path) as container:
        for stream in (stream for stream in container.streams.audio if stream.index == track):
            for chunk in _chunks(container, stream, SAMPLE_RATE, Coverage()):
                if (peak := max(peak, float(np.abs(chunk).max(initial=0)))) > AUDIBLE:
                    break
    return peak


def _chunks(
    container: InputContainer, stream: av.AudioStream, rate: int, coverage: Coverage, channel: int | None = None
) -> Iterator[Floats]:
    run, source_format, expected_s = _Run(rate, coverage, channel), None, 0.0
    try:
        for time_s, frame in decode(container, stream, coverage):
            if frame.sample_rate not in PLAUSIBLE_RATES:
                coverage.damaged = True
                continue
            frame_format = (frame.format.name, frame.layout, frame.sample_rate)
            gap_s = time_s - expected_s
            is_gap = gap_s > (MAX_DRIFT_S if source_format else 0)
            coverage.missing_sound_s += gap_s if is_gap and source_format else 0
            if is_gap or frame_format != source_format:  # Broadcasts switch format midway.
                yield from run.end()
                run, source_format = _Run(rate, coverage, channel), frame_format
            if is_gap:
                yield from _silence(round(gap_s * rate), rate)
                expected_s = time_s
            expected_s += frame.samples / frame.sample_rate
            check_duration(expected_s - BLOCK_S)  # Timestamps may stand still while the sound goes on.
            yield from run.add(frame)
        yield from run.end()
    except av.FFmpegError:  # Damage can declare a format that nothing converts.
        coverage.damaged = True


def _silence(samples: int, rate: int) -> Iterator[Floats]:
    for start in range(0, samples, rate):
        yield np.zeros(min(rate, samples - start), np.float32)


class _Run:
    """Resamples a stretch of sound that has one format and no gap."""

    def __init__(self, rate: int, coverage: Coverage, channel: int | None) -> None:
        self._rate, self._coverage, self._channel = rate, coverage, channel
        self._waiting, self._resampler = av.AudioFifo(), av.AudioResampler("flt", rate=rate, threads=1)

    def add(self, frame: av.AudioFrame) -> list[Floats]:
        frame.pts = None  # The queue would insist on exact timestamps.
        self._waiting.write(frame)
        return self._resampled(self._waiting.read()) if self._waiting.samples >= BLOCK_S * frame.sample_rate else []

    def end(self) -> list[Floats]:
        return (self._resampled(self._waiting.read()) if self._waiting.samples else []) + self._resampled(None)

    def _resampled(self, block: av.AudioFrame | None) -> list[Floats]:
        return [self._mono(frame.to_ndarray().reshape(frame.samples, -1)) for frame in self._resampler.resample(block)]

    def _mono(self, samples: Floats) -> Floats:
        """From (samples, channels)."""
        channels = np.nan_to_num(samples.T.copy(), copy=False, posinf=0, neginf=0)
        if len(channels) == 1 or self._channel is not None:
            return channels[min(self._channel or 0, len(channels) - 1)]
        self._coverage.channels_apart_s.update(dict.fromkeys(_apart(channels), round(len(samples) / self._rate)))
        return _mixed(channels)


def are_alike(one: Floats, other: Floats) -> bool:
    """At any level, and in either phase."""
    one, other = one[: len(other)], other[: len(one)]
    return bool(np.dot(one, other) ** 2 > MIN_LIKENESS**2 * np.dot(one, one) * np.dot(other, other))


def _apart(channels: Floats) -> list[int]:
    """The channels with sounds of their own, if several have. One that is alone is as clear in the mix."""
    energies, own = np.einsum("ij,ij->i", channels, channels), list[int]()
    for number in np.flatnonzero(energies > max(MIN_ENERGY_SHARE * energies.max(), AUDIBLE**2 * channels.shape[1])):
        if not any(are_alike(channels[number], channels[other]) for other in own):
            own.append(int(number))
    return own if len(own) > 1 else []


def _mixed(channels: Floats) -> Floats:
    """Every channel counts, since recorders put a microphone on any of them."""
    mixed: Floats = channels.sum(0) / 2  # The mean of two. More are mostly quiet, so their mean would be faint.
    energies = np.einsum("ij,ij->i", channels, channels)
    # A miswired microphone puts channels in opposite phase, and then they cancel.
    return channels[energies.argmax()] if np.einsum("i,i", mixed, mixed) < 0.01 * energies.max() else mixed
