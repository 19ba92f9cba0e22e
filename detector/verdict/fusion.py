"""Calibrate readings, and fuse them into one score.

Each window's logit becomes a likelihood ratio. Ratios are averaged over a subject's windows, and then over subjects:
that is the evidence for "one of these is fake, and I don't know which". A genuine window's ratio has a mean of one, and
so has any average of them, so more faces or minutes don't pile up false alarms as a maximum would.

Signals look for different fakes, so a low one says nothing against a high one: see `across_signals`.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from detector.analysis import SIGNALS, Signal, SignalName, Window
from detector.arrays import Floats
from detector.models.calibration import Calibration, Line, log_ratios, probability
from detector.signals.readings import Reading, Readings, Subject

STANDS_ALONE = math.log(3)  # A signal with a score of 0.75.


@dataclass(frozen=True)
class Scored:
    subject: Subject
    line: Line
    windows: list[Window]
    score: float | None


@dataclass(frozen=True)
class Fused:
    score: float | None
    signals: dict[SignalName, Signal]
    subjects: list[Scored]

    @property
    def scores(self) -> dict[SignalName, float]:
        return {name: signal.score for name, signal in self.signals.items() if signal.score is not None}


def average(ratios: ArrayLike) -> float:
    """The log of the mean of likelihood ratios that are given as logs."""
    return float(np.log(np.mean(np.exp(ratios))))


def across_signals(ratios: Floats) -> Floats:
    """(..., signals) log ratios -> (...). The average while all are low, shading into the highest as that rises."""
    mean, highest = np.log(np.exp(ratios).mean(-1)), ratios.max(-1)
    return mean + (highest - mean) * np.clip((highest + STANDS_ALONE) / (2 * STANDS_ALONE), 0, 1)


def fuse(readings: Readings, calibration: Calibration) -> Fused:
    signals, signal_ratios, scored = dict[SignalName, Signal](), list[float](), list[Scored]()
    for signal in SIGNALS:
        subjects, ratios = [subject for subject in readings.subjects if subject.signal == signal], []
        line = calibration.line(signal, readings.kind)
        for subject in subjects:
            if windows := as_windows(subject.readings, line, readings.duration_s):
                ratios.append(average(log_ratios([reading.logit for reading in subject.readings], line)))
            scored.append(Scored(subject, line, windows, probability(ratios[-1]) if windows else None))
        if ratios:
            signal_ratios.append(average(ratios))
        reason = None if ratios or not subjects else subjects[0].reason
        signals[signal] = Signal(score=probability(signal_ratios[-1]) if ratios else None, reason=reason)
    joined = average if calibration.averages_signals else across_signals
    return Fused(probability(float(joined(np.array(signal_ratios)))) if signal_ratios else None, signals, scored)


def as_windows(readings: Sequence[Reading], line: Line, duration_s: float | None) -> list[Window]:
    ratios, last_s = log_ratios([reading.logit for reading in readings], line), duration_s or 0
    return [
        Window(start_s=round(max(0, start_s), 3), end_s=round(min(end_s, last_s), 3), score=probability(ratio))
        for (start_s, end_s, _), ratio in zip(readings, ratios, strict=True)
    ]
