"""The pulse in the skin's colour: a rate only where one rhythm clearly stands out."""

from typing import Literal

import numpy as np
import scipy

from detector.analysis import Analysis
from detector.arrays import Floats
from detector.measures.face_series import FaceSeries, face_series
from detector.measures.pulse_waves import BAND_HZ, RATE_HZ, Waves, follows_light_or_movement, green_waves, pos_waves
from detector.measures.trace import Trace, trace_of
from detector.progress import Progress, silent
from detector.record import Record

MIN_DURATION_S = 3.5
MIN_FRAME_RATE_HZ = 8.0
SEGMENT_S = 12.0  # Longer than this, a real heart drifts and smears its own peak.
FFT_SIZE = 4096
MIN_SWING = 2e-4  # Of the skin's brightness. Rounding in a frozen video stays below this.
TYPICAL_SWING = 1e-3
MIN_COLOUR = 0.5  # Grey levels between the channels: POS needs colour.

Method = Literal["POS", "green"]
METHODS: dict[Method, Waves] = {"POS": pos_waves, "green": green_waves}
GREEN_MARGIN_DB = 2.0  # Brightness has more causes than hue, so its peak must be clearer.


class Pulse(Record):
    track: int
    bpm: float | None = None
    method: Method = "POS"
    quality_db: float | None = None  # Power at the peak against the rest of the band.
    needed_db: float | None = None  # What a peak must reach to count, in a clip of this length.
    reason: str | None = None  # Why there is no rate.
    trace: Trace = Trace()  # Seconds, against per cent of the skin's brightness.
    spectrum: Trace = Trace()  # Beats a minute, against power relative to the peak.


def measure_pulse(analysis: Analysis, progress: Progress = silent) -> list[Pulse]:
    return [pulse_of(series) for series in face_series(analysis, progress)]


def pulse_of(series: FaceSeries) -> Pulse:
    if reason := pulse_obstacle(series):
        return Pulse(track=series.track, reason=reason)
    if (pulse := _whole_face(series, "POS")).bpm:
        return pulse
    return green if (green := _whole_face(series, "green")).bpm else pulse


def _whole_face(series: FaceSeries, method: Method) -> Pulse:
    by_region = [METHODS[method](series, run) for run in series.runs(MIN_DURATION_S)]
    variances = np.concatenate([waves for _, waves in by_region], axis=1).var(1)
    # Hair, glasses and talk make some regions far noisier than any pulse.
    weights = 1 / (variances + TYPICAL_SWING**2)
    return pulse_in(series, method, [(times_s, np.average(waves, 0, weights)) for times_s, waves in by_region])


def pulse_obstacle(series: FaceSeries) -> str | None:
    if reason := series.shortfall(MIN_DURATION_S, MIN_FRAME_RATE_HZ):
        return reason
    return "the picture has no colour" if np.ptp(series.skin, axis=-1).mean() < MIN_COLOUR else None


def pulse_in(series: FaceSeries, method: Method, stretches: list[tuple[Floats, Floats]]) -> Pulse:
    """`stretches` holds the times and the wave of each run that is long enough."""
    waves = [wave for _, wave in stretches]
    if np.concatenate(waves).std() < MIN_SWING:
        return Pulse(track=series.track, reason="the skin's colour does not change")
    frequencies, power = _band_spectrum(waves)
    seconds, peak = [len(wave) / RATE_HZ for wave in waves], int(power.argmax())
    at_peak = np.abs(frequencies - frequencies[peak]) <= 1 / min(SEGMENT_S, max(seconds)) + 0.03
    quality_db, needed_db = float(10 * np.log10(power[at_peak].sum() / power[~at_peak].sum())), _needed_db(sum(seconds))
    needed_db += GREEN_MARGIN_DB if method == "green" else 0
    is_clear = quality_db >= needed_db and 0 < peak < len(power) - 1
    if is_clear and method == "green":
        longest = int(np.argmax(seconds))
        is_clear = not follows_light_or_movement(series, series.runs(MIN_DURATION_S)[longest], waves[longest])
    return Pulse(
        track=series.track,
        bpm=round(60 * float(frequencies[peak]), 1) if is_clear else None,
        method=method,
        quality_db=round(quality_db, 1),
        needed_db=round(needed_db, 1),
        reason=None if is_clear else "no rhythm stands out from the noise",
        trace=trace_of((times_s, 100 * wave) for times_s, wave in stretches),
        spectrum=trace_of([(60 * frequencies, power / power.max())]),
    )


def _band_spectrum(waves: list[Floats]) -> tuple[Floats, Floats]:
    """Frequencies within the band, and the power at each, tilted to level out the slow noise of movement."""
    frequencies, total = np.fft.rfftfreq(FFT_SIZE, 1 / RATE_HZ), np.zeros(FFT_SIZE // 2 + 1)
    for wave in waves:
        length = min(len(wave), round(SEGMENT_S * RATE_HZ))
        total += len(wave) * scipy.signal.welch(wave, RATE_HZ, ("tukey", 0.5), length, 3 * length // 4, FFT_SIZE)[1]
    inside = (frequencies >= BAND_HZ[0]) & (frequencies <= BAND_HZ[1])
    return frequencies[inside], (total * frequencies)[inside]


def _needed_db(seconds: float) -> float:
    """Noise makes taller peaks in shorter clips."""
    return float(np.interp(seconds, (3.5, 4, 6, 10, 15, 30), (6.5, 5.5, 3.0, 0.0, -1.5, -2.5)))
