"""What rooms, microphones and codecs do to speech. Both classes get it alike."""

import io

import av
import numpy as np
from numpy.random import Generator
from scipy import signal

from detector.arrays import Floats
from detector.media.sound import SAMPLE_RATE

# Container, encoder, sample rate and the range of bit rates.
CODECS = (
    ("mp3", "libmp3lame", SAMPLE_RATE, (24_000, 64_000)),
    ("adts", "aac", SAMPLE_RATE, (20_000, 48_000)),
    ("ogg", "libopus", SAMPLE_RATE, (10_000, 24_000)),
    ("wav", "pcm_mulaw", 8000, (64_000, 64_000)),
)
CODEC_SHARES = (0.35, 0.35, 0.18, 0.12)


def degrade_speech(samples: Floats, rng: Generator) -> Floats:
    """The same length as `samples`."""
    degraded = samples.astype(np.float64)
    if rng.random() < 0.3:
        degraded = add_reverberation(degraded, rng)
    if rng.random() < 0.5:
        degraded = signal.lfilter([1, rng.uniform(-0.7, 0.7)], [1], degraded)  # A brighter or duller microphone.
    if rng.random() < 0.45:
        degraded = add_noise(degraded, rng.uniform(15, 40), rng)
    degraded = (0.7 * degraded / max(np.abs(degraded).max(), 1e-9)).astype(np.float32)
    if rng.random() < 0.7:
        container, codec, rate, (low, high) = CODECS[rng.choice(len(CODECS), p=CODEC_SHARES)]
        degraded = through_codec(degraded, container, codec, rate, int(rng.integers(low, high + 1)))
    return degraded


def add_reverberation(samples: Floats, rng: Generator) -> Floats:
    length = round(rng.uniform(0.15, 0.6) * SAMPLE_RATE)
    tail = rng.standard_normal(length) * np.logspace(0, -3, length)
    response = np.concatenate([[1], rng.uniform(0.2, 0.8) * tail / np.linalg.norm(tail)])
    return signal.fftconvolve(samples, response)[: len(samples)]


def add_noise(samples: Floats, snr_db: float, rng: Generator) -> Floats:
    noise = signal.lfilter([1], [1, -rng.uniform(0, 0.98)], rng.standard_normal(len(samples)))
    return samples + noise * samples.std() / noise.std() * 10 ** (-snr_db / 20)


def through_codec(samples: Floats, container: str, codec: str, rate: int, bit_rate: int) -> Floats:
    encoded = io.BytesIO()
    with av.open(encoded, "w", container) as output:
        stream = output.add_stream(codec, rate, layout="mono", bit_rate=bit_rate)
        assert isinstance(stream, av.AudioStream)
        frame = av.AudioFrame.from_ndarray(samples[None], "flt", "mono")
        frame.sample_rate, frame.pts = SAMPLE_RATE, 0
        output.mux([*stream.encode(frame), *stream.encode(None)])
    encoded.seek(0)
    resampler = av.AudioResampler("flt", "mono", SAMPLE_RATE)
    with av.open(encoded, "r") as source:
        chunks = [
            part.to_ndarray()[0] for frame in [*source.decode(audio=0), None] for part in resampler.resample(frame)
        ]
    decoded = np.concatenate(chunks)[-len(samples) :]
    return np.pad(decoded, (0, len(samples) - len(decoded)))
