"""Ranking metrics, with intervals that respect groups."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike
from sklearn.metrics import roc_auc_score, roc_curve

Metric = Callable[[ArrayLike, ArrayLike], float]
RESAMPLES = 500


def auc(labels: ArrayLike, scores: ArrayLike) -> float:
    return float(roc_auc_score(labels, scores))


def equal_error_rate(labels: ArrayLike, scores: ArrayLike) -> float:
    false_alarms, hits, _ = roc_curve(labels, scores)
    return float(np.interp(0, false_alarms - (1 - hits), false_alarms))


def interval(metric: Metric, labels: ArrayLike, scores: ArrayLike, groups: Sequence[str]) -> tuple[float, float]:
    """95%, by resampling whole groups, since files that share a person or a clip are not independent."""
    labels, scores, rng = np.asarray(labels), np.asarray(scores), np.random.default_rng(0)
    names, group_of = np.unique(groups, return_inverse=True)
    values: list[float] = []
    while len(values) < RESAMPLES:
        repeats = np.bincount(rng.integers(len(names), size=len(names)), minlength=len(names))[group_of]
        if len(set(labels[repeats > 0])) == len(set(labels)):
            values.append(metric(labels.repeat(repeats), scores.repeat(repeats)))
    low, high = np.percentile(values, [2.5, 97.5]).tolist()
    return low, high
