"""Fit each signal's scale and the verdict thresholds, on files whose sources the model was not trained on."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from scipy import optimize, stats

from detector.analysis import NEVER_DECIDES, Kind, Thresholds
from detector.arrays import Floats
from detector.models.card import FORWARDED, Calibration, Line, Scale
from detector.verdict.fusion import average, fuse, is_scaled, log_ratios, probability, scale_of
from trainer.data.drawing import balanced_shares
from trainer.evaluation.examining import Examined, Facts
from trainer.evaluation.metrics import auc

CAUTIONING = "validation" + FORWARDED
MAX_FALSE_ALARMS = 0.05
MAX_MISSES = 0.10
CONFIDENCE = 0.9  # The limits must hold on new files, not just on these.
MIN_PER_CLASS = 10
MIN_AUC = 0.7
MIN_CERTAINTY = 0.67  # A verdict takes odds of two to one, however few errors a bolder threshold makes.
MIN_SLOPE = 0.05  # Any flatter, and rounding would erase the order of the scores.
REVIEWS_FOR_HALF = 20  # With this many of a class, they weigh as much as all the validation files of it.


def calibrate(examined: Sequence[Examined], reviewed: Sequence[Examined] = ()) -> Calibration:
    """A scale or kind with too few files is left out, and such files are then always inconclusive.

    Of `examined`, only validation files count. Forwarded ones can raise an upper threshold, and do nothing else.
    `reviewed` files are the user's own, so they weigh more. But the queue passes on only files that scored high, so
    they can make a threshold more cautious and never bolder than the other files alone would.
    """
    passed_on = [item for item in examined if item.facts.role == CAUTIONING]
    examined = [item for item in examined if item.facts.role == "validation"]
    own = _rows_by_scale(reviewed)
    rows = _rows_by_scale([*examined, *reviewed])
    lines = {scale: line for scale in rows if (line := _fit_line(rows[scale], len(own.get(scale, ()))))}
    thresholds = _thresholds([*examined, *reviewed], lines)
    # Among the reviewed files alone any model looks weak, since it chose them for being hard.
    for_reviewed = {kind: limits for kind, limits in _thresholds(reviewed, lines).items() if limits != NEVER_DECIDES}
    for_forwarded = {
        kind: Thresholds(lower=1, upper=_upper_threshold(scores[False]) or 0)
        for kind, scores in _scores(passed_on, lines).items()
    }
    for apart in (_thresholds(examined, lines), for_reviewed, for_forwarded) if reviewed else (for_forwarded,):
        for kind in thresholds.keys() & apart.keys():
            both = thresholds[kind], apart[kind]
            thresholds[kind] = Thresholds(lower=min(t.lower for t in both), upper=max(t.upper for t in both))
    return Calibration(lines=lines, thresholds=thresholds, lone_uppers=_lone_uppers(lines, examined, passed_on))


def _lone_uppers(lines: dict[Scale, Line], *sets: Sequence[Examined]) -> dict[Scale, float]:
    """The upper threshold for each signal by itself, as in a video without sound or without a face."""
    uppers: dict[Scale, float] = {}
    for scale, rows in (pair for own in sets for pair in _rows_by_scale(own).items() if pair[0] in lines):
        ratios = ([average(log_ratios(s, lines[scale])) for s in subjects] for _, fake, subjects in rows if not fake)
        if upper := _upper_threshold([probability(average(own)) for own in ratios]):
            uppers[scale] = max(upper, uppers.get(scale, 0))
    return uppers


def _scores(examined: Sequence[Examined], lines: dict[Scale, Line]) -> dict[Kind, dict[bool, list[float]]]:
    scores: dict[Kind, dict[bool, list[float]]] = defaultdict(lambda: {False: [], True: []})
    calibration = Calibration(lines=lines)
    for item in (item for item in examined if is_scaled(item.readings, calibration)):
        if (score := fuse(item.readings, calibration)["score"]) is not None:
            scores[item.readings.kind][item.facts.fake].append(score)
    return scores


def _thresholds(examined: Sequence[Examined], lines: dict[Scale, Line]) -> dict[Kind, Thresholds]:
    found = {kind: choose_thresholds(own[False], own[True]) for kind, own in _scores(examined, lines).items()}
    return {kind: limits for kind, limits in found.items() if limits}


def choose_thresholds(genuine: Sequence[float], fake: Sequence[float]) -> Thresholds | None:
    """A weak model's scores say more of a file's source than of its truth, so it gets thresholds that none passes."""
    upper, misses = _upper_threshold(genuine), _errors_allowed(len(fake), MAX_MISSES)
    if upper is None or misses < 0:
        return None
    if auc([False] * len(genuine) + [True] * len(fake), [*genuine, *fake]) < MIN_AUC:
        return NEVER_DECIDES
    return Thresholds(lower=min(round(1 - MIN_CERTAINTY, 2), sorted(fake)[misses]), upper=upper)


def _upper_threshold(genuine: Sequence[float]) -> float | None:
    alarms = _errors_allowed(len(genuine), MAX_FALSE_ALARMS)
    return None if alarms < 0 else max(MIN_CERTAINTY, sorted(genuine)[-1 - alarms])


def _errors_allowed(count: int, rate: float) -> int:
    """The most errors among `count` files that still show the true rate to be within `rate`; -1 if none would."""
    return int(np.searchsorted(stats.binom.cdf(np.arange(count), count, rate), 1 - CONFIDENCE, "right")) - 1


Row = tuple[Facts, bool, list[list[float]]]
"""A file, its label for one signal, and the window logits of each of that signal's subjects."""


def _rows_by_scale(examined: Sequence[Examined]) -> dict[Scale, list[Row]]:
    rows = defaultdict(list)
    for item in examined:
        for signal in {subject.signal for subject in item.readings.subjects if subject.readings}:
            subjects = [s for s in item.readings.subjects if s.signal == signal and s.readings]
            if (label := item.facts.label(signal)) is not None:
                logits = [[reading.logit for reading in subject.readings] for subject in subjects]
                rows[scale_of(signal, item.readings.kind)].append((item.facts, label, logits))
    return rows


def _fit_line(rows: list[Row], reviewed: int) -> Line | None:
    """Minimise the log loss of the signal's score as fusion computes it, with both classes weighing the same."""
    labels, weights = np.array([label for _, label, _ in rows]), np.zeros(len(rows))
    if min(labels.sum(), (~labels).sum()) < MIN_PER_CLASS:
        return None
    for fake in (False, True):
        shares = balanced_shares([facts for facts, label, _ in rows if label == fake])
        if (count := (is_own := np.flatnonzero(labels == fake) >= len(rows) - reviewed).sum()) not in (0, len(shares)):
            own_share = count / (count + REVIEWS_FOR_HALF)
            shares = np.where(is_own, own_share / count, (1 - own_share) * shares / shares[~is_own].sum())
        weights[labels == fake] = shares
    # Each window's share in its file's ratio: equal within a subject, and between subjects.
    windows = [(n, 1 / (len(own) * len(s)), logit) for n, (_, _, own) in enumerate(rows) for s in own for logit in s]
    owners, window_shares, logits = map(np.array, zip(*windows, strict=True))

    def log_loss(parameters: Floats) -> float:
        each = log_ratios(logits, Line(slope=parameters[0], offset=parameters[1]))
        ratios = np.log(np.bincount(owners, window_shares * np.exp(each)))
        return float(weights @ np.logaddexp(0, np.where(labels, -ratios, ratios)))

    slope, offset = optimize.minimize(log_loss, [1.0, 0.0], bounds=[(MIN_SLOPE, 20), (-20, 20)]).x.round(4).tolist()
    return Line(slope=slope, offset=offset)
