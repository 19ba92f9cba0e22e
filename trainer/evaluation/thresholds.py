"""Choose the two thresholds for files with a given set of signals.

Few labelled files have every signal. So files are simulated: each signal's score is drawn from its own validation
files, and they are fused as a verdict fuses them. A fake is fake in one signal, and looks genuine in the others.
"""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from detector.analysis import NEVER_DECIDES, Kind, Thresholds
from detector.arrays import Floats
from detector.models.calibration import SCALES, Scale, probability
from detector.verdict.fusion import across_signals
from trainer.evaluation.metrics import auc

MAX_MISSES = 0.10
MISS_CONFIDENCE = 0.9  # The one margin: the limit on misses must hold for other sources, not just for these.
MIN_FAKES = 22  # With fewer, even none missed would not show that.
MIN_AUC = 0.7
LEAST_SURE = 0.6  # A verdict takes at least these odds, however few errors a bolder threshold makes.
DRAWS, RESAMPLES = 6000, 100


class Spread(NamedTuple):
    """One signal's log ratios on the files of one class."""

    ratios: Floats
    shares: Floats
    units: Floats  # The number of each file's source.
    files: int  # Forwarded copies apart.


class Population(NamedTuple):
    genuine: Spread
    fake: Spread


def combinations(scales: Iterable[Scale]) -> Iterator[tuple[Kind, tuple[Scale, ...]]]:
    for kind, of_kind in SCALES.items():
        own = sorted(set(scales) & set(of_kind.values()))
        yield from ((kind, some) for count in range(len(own)) for some in itertools.combinations(own, count + 1))


def choose_thresholds(signals: Sequence[Population], false_alarms: float) -> Thresholds | None:
    """None with too few files. A weak model's scores follow the source more than the truth, so it never decides."""
    # A new file may outscore all of these, so each threshold leaves room for one more.
    allowed = false_alarms - (1 - false_alarms) / max(1, min(signal.genuine.files for signal in signals))
    if allowed < 0 or min(signal.fake.files for signal in signals) < MIN_FAKES:
        return None
    rng = np.random.default_rng(0)
    genuine = np.stack([signal.genuine.ratios[_drawn(signal.genuine, rng)] for signal in signals], 1)
    fakes, lowers = [], []
    for number, (_, fake) in enumerate(signals):
        drawn, ratios = _drawn(fake, rng), genuine.copy()
        ratios[:, number] = fake.ratios[drawn]
        fakes.append(across_signals(ratios))
        lowers.append(_lower(fakes[-1], fake.units[drawn], MAX_MISSES - (1 - MAX_MISSES) / fake.files, rng))
    scores = across_signals(genuine)
    if auc(np.arange((1 + len(fakes)) * DRAWS) >= DRAWS, np.concatenate([scores, *fakes])) < MIN_AUC:
        return NEVER_DECIDES
    upper = probability(float(np.quantile(scores, 1 - allowed, method="higher")))
    return Thresholds(lower=min(round(1 - LEAST_SURE, 2), probability(min(lowers))), upper=max(LEAST_SURE, upper))


def _drawn(spread: Spread, rng: np.random.Generator) -> Floats:
    """Each file as often as its share says, in a random order."""
    order = np.argsort(spread.ratios)
    return rng.permutation(order[np.searchsorted(spread.shares[order].cumsum(), (np.arange(DRAWS) + 0.5) / DRAWS)])


def _lower(ratios: Floats, units: Floats, misses: float, rng: np.random.Generator) -> float:
    order = np.argsort(ratios)
    weights = rng.exponential(size=(RESAMPLES, units.max() + 1))[:, units[order]].cumsum(1)
    allowed = (weights <= misses * weights[:, -1:]).sum(1)
    return float(ratios[order[int(np.quantile(allowed, 1 - MISS_CONFIDENCE))]])
