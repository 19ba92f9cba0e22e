import numpy as np
import pytest
from made_media import speech, write_sound
from planted import tracked
from scipy import signal

from detector.measures.voice_quality import measure_voice_quality, voice_quality_of
from detector.media.sound import SAMPLE_RATE

FORMANTS_HZ = (700, 1250, 2600, 3500, 4400)
OVERSAMPLING = 12


def vowel(pitch_hz=110, jitter=0.0, shimmer=0.0, noise_db=None):
    """Two seconds of pulses through a vocal tract, with the jitter and shimmer that they truly have, in per cent."""
    rng, rate, count = np.random.default_rng(0), OVERSAMPLING * SAMPLE_RATE, 2 * pitch_hz
    periods, amplitudes = (1 + jitter * rng.standard_normal(count)) / pitch_hz, 1 + shimmer * rng.standard_normal(count)
    pulses = np.zeros(round(periods.sum() * rate) + 1)
    pulses[(periods.cumsum() * rate).round().astype(int)] = amplitudes
    samples = signal.lfilter([1], [1, -0.95], signal.resample_poly(pulses - pulses.mean(), 1, OVERSAMPLING))
    for hertz in FORMANTS_HZ:
        radius = np.exp(-np.pi * 130 / SAMPLE_RATE)
        samples = signal.lfilter([1], [1, -2 * radius * np.cos(2 * np.pi * hertz / SAMPLE_RATE), radius**2], samples)
    samples /= 8 * samples.std()
    if noise_db is not None:
        samples += rng.standard_normal(len(samples)) * samples.std() * 10 ** (noise_db / 20)
    return samples, *(100 * np.abs(np.diff(values)).mean() / values.mean() for values in (periods, amplitudes))


def quality_of(samples):
    return voice_quality_of(samples, [(0, len(samples) / SAMPLE_RATE)])


@pytest.mark.parametrize("pitch_hz", [85, 140, 260])
def test_a_known_pitch_is_read_back(pitch_hz):
    quality = quality_of(vowel(pitch_hz)[0])
    assert quality.pitch_hz == pytest.approx(pitch_hz, rel=0.01)
    assert quality.jitter_percent < 0.2 and quality.shimmer_percent < 1.5


@pytest.mark.parametrize("jitter", [0.004, 0.012])
def test_known_jitter_is_read_back(jitter):
    samples, planted, _ = vowel(jitter=jitter)
    assert quality_of(samples).jitter_percent == pytest.approx(planted, rel=0.2)


def test_known_shimmer_is_read_back():
    samples, _, planted = vowel(shimmer=0.06)
    assert quality_of(samples).shimmer_percent == pytest.approx(planted, rel=0.2)


@pytest.mark.parametrize("ratio_db", [10, 20])
def test_a_known_harmonics_to_noise_ratio_is_read_back(ratio_db):
    assert quality_of(vowel(noise_db=-ratio_db)[0]).harmonics_to_noise_db == pytest.approx(ratio_db, abs=1.5)


def test_known_formants_are_read_back():
    assert quality_of(vowel()[0]).formants_hz == pytest.approx(FORMANTS_HZ[:3], rel=0.06)


def test_a_known_bandwidth_is_read_back(tmp_path):
    narrow = signal.fftconvolve(speech(), signal.firwin(801, 3400, fs=SAMPLE_RATE), "same")
    path = write_sound(tmp_path / "call.wav", narrow, rate=44_100)
    assert measure_voice_quality(tracked(path)).bandwidth_hz == pytest.approx(3400, abs=200)


def test_noise_has_no_pitch():
    assert "steady pitch" in quality_of(np.random.default_rng(0).normal(0, 0.1, SAMPLE_RATE)).reason
