"""The scorers. To add one, write its `Scorer`, and list it here under its cards' architecture."""

import pkgutil

from detector.models.card import ENSEMBLE
from detector.models.registry import Checkpoint, find_checkpoint
from detector.scorers.scorer import Scorer

SCORERS = {ENSEMBLE: "detector.scorers.ensemble:EnsembleScorer"}
ANY_OTHER = "detector.scorers.network:NetworkScorer"


def load_scorer(name: str | None = None) -> Scorer:
    """Without a name, the active model's. Its networks stay loaded between calls."""
    return scorer_of(find_checkpoint(name))


def scorer_of(checkpoint: Checkpoint) -> Scorer:
    return pkgutil.resolve_name(SCORERS.get(checkpoint.card.architecture, ANY_OTHER))(checkpoint)
