"""Metrics from scikit-learn, with intervals that respect groups."""

import numpy as np
from numpy.typing import ArrayLike
from sklearn import metrics

from detector.arrays import Floats
from detector.models.card import Estimate

RESAMPLES = 500
UNASSESSED_SCORE = 0.5  # A file without a score still counts, as a coin toss.
AUC, EER = "AUC", "EER"
FALSE_POSITIVES, FALSE_NEGATIVES = "False positive rate", "False negative rate"
METRICS = (AUC, EER, "Accuracy", "Precision", "Recall", "F1", FALSE_POSITIVES, FALSE_NEGATIVES)


def auc(labels: ArrayLike, scores: ArrayLike) -> float:
    return float(metrics.roc_auc_score(labels, scores))


def equal_error_rate(labels: ArrayLike, scores: ArrayLike) -> float:
    return _crossing(*metrics.roc_curve(labels, scores)[:2])


def _crossing(false_alarms: Floats, hits: Floats) -> float:
    return float(np.interp(0, false_alarms - (1 - hits), false_alarms))


def estimate(value: float, low: float, high: float) -> Estimate:
    return Estimate(value=round(value, 4), low=round(low, 4), high=round(high, 4))


class Bootstrap:
    """95% intervals by resampling whole groups, since files that share a person or a clip are not independent.

    All the resamples are computed at once, as weights: calling scikit-learn for each would take a page seconds.
    """

    def __init__(self, labels: ArrayLike, groups: ArrayLike) -> None:
        self._labels, rng = np.asarray(labels, bool), np.random.default_rng(0)
        names, group_of = np.unique(np.asarray(groups, str), return_inverse=True)
        drawn = rng.integers(len(names), size=(RESAMPLES, len(names)))
        weights = np.array([np.bincount(row, minlength=len(names)) for row in drawn], np.float32)[:, group_of]
        classes = [weights[:, self._labels == fake].any(1) for fake in set(self._labels.tolist())]
        self._weights = weights[np.all(classes, axis=0)]

    def ranking(self, scores: ArrayLike) -> dict[str, Estimate]:
        """Empty without both classes."""
        labels, scores = self._labels, np.asarray(scores, float)
        if labels.all() or not labels.any():
            return {}
        order = np.argsort(-scores)
        ends = np.flatnonzero(np.diff(scores[order], append=-np.inf))  # Of each run of equal scores.
        flagged = (np.cumsum(self._weights[:, order] * among[order], 1)[:, ends] for among in (~labels, labels))
        false_alarms, hits = (np.pad(counts / counts[:, -1:], ((0, 0), (1, 0))) for counts in flagged)
        return {
            AUC: _with_interval(auc(labels, scores), np.trapezoid(hits, false_alarms)),
            EER: _with_interval(equal_error_rate(labels, scores), np.array([*map(_crossing, false_alarms, hits)])),
        }

    def decisions(self, flagged: ArrayLike) -> dict[str, Estimate]:
        """Those that are defined: without a flag there is no precision."""
        labels, flagged = self._labels, np.asarray(flagged, bool)
        cells = 2 * labels + flagged
        observed = metrics.confusion_matrix(labels, flagged, labels=[False, True]).reshape(1, 4)
        tn, fp, fn, tp = np.vstack([observed, self._weights @ np.eye(4)[cells]]).T
        with np.errstate(invalid="ignore"):
            rates = {
                "Accuracy": (tn + tp) / (tn + fp + fn + tp),
                "Precision": tp / (tp + fp),
                "Recall": tp / (tp + fn),
                "F1": 2 * tp / (2 * tp + fp + fn),
                FALSE_POSITIVES: fp / (fp + tn),
                FALSE_NEGATIVES: fn / (tp + fn),
            }
        return {name: _with_interval(rate[0], rate[1:]) for name, rate in rates.items() if not np.isnan(rate[0])}


def _with_interval(value: float, resampled: Floats) -> Estimate:
    return estimate(float(value), *np.nanpercentile(resampled, [2.5, 97.5]).tolist())
