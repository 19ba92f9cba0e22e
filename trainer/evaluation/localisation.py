"""Measure how well short fakes are placed in time."""

from collections.abc import Sequence

import numpy as np

from detector.analysis import Segment
from detector.models.card import Localisation
from detector.scorers.scorer import Scorer
from detector.verdict.decision import decide
from trainer.data.sample import Collection, Periods, Sample
from trainer.data.splicing import splices
from trainer.evaluation.examining import COLLECTION_SIGNALS, examine
from trainer.evaluation.metrics import MIN_GROUPS, RESAMPLES, estimate, wilson

MIN_OVERLAP = 0.5  # Intersection over union.
SPLICED: tuple[Collection, ...] = ("video", "audio")

Found = list[tuple[float, bool]]
"""The score of each segment, and whether it is the first to match a forged period."""


def localisation(samples: Sequence[Sample], model: Scorer, role: str) -> list[Localisation]:
    results = []
    for collection in (c for c in SPLICED if COLLECTION_SIGNALS[c] in model.card.signals):
        signal, pairs = COLLECTION_SIGNALS[collection], list[tuple[Found, Found]]()
        for pair in splices(samples, collection):
            if len(examined := examine(pair, model, role)) == len(pair):
                segments = (decide(item.readings, model.card.calibration).segments for item in examined)
                fake, control = (matched(own, s.periods) for own, s in zip(segments, pair, strict=True))
                pairs.append((fake, control))
        if len(pairs) >= MIN_GROUPS:
            found, count = [fake + control for fake, control in pairs], len(pairs)
            drawn = np.random.default_rng(0).integers(count, size=(RESAMPLES, count))
            interval = np.quantile([average_precision([found[i] for i in row]) for row in drawn], [0.025, 0.975])
            flagged = sum(bool(control) for _, control in pairs)
            results.append(
                Localisation(
                    signal=signal,
                    role=role,
                    spans=count,
                    average_precision=estimate(average_precision(found), *interval),
                    controls_flagged=estimate(flagged / count, *wilson(flagged, count)),
                )
            )
    return results


def matched(segments: Sequence[Segment], periods: Periods) -> Found:
    found, unmatched = [], set(periods)
    for segment in sorted(segments, key=lambda segment: -segment.score):
        hits = {period for period in unmatched if _overlap(segment, *period) >= MIN_OVERLAP}
        unmatched -= hits
        found.append((segment.score, bool(hits)))
    return found


def average_precision(by_span: Sequence[Found]) -> float:
    """A span that is never found counts as a precision of zero. Among equal scores, the wrong ones come first."""
    hits = np.array([hit for _, hit in sorted((f for own in by_span for f in own), key=lambda f: (-f[0], f[1]))], float)
    return float((hits * hits.cumsum() / np.arange(1, len(hits) + 1)).sum() / len(by_span))


def _overlap(segment: Segment, start_s: float, end_s: float) -> float:
    shared_s = min(segment.end_s, end_s) - max(segment.start_s, start_s)
    return shared_s / (max(segment.end_s, end_s) - min(segment.start_s, start_s))
