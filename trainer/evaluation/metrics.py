"""Metrics from scikit-learn, with intervals that respect groups."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import binomtest
from sklearn import metrics
from sklearn.utils.class_weight import compute_sample_weight

from detector.arrays import Floats
from detector.models.card import Estimate

RESAMPLES = 500
MAX_CELLS = 1_000_000  # Weights in memory at once.
MIN_GROUPS = 3  # Resampling fewer gives no honest interval.
UNASSESSED_SCORE = 0.5  # A file without a score still counts, as a coin toss.
AUC, EER = "AUC", "EER"
FALSE_POSITIVES, FALSE_NEGATIVES = "False positive rate", "False negative rate"
METRICS = (AUC, EER, "Accuracy", "Precision", "Recall", "F1", FALSE_POSITIVES, FALSE_NEGATIVES)


def auc(labels: ArrayLike, scores: ArrayLike) -> float:
    return float(metrics.roc_auc_score(labels, scores))


def equal_error_rate(labels: ArrayLike, scores: ArrayLike) -> float:
    return _crossing(*metrics.roc_curve(labels, scores)[:2])


def calibration_error(labels: Floats, scores: Floats) -> float:
    """The mean gap between score and outcome over ten bands of score, with both classes weighing the same."""
    weights = compute_sample_weight("balanced", labels) / len(labels)
    return float(np.abs(np.bincount(np.minimum(10 * scores, 9).astype(int), weights * (scores - labels))).sum())


def _crossing(false_alarms: Floats, hits: Floats) -> float:
    return float(np.interp(0, false_alarms - (1 - hits), false_alarms))


def estimate(value: float, low: float, high: float) -> Estimate:
    return Estimate(value=round(value, 4), low=round(low, 4), high=round(high, 4))


class Bootstrap:
    """95% intervals by resampling whole groups, since files that share a person or a clip are not independent.

    Many resamples are computed at once, as weights: calling scikit-learn for each would take a page seconds.
    """

    def __init__(self, labels: ArrayLike, groups: ArrayLike) -> None:
        self._labels = np.asarray(labels, bool)
        self._group_of = np.unique(np.asarray(groups, str), return_inverse=True)[1]

    def resamples(self) -> Iterator[Floats]:
        """Blocks of (resamples, files) weights. Those that lose a class are left out."""
        rng, groups = np.random.default_rng(0), self._group_of.max() + 1
        for block in np.array_split(range(RESAMPLES), min(RESAMPLES, 1 + RESAMPLES * len(self._labels) // MAX_CELLS)):
            counts = [np.bincount(rng.integers(groups, size=groups), minlength=groups) for _ in block]
            weights = np.array(counts, np.float32)[:, self._group_of]
            yield weights[np.all([weights[:, self._labels == fake].any(1) for fake in np.unique(self._labels)], 0)]

    def ranking(self, scores: ArrayLike) -> dict[str, Estimate]:
        """Empty without both classes."""
        labels, scores = self._labels, np.asarray(scores, float)
        if labels.all() or not labels.any():
            return {}
        order, areas, crossings = np.argsort(-scores), list[float](), list[float]()
        ends = np.flatnonzero(np.diff(scores[order], append=-np.inf))  # Of each run of equal scores.
        for weights in self.resamples():
            flagged = (np.cumsum(weights[:, order] * among[order], 1)[:, ends] for among in (~labels, labels))
            false_alarms, hits = (np.pad(counts / counts[:, -1:], ((0, 0), (1, 0))) for counts in flagged)
            areas.extend(np.trapezoid(hits, false_alarms))
            crossings.extend(map(_crossing, false_alarms, hits))
        return {
            AUC: _with_interval(auc(labels, scores), areas),
            EER: _with_interval(equal_error_rate(labels, scores), crossings),
        }

    def decisions(self, flagged: ArrayLike) -> dict[str, Estimate]:
        """Those that are defined: without a flag there is no precision."""
        labels, flagged = self._labels, np.asarray(flagged, bool)
        cells = 2 * labels + flagged
        observed = metrics.confusion_matrix(labels, flagged, labels=[False, True]).reshape(1, 4)
        tn, fp, fn, tp = np.vstack([observed, *(weights @ np.eye(4)[cells] for weights in self.resamples())]).T
        with np.errstate(invalid="ignore"):
            rates = {
                "Accuracy": (tn + tp) / (tn + fp + fn + tp),
                "Precision": tp / (tp + fp),
                "Recall": tp / (tp + fn),
                "F1": 2 * tp / (2 * tp + fp + fn),
                FALSE_POSITIVES: fp / (fp + tn),
                FALSE_NEGATIVES: fn / (tp + fn),
            }
        found = {name: _with_interval(rate[0], rate[1:]) for name, rate in rates.items() if not np.isnan(rate[0])}
        among = {
            "Precision": flagged,
            "Recall": labels,
            FALSE_POSITIVES: ~labels,
            FALSE_NEGATIVES: labels,
            "F1": labels,
        }
        for name, rate in found.items():
            if rate.low == rate.high:  # Resampling can't show an error that none of the files has.
                groups = len(np.unique(self._group_of[among.get(name, slice(None))])) or 1
                found[name] = estimate(rate.value, *wilson(round(rate.value * groups), groups))
        return found


def wilson(count: int, total: int) -> tuple[float, float]:
    low, high = binomtest(count, total).proportion_ci(method="wilson")
    return low, high


def _with_interval(value: float, resampled: Any) -> Estimate:
    return estimate(float(value), *np.nanpercentile(resampled, [2.5, 97.5]).tolist())
