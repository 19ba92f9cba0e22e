"""Metrics from scikit-learn, with intervals that respect groups."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import brentq
from scipy.stats import binomtest
from sklearn import metrics
from sklearn.utils.class_weight import compute_sample_weight

from detector.arrays import Floats
from detector.models.card import Estimate

RESAMPLES = 500
MAX_CELLS = 1_000_000  # Weights in memory at once.
MIN_GROUPS = 3  # Resampling fewer gives no honest interval.
Z = 1.96  # For 95%.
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
        # Resampling can't show an error that none of the files has, so each is at least as wide as theory says.
        area, crossing, genuine, fake = auc(labels, scores), equal_error_rate(labels, scores), *np.bincount(labels)
        return {
            AUC: _with_interval(area, areas, _newcombe(area, genuine, fake)),
            EER: _with_interval(crossing, crossings, wilson(round(crossing * len(labels)), len(labels))),
        }

    def shares(self, counted: Mapping[str, tuple[ArrayLike, ArrayLike]]) -> dict[str, Estimate]:
        """For each (hits, among): the share of hits among those files, unless there are none."""
        masks = {name: (np.asarray(hits, bool), np.asarray(among, bool)) for name, (hits, among) in counted.items()}
        masks = {name: (hits & among, among) for name, (hits, among) in masks.items() if among.any()}
        columns = np.array([mask for pair in masks.values() for mask in pair], np.float32).T
        hits, totals = np.vstack([weights @ columns for weights in self.resamples()]).reshape(-1, len(masks), 2).T
        found = {}
        for (name, (hit, among)), own_hits, own_totals in zip(masks.items(), hits, totals, strict=True):
            resampled = own_hits[own_totals > 0] / own_totals[own_totals > 0]
            # Where every resample agrees, only the number of groups says how sure that is.
            count = int(among.sum()) if np.ptp(resampled) else len(np.unique(self._group_of[among]))
            share = float(hit.sum() / among.sum())
            found[name] = _with_interval(share, resampled, wilson(round(share * count), count))
        return found

    def decisions(self, flagged: ArrayLike) -> dict[str, Estimate]:
        """Those that are defined: without a flag there is no precision."""
        labels, flagged = self._labels, np.asarray(flagged, bool)
        everyone = np.ones_like(labels)
        found = self.shares(
            {
                "Accuracy": (labels == flagged, everyone),
                "Precision": (labels, flagged),
                "Recall": (flagged, labels),
                FALSE_POSITIVES: (flagged, ~labels),
                FALSE_NEGATIVES: (~flagged, labels),
                "Overlap": (labels & flagged, labels | flagged),
            }
        )
        if overlap := found.pop("Overlap", None):  # F1 rises with it, so its interval follows.
            found["F1"] = estimate(*(2 * share / (1 + share) for share in (overlap.value, overlap.low, overlap.high)))
        return found


def wilson(count: int, total: int) -> tuple[float, float]:
    low, high = binomtest(count, total).proportion_ci(method="wilson")
    return low, high


def _newcombe(area: float, genuine: int, fake: int) -> tuple[float, float]:
    """The interval of an AUC that is to it what Wilson's is to a share."""

    def excess(true: float) -> float:
        overlap = ((genuine + fake) / 2 - 1) * ((1 - true) / (2 - true) + true / (1 + true))
        return (true - observed) ** 2 - Z**2 * true * (1 - true) * (1 + overlap) / genuine / fake

    observed = min(max(area, 1e-6), 1 - 1e-6)
    return brentq(excess, 0, observed), brentq(excess, observed, 1)


def _with_interval(value: float, resampled: Any, at_least: tuple[float, float]) -> Estimate:
    low, high = np.nanpercentile(resampled, [2.5, 97.5]).tolist()
    return estimate(float(value), min(low, at_least[0]), max(high, at_least[1]))
