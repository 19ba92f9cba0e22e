"""Calibrate readings, and fuse them into one verdict.

Each window's logit becomes a likelihood ratio, and ratios are averaged: over a subject's windows, over people, then
over signals. That is the evidence for "one of these is fake, and I don't know which". A genuine window's ratio has a
mean of one, and so has any average of them, so more faces, signals or minutes don't pile up false alarms as a maximum
would.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from detector.analysis import SIGNALS, Kind, Segment, Signal, SignalName, Thresholds, Track, Verdict, Window
from detector.arrays import Floats
from detector.models.card import Calibration, Line, Scale
from detector.signals.readings import Reading, Readings, Subject
from detector.verdict.spans import MAX_GAP_S, short_edits, with_edits

MAX_LOG_RATIO = math.log(199)  # The validation sets are too small to support more certainty than 99.5%.
MIN_SEGMENT_SCORE = 0.8  # Unless the file is accused. With less, a third of genuine clips would have a segment.
DIGITS = 4


def scale_of(signal: SignalName, kind: Kind) -> Scale:
    if signal == "face":
        return "face_video" if kind == "video" else "face_still"
    return signal


def log_ratios(logits: ArrayLike, line: Line) -> Floats:
    """Limited smoothly, so that files keep their order."""
    return MAX_LOG_RATIO * np.tanh((line.slope * np.asarray(logits) + line.offset) / MAX_LOG_RATIO)


def average(ratios: ArrayLike) -> float:
    """The log of the mean of likelihood ratios that are given as logs."""
    return float(np.log(np.mean(np.exp(ratios))))


def probability(log_ratio: float) -> float:
    return round(1 / (1 + math.exp(-log_ratio)), DIGITS)


def log_ratio_of(score: float) -> float:
    return math.log(score / (1 - score))


def verdict_for(score: float | None, thresholds: Thresholds | None) -> Verdict:
    if score is None:
        return "not_assessed"
    if thresholds is None or thresholds.lower <= score <= thresholds.upper:
        return "inconclusive"
    return "likely_fake" if score > thresholds.upper else "little_evidence"


def is_scaled(readings: Readings, calibration: Calibration) -> bool:
    """A raw logit among the scores would make the thresholds meaningless."""
    return all(scale_of(s.signal, readings.kind) in calibration.lines for s in readings.subjects if s.readings)


def _thresholds(readings: Readings, calibration: Calibration) -> Thresholds | None:
    if not is_scaled(readings, calibration) or not (of_kind := calibration.thresholds.get(readings.kind)):
        return None
    scales = {scale_of(subject.signal, readings.kind) for subject in readings.subjects if subject.readings}
    alone = calibration.lone_uppers.get(scales.pop(), 0) if len(scales) == 1 else 0
    return Thresholds(lower=of_kind.lower, upper=max(of_kind.upper, alone))


def fuse(readings: Readings, calibration: Calibration) -> dict[str, Any]:
    """The fields of an Analysis that follow from the readings."""
    thresholds = _thresholds(readings, calibration)
    suspicious = thresholds.upper if thresholds else 1.0
    signals: dict[SignalName, Signal] = {}
    signal_ratios: list[float] = []
    tracks: list[Track] = []
    segments: list[Segment] = []
    voice_windows: list[Window] = []
    for signal in SIGNALS:
        line = calibration.line(scale_of(signal, readings.kind))
        subjects, ratios = [subject for subject in readings.subjects if subject.signal == signal], []
        for subject in subjects:
            windows = _as_windows(subject.readings, line, readings.duration_s or 0)
            ratio = average(log_ratios([reading.logit for reading in subject.readings], line)) if windows else None
            if ratio is not None:
                ratios.append(ratio)
            if subject.places:
                tracks.append(_track(len(tracks), subject, windows, ratio))
            if signal == "voice":
                voice_windows = windows
            if readings.kind != "image":
                person = tracks[-1].id if subject.places else subject.person
                edits = _as_windows(short_edits(subject, line), line, readings.duration_s or 0)
                segments += with_edits(
                    merge_segments(windows, suspicious, signal, person),
                    merge_segments(edits if thresholds else [], 0, signal, person),
                )
        if ratios:
            signal_ratios.append(average(ratios))
        reason = None if ratios or not subjects else subjects[0].reason
        signals[signal] = Signal(score=probability(signal_ratios[-1]) if ratios else None, reason=reason)
    score = probability(average(signal_ratios)) if signal_ratios else None
    verdict = verdict_for(score, thresholds)
    if {"likely_fake": not readings.may_accuse, "little_evidence": not readings.may_clear}.get(verdict):
        verdict = "inconclusive"
    segments = [s for s in segments if verdict == "likely_fake" or s.score > MIN_SEGMENT_SCORE]
    return {
        "kind": readings.kind,
        "duration_s": readings.duration_s and round(readings.duration_s, 3),
        "verdict": verdict,
        "score": score,
        "signals": signals,
        "tracks": tracks,
        "voice_windows": voice_windows,
        "segments": sorted(segments, key=lambda segment: segment.start_s),
        "notes": readings.notes,
        "thresholds": thresholds,
    }


def merge_segments(windows: Sequence[Window], above: float, signal: SignalName, track: int | None) -> list[Segment]:
    """Neighbouring suspicious windows as one span, with the highest of their scores."""
    segments: list[Segment] = []
    for window in (window for window in windows if window.score > above):
        start_s, score = window.start_s, window.score
        if segments and start_s - segments[-1].end_s <= MAX_GAP_S:
            earlier = segments.pop()
            start_s, score = earlier.start_s, max(score, earlier.score)
        segments.append(Segment(signal=signal, track=track, start_s=start_s, end_s=window.end_s, score=score))
    return segments


def _as_windows(readings: Sequence[Reading], line: Line, duration_s: float) -> list[Window]:
    ratios = log_ratios([reading.logit for reading in readings], line)
    return [
        Window(start_s=round(max(0, start_s), 3), end_s=round(min(end_s, duration_s), 3), score=probability(ratio))
        for (start_s, end_s, _), ratio in zip(readings, ratios, strict=True)
    ]


def _track(number: int, subject: Subject, windows: list[Window], ratio: float | None) -> Track:
    first_s, last_s = (round(subject.places[index].time_s, 3) for index in (0, -1))
    return Track(
        id=number,
        start_s=min(first_s, windows[0].start_s) if windows else first_s,
        end_s=max(last_s, windows[-1].end_s) if windows else last_s,
        score=None if ratio is None else probability(ratio),
        reason=subject.reason,
        windows=windows,
        places=subject.places,
    )
