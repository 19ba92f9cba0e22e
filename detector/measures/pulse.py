"""The pulse in the skin's colour, by the plane-orthogonal-to-skin method (POS) of Wang and others."""

import numpy as np
from scipy import ndimage, signal

from detector.analysis import Analysis
from detector.arrays import Floats
from detector.measures.face_series import FaceSeries, face_series
from detector.measures.trace import Trace, trace_of
from detector.progress import Progress, silent
from detector.record import Record

RATE_HZ = 30.0  # Frames are resampled to this, since their own spacing may vary.
BAND_HZ = (0.7, 3.0)  # 42 to 180 beats a minute.
MIN_DURATION_S = 3.5
MIN_FRAME_RATE_HZ = 8.0
POS_WINDOW_S = 1.6
SEGMENT_S = 12.0  # Longer than this, a real heart drifts and smears its own peak.
FFT_SIZE = 4096
MIN_SWING = 2e-4  # Of the skin's brightness. Rounding in a frozen video stays below this.
MIN_COLOUR = 0.5  # Grey levels between the channels: POS needs colour.


class Pulse(Record):
    track: int
    bpm: float | None = None
    quality_db: float | None = None  # Power at the peak against the rest of the band.
    needed_db: float | None = None  # What a peak must reach to count, in a clip of this length.
    reason: str | None = None  # Why there is no rate.
    trace: Trace = Trace()  # Seconds, against per cent of the skin's brightness.
    spectrum: Trace = Trace()  # Beats a minute, against power relative to the peak.


def measure_pulse(analysis: Analysis, progress: Progress = silent) -> list[Pulse]:
    return [pulse_of(series) for series in face_series(analysis, progress)]


def pulse_of(series: FaceSeries) -> Pulse:
    runs = series.runs(MIN_DURATION_S)
    if not runs:
        return Pulse(track=series.track, reason=f"the face is never in view for {MIN_DURATION_S:g} s without a break")
    if series.frame_rate_hz < MIN_FRAME_RATE_HZ:
        return Pulse(track=series.track, reason=f"the video has under {MIN_FRAME_RATE_HZ:g} frames a second")
    if np.ptp(series.skin, axis=-1).mean() < MIN_COLOUR:
        return Pulse(track=series.track, reason="the picture has no colour")
    stretches = [(times_s, waves.mean(0)) for times_s, waves in (region_waves(series, run) for run in runs)]
    waves = [wave for _, wave in stretches]
    if np.concatenate(waves).std() < MIN_SWING:
        return Pulse(track=series.track, reason="the skin's colour does not change")
    frequencies, power = band_spectrum(waves)
    seconds = [len(wave) / RATE_HZ for wave in waves]
    peak = int(power.argmax())
    at_peak = np.abs(frequencies - frequencies[peak]) <= 1 / min(SEGMENT_S, max(seconds)) + 0.03
    quality_db = float(10 * np.log10(power[at_peak].sum() / power[~at_peak].sum()))
    needed_db = _needed_db(sum(seconds))
    is_clear = quality_db >= needed_db and 0 < peak < len(power) - 1
    return Pulse(
        track=series.track,
        bpm=round(60 * float(frequencies[peak]), 1) if is_clear else None,
        quality_db=round(quality_db, 1),
        needed_db=round(needed_db, 1),
        reason=None if is_clear else "no rhythm stands out from the noise",
        trace=trace_of((times_s, 100 * wave) for times_s, wave in stretches),
        spectrum=trace_of([(60 * frequencies, power / power.max())]),
    )


def region_waves(series: FaceSeries, run: slice) -> tuple[Floats, Floats]:
    """Evenly spaced times, and the (regions, times) pulse waves over them."""
    frame_times_s = series.times_s[run]
    times_s = np.arange(frame_times_s[0], frame_times_s[-1], 1 / RATE_HZ)
    colours = _without_key_frame_jumps(series.skin[run], series.is_key_frame[run])
    colours = np.apply_along_axis(lambda values: np.interp(times_s, frame_times_s, values), 0, colours)
    window = round(POS_WINDOW_S * RATE_HZ)
    relative = (colours + 1) / np.maximum(ndimage.uniform_filter1d(colours, window, axis=0) + 1, 1) - 1
    band = signal.butter(3, (0.85 * BAND_HZ[0], 1.15 * BAND_HZ[1]), "bandpass", fs=RATE_HZ, output="sos")
    red, green, blue = signal.sosfiltfilt(band, relative, axis=0).T
    first, second = green - blue, green + blue - 2 * red
    first_power, second_power = (np.abs(ndimage.uniform_filter1d(axis**2, window)) for axis in (first, second))
    return times_s, first + np.sqrt(first_power / (second_power + 1e-14)) * second


def band_spectrum(waves: list[Floats]) -> tuple[Floats, Floats]:
    """Frequencies within the band, and the power at each."""
    frequencies, total = np.fft.rfftfreq(FFT_SIZE, 1 / RATE_HZ), np.zeros(FFT_SIZE // 2 + 1)
    for wave in waves:
        length = min(len(wave), round(SEGMENT_S * RATE_HZ))
        total += len(wave) * signal.welch(wave, RATE_HZ, ("tukey", 0.5), length, 3 * length // 4, FFT_SIZE)[1]
    inside = (frequencies >= BAND_HZ[0]) & (frequencies <= BAND_HZ[1])
    return frequencies[inside], total[inside]


def _needed_db(seconds: float) -> float:
    """Noise makes taller peaks in shorter clips."""
    return float(np.interp(seconds, (3.5, 6, 10, 15, 30), (8.5, 4.0, 0.5, -1.0, -2.5)))


def _without_key_frame_jumps(colours: Floats, is_key_frame: Floats) -> Floats:
    """A codec resets its errors at each key frame, often once a second, which would read as 60 beats a minute."""
    steps, at_key = np.diff(colours, axis=0, prepend=colours[:1]), is_key_frame.astype(bool)
    if at_key.mean() < 0.2:  # Otherwise key frames come faster than any pulse.
        steps[at_key] = ndimage.median_filter(steps, size=(5, 1, 1), mode="nearest")[at_key]
    return colours[0] + steps.cumsum(0)
