"""Whether an earlier analysis is still what its file would get."""

from detector.analysis import Analysis
from detector.errors import ModelError
from detector.models.registry import Checkpoint, find_checkpoint
from detector.versions import scoring_version


def why_outdated(analysis: Analysis, model: str | None = None) -> str | None:
    """A sentence, or None if it is not. `model` is as for `own_checkpoint`."""
    if own_checkpoint(analysis, model) is None:
        return "The model that judged this file has since been replaced or removed."
    if analysis.scoring_version != scoring_version():
        return "This file was judged by another version of Unseam."
    if trust_lists_have_arrived(analysis):
        return "This file was judged without the C2PA trust lists, which are there now."
    return None


def own_checkpoint(analysis: Analysis, model: str | None = None) -> Checkpoint | None:
    """The very model that made it, looked for under its name unless `model` gives another name or a folder."""
    if analysis.model is None:
        return None
    try:
        checkpoint = find_checkpoint(model or analysis.model.name)
    except ModelError:
        return None
    return checkpoint if checkpoint.sha256 == analysis.model.sha256 else None


def trust_lists_have_arrived(analysis: Analysis) -> bool:
    """Its signer could not be looked up, and now can."""
    if not (analysis.provenance and analysis.provenance.trust_lists_missing):
        return False
    from detector.measures.provenance.trust import trust_lists  # Its package loads the C2PA library.

    return trust_lists() is not None
