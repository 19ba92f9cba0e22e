"""Whether the forehead and the cheeks carry the same pulse, as they do under one living skin."""

import itertools

import numpy as np

from detector.analysis import Analysis
from detector.measures.face_series import SKIN_REGIONS, FaceSeries, face_series
from detector.measures.pulse import METHODS, MIN_DURATION_S, pulse_in, pulse_obstacle
from detector.measures.trace import Trace
from detector.progress import Progress, silent
from detector.record import Record


class PulseAgreement(Record):
    track: int
    correlation: float | None = None  # The mean over pairs of regions.
    bpm: dict[str, float | None] = {}  # None for a region without a clear pulse.
    reason: str | None = None
    traces: dict[str, Trace] = {}


def measure_pulse_agreement(analysis: Analysis, progress: Progress = silent) -> list[PulseAgreement]:
    return [pulse_agreement_of(series) for series in face_series(analysis, progress)]


def pulse_agreement_of(series: FaceSeries) -> PulseAgreement:
    if reason := pulse_obstacle(series):
        return PulseAgreement(track=series.track, reason=reason)
    for method, waves_of in METHODS.items():
        stretches = [waves_of(series, run) for run in series.runs(MIN_DURATION_S)]
        pulses = {
            region: pulse_in(series, method, [(times_s, waves[index]) for times_s, waves in stretches])
            for index, region in enumerate(SKIN_REGIONS)
        }
        if sum(pulse.bpm is not None for pulse in pulses.values()) >= 2:
            break
    else:
        return PulseAgreement(track=series.track, reason="fewer than two regions of the face show a clear pulse")
    joined = np.concatenate([waves for _, waves in stretches], axis=1)
    unit = joined / (np.linalg.norm(joined, axis=1, keepdims=True) + 1e-12)
    return PulseAgreement(
        track=series.track,
        correlation=round(float(np.mean([first @ second for first, second in itertools.combinations(unit, 2)])), 2),
        bpm={region: pulse.bpm for region, pulse in pulses.items()},
        traces={region: pulse.trace for region, pulse in pulses.items()},
    )
