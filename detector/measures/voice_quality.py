"""Pitch, jitter, shimmer, harmonics-to-noise ratio, formants and bandwidth of the speech."""

from pathlib import Path

import numpy as np
import scipy

from detector.analysis import Analysis
from detector.arrays import Floats
from detector.measures.trace import Trace, trace_of
from detector.media.container import open_container
from detector.media.sound import SAMPLE_RATE, read_sound, sound_between, stream_sound
from detector.progress import Progress, silent
from detector.record import Record

PITCH_RANGE_HZ = (60, 500)
FRAME, HOP = 1024, 160  # 64 ms, every 10 ms.
MIN_PERIODICITY = 0.6
MIN_VOICED_FRAMES = 25
MIN_RUN_FRAMES = 6
MAX_SPEECH_S = 120.0  # The medians have long settled by then.
FORMANT_RATE, FORMANT_ORDER = 10_000, 10
WIDE_RATE = 48_000
BANDWIDTH_RANGE_DB = 60


class VoiceQuality(Record):
    pitch_hz: float | None = None  # Medians, over the voiced frames.
    pitch_spread_semitones: float | None = None
    jitter_percent: float | None = None  # The mean change in length from one cycle to the next.
    shimmer_percent: float | None = None  # The same, in amplitude.
    harmonics_to_noise_db: float | None = None
    formants_hz: list[float] = []
    bandwidth_hz: float | None = None  # The highest frequency with any energy.
    measured_s: float = 0.0
    reason: str | None = None
    pitch: Trace = Trace()
    spectrum: Trace = Trace()  # kHz, against dB under the peak.


def measure_voice_quality(analysis: Analysis, progress: Progress = silent) -> VoiceQuality:
    progress("Measuring the voice", None)
    path, spans = Path(analysis.path), [(window.start_s, window.end_s) for window in analysis.voice_windows]
    spans = spans[: 1 + np.searchsorted(np.cumsum([end_s - start_s for start_s, end_s in spans]), MAX_SPEECH_S)]
    quality = voice_quality_of(read_sound(path), spans)
    frequencies, decibels = _long_term_spectrum(path)
    return quality.model_copy(
        update={
            "bandwidth_hz": round(float(frequencies[decibels > -BANDWIDTH_RANGE_DB].max()), -2),
            "spectrum": trace_of([(frequencies / 1000, np.maximum(decibels, -100))]),
        }
    )


def voice_quality_of(sound: Floats, spans_s: list[tuple[float, float]]) -> VoiceQuality:
    stretches, periodicities, period_changes, amplitude_changes, formants = [], [], [], [], []
    for start_s, end_s in spans_s:
        samples = sound_between(sound, start_s, end_s).astype(np.float64)
        pitch, periodicity = _pitch(samples)
        voiced = np.flatnonzero(~np.isnan(pitch))
        stretches.append((start_s + np.arange(len(pitch)) * HOP / SAMPLE_RATE, pitch))
        periodicities += periodicity[voiced].tolist()
        formants += _formants(samples, voiced[::3])
        for run in np.split(voiced, np.flatnonzero(np.diff(voiced) > 1) + 1):
            if len(run) >= MIN_RUN_FRAMES:
                periods, amplitudes = _cycles(samples, pitch, int(run[0]) * HOP, int(run[-1]) * HOP)
                period_changes += _relative_changes(periods, limit=0.25)
                amplitude_changes += _relative_changes(amplitudes, limit=0.5)
    if len(periodicities) < MIN_VOICED_FRAMES or not period_changes or not amplitude_changes:
        return VoiceQuality(reason="too little of the speech has a steady pitch")
    pitches, periodic = np.concatenate([pitch for _, pitch in stretches]), min(float(np.median(periodicities)), 0.9999)
    return VoiceQuality(
        pitch_hz=round(float(np.nanmedian(pitches)), 1),
        pitch_spread_semitones=round(float(np.ptp(12 * np.log2(np.nanpercentile(pitches, [10, 90])))), 1),
        jitter_percent=round(100 * float(np.mean(period_changes)), 2),
        shimmer_percent=round(100 * float(np.mean(amplitude_changes)), 2),
        harmonics_to_noise_db=round(10 * float(np.log10(periodic / (1 - periodic))), 1),
        formants_hz=np.median(formants, axis=0).round(-1).tolist() if formants else [],
        measured_s=round(sum(end_s - start_s for start_s, end_s in spans_s), 1),
        pitch=trace_of(stretches),
    )


def _pitch(samples: Floats) -> tuple[Floats, Floats]:
    """For each frame: the pitch (NaN where unvoiced), and how well the wave matches itself one period later."""
    import librosa  # Importing it compiles code, which no other measurement should wait for.

    low, high = PITCH_RANGE_HZ
    pitch = librosa.yin(samples, fmin=low, fmax=high, sr=SAMPLE_RATE, frame_length=FRAME, hop_length=HOP)
    frames = librosa.util.frame(np.pad(samples, FRAME // 2), frame_length=FRAME, hop_length=HOP, axis=0)
    matches = [
        _best_lag(frame, FRAME // 4, FRAME // 3, SAMPLE_RATE / hz) for frame, hz in zip(frames, pitch, strict=True)
    ]
    periodicity, levels = np.array([match for _, match in matches]), frames.std(1)
    voiced = (periodicity > MIN_PERIODICITY) & (levels > 0.05 * levels.max()) & (pitch > low) & (pitch < 0.98 * high)
    return np.where(voiced, pitch, np.nan), periodicity


def _best_lag(samples: Floats, start: int, length: int, period: float) -> tuple[float, float]:
    """The lag near `period` at which a stretch best repeats, to a fraction of a sample, and its correlation there."""
    shortest, longest = int(0.85 * period) - 1, int(1.15 * period) + 2
    template, later = samples[start : start + length], samples[start + shortest : start + longest + length]
    energies = np.convolve(later**2, np.ones(length), "valid") * (template @ template)
    matches = np.correlate(later, template) / np.sqrt(energies + 1e-20)
    best = int(matches[1:-1].argmax()) + 1
    before, peak, after = matches[best - 1 : best + 2]
    nudge = float(np.clip((after - before) / (2 * (2 * peak - before - after) + 1e-12), -0.5, 0.5))
    return shortest + best + nudge, float(peak + (after - before) * nudge / 4)


def _cycles(samples: Floats, pitch: Floats, start: int, end: int) -> tuple[Floats, Floats]:
    """The length and amplitude of each cycle, found by matching it to the next."""
    period = SAMPLE_RATE / pitch[start // HOP]
    position = start + float(np.abs(samples[start : start + round(period)]).argmax()) + 0.85 * period  # Before a pulse.
    periods, amplitudes = [], []
    while position < end and position + 2.2 * (period := SAMPLE_RATE / pitch[round(position / HOP)]) + 4 < len(samples):
        first, length = round(position), round(0.75 * period)
        lag, match = _best_lag(samples, first, length, period)
        periods.append(lag if match > MIN_PERIODICITY else np.nan)
        amplitudes.append(samples[first : first + length].std() if match > MIN_PERIODICITY else np.nan)
        position += lag
    return np.array(periods), np.array(amplitudes)


def _relative_changes(values: Floats, limit: float) -> list[float]:
    """Changes past `limit` are breaks in the voicing, not roughness."""
    changes = 2 * np.abs(np.diff(values)) / (values[1:] + values[:-1])
    return changes[changes < limit].tolist()


def _formants(samples: Floats, frames: Floats) -> list[Floats]:
    """The first three resonances in each of these frames that has three."""
    import librosa

    emphasised = scipy.signal.lfilter([1, -0.97], [1], scipy.signal.resample_poly(samples, FORMANT_RATE, SAMPLE_RATE))
    length, found = FORMANT_RATE * 30 // 1000, []
    padded = np.pad(emphasised, (length // 2, length))
    for start in frames * HOP * FORMANT_RATE // SAMPLE_RATE:
        poles = np.roots(librosa.lpc(padded[start : start + length] * np.hamming(length), order=FORMANT_ORDER))
        hertz, widths = (
            np.angle(poles) * FORMANT_RATE / (2 * np.pi),
            -np.log(np.abs(poles) + 1e-12) * FORMANT_RATE / np.pi,
        )
        resonances = np.sort(hertz[(hertz > 200) & (widths < 600)])
        if len(resonances) >= 3:
            found.append(resonances[:3])
    return found


def _long_term_spectrum(path: Path) -> tuple[Floats, Floats]:
    """Of the whole track at a wide rate, since the model's 16 kHz copy ends at 8 kHz."""
    total, pending = np.zeros(FRAME // 2 + 1), np.zeros(0, np.float32)
    window = scipy.signal.windows.blackmanharris(FRAME)
    for chunk in stream_sound(path, WIDE_RATE):
        pending = np.concatenate([pending, np.nan_to_num(chunk)])
        whole = len(pending) // FRAME * FRAME
        total += (np.abs(np.fft.rfft(pending[:whole].reshape(-1, FRAME) * window)) ** 2).sum(0)
        pending = pending[whole:]
    with open_container(path) as container:
        own_rate = max(stream.codec_context.sample_rate for stream in container.streams.audio if stream.codec_context)
    frequencies = np.fft.rfftfreq(FRAME, 1 / WIDE_RATE)
    total[frequencies > own_rate / 2] = 0  # Anything there was made by our own resampling.
    return frequencies, 10 * np.log10((total + 1e-30) / (total.max() + 1e-30))
