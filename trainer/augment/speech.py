"""What rooms, microphones and codecs do to speech. Both classes get it alike."""

import contextlib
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
    ("wav", "g726", 8000, (16_000, 16_000)),
)
CODEC_SHARES = (0.3, 0.3, 0.2, 0.12, 0.08)


def degrade_speech(samples: Floats, rng: Generator) -> Floats:
    """The same length as `samples`."""
    degraded = samples.astype(np.float64)
    if rng.random() < 0.3:
        degraded = add_reverberation(degraded, rng)
    if rng.random() < 0.5:
        degraded = signal.lfilter([1, rng.uniform(-0.7, 0.7)], [1], degraded)  # A brighter or duller microphone.
    if rng.random() < 0.45:
        degraded = add_noise(degraded, rng.uniform(15, 40), rng)
    if rng.random() < 0.15:
        degraded = add_music(degraded, rng.uniform(8, 22), rng)
    degraded = (0.7 * degraded / max(np.abs(degraded).max(), 1e-9)).astype(np.float32)
    if (edit := rng.random()) < 0.25:
        degraded = cleaned_up(degraded, rng)
    elif edit < 0.35:
        degraded = repitched(degraded, 2 ** (rng.uniform(-4, 2) / 12))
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


def add_music(samples: Floats, snr_db: float, rng: Generator) -> Floats:
    """Plucked chords."""
    times_s, harmonics = np.arange(round(rng.uniform(0.25, 0.8) * SAMPLE_RATE)) / SAMPLE_RATE, np.arange(1, 7)[:, None]
    fading, bars = np.exp(-times_s * (rng.uniform(1, 4) + harmonics)) / harmonics ** rng.uniform(1, 2), []
    for root in rng.integers(40, 62, len(samples) // len(times_s) + 1):
        pitches_hz = 440 * 2 ** ((root + np.array([0, rng.integers(3, 5), 7, 12]) - 69) / 12)
        bars.append((np.sin(2 * np.pi * pitches_hz[:, None, None] * harmonics * times_s) * fading).sum((0, 1)))
    music = np.concatenate(bars)[: len(samples)]
    return samples + music * samples.std() / music.std() * 10 ** (-snr_db / 20)


def cleaned_up(samples: Floats, rng: Generator) -> Floats:
    """Noise reduction, often with a gate and a compressor, as in podcasts and calls."""
    steps = [("afftdn", f"nr={rng.uniform(10, 35):.0f}:nf={rng.uniform(-45, -25):.0f}")]
    steps += [("agate", f"threshold={rng.uniform(0.005, 0.04):.3f}"), ("acompressor", "")] * (rng.random() < 0.6)
    return _filtered(samples, steps)


def repitched(samples: Floats, factor: float) -> Floats:
    return _filtered(samples, [("asetrate", f"{SAMPLE_RATE * factor:.0f}"), ("atempo", f"{1 / factor:.4f}")])


def _filtered(samples: Floats, steps: list[tuple[str, str]]) -> Floats:
    graph, layout = av.filter.Graph(), f"sample_fmts=flt:sample_rates={SAMPLE_RATE}:channel_layouts=mono"
    source = graph.add_abuffer(sample_rate=SAMPLE_RATE, format="flt", layout="mono")
    nodes = [graph.add(name, options or None) for name, options in [*steps, ("aformat", layout), ("abuffersink", "")]]
    graph.link_nodes(source, *nodes).configure()
    graph.push(_frame(samples))
    graph.push(None)
    chunks = []
    with contextlib.suppress(EOFError):
        while True:
            chunks.append(graph.pull().to_ndarray()[0])
    return _as_long_as(samples, np.concatenate(chunks))


def _frame(samples: Floats) -> av.AudioFrame:
    frame = av.AudioFrame.from_ndarray(samples[None], "flt", "mono")
    frame.sample_rate, frame.pts = SAMPLE_RATE, 0
    return frame


def _as_long_as(samples: Floats, changed: Floats) -> Floats:
    return np.pad(changed[-len(samples) :], (0, max(0, len(samples) - len(changed))))


def through_codec(samples: Floats, container: str, codec: str, rate: int, bit_rate: int) -> Floats:
    encoded = io.BytesIO()
    with av.open(encoded, "w", container) as output:
        stream = output.add_stream(codec, rate, layout="mono", bit_rate=bit_rate)
        assert isinstance(stream, av.AudioStream)
        output.mux([*stream.encode(_frame(samples)), *stream.encode(None)])
    encoded.seek(0)
    resampler = av.AudioResampler("flt", "mono", SAMPLE_RATE)
    with av.open(encoded, "r") as source:
        chunks = [
            part.to_ndarray()[0] for frame in [*source.decode(audio=0), None] for part in resampler.resample(frame)
        ]
    return _as_long_as(samples, np.concatenate(chunks))
