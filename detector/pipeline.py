"""The one path from a file to its Analysis."""

import math
import os
from pathlib import Path

from detector.analysis import Analysis, unreadable
from detector.errors import MediaError, ModelError
from detector.measures.provenance import read_provenance
from detector.media.probe import probe
from detector.progress import Progress, silent
from detector.scorers.registry import load_scorer
from detector.storage import cache, sha256_of
from detector.verdict.decision import decide
from detector.versions import scoring_version


def analyze(
    path: str | os.PathLike[str], *, model: str | None = None, evidence: bool = False, progress: Progress = silent
) -> Analysis:
    """Judge one video, image or recording, with the active model unless another is named.

    A file that can't be read gives `not_assessed` with a sentence in `error`. A model that can't be loaded raises
    `ModelError`, since that is no fault of the file. `evidence` adds the measurements, at the cost of a second pass.
    """
    analysis = verdict_on(path, None, model, progress)
    return with_evidence(analysis, progress) if evidence and not analysis.error else analysis


def verdict_on(path: str | os.PathLike[str], sha256: str | None, model: str | None, progress: Progress) -> Analysis:
    """`sha256` spares reading the file once more, if the caller knows it."""
    scorer, file = load_scorer(model), Path(path)
    try:
        progress("Reading the file", None)
        media = probe(file)
        sha256 = sha256 or sha256_of(file)
        readings = scorer.read_file(media, progress)
    except MediaError as error:
        return unreadable(os.fspath(path), str(error), scorer.checkpoint.stamp, sha256)
    judgement = decide(readings, scorer.card.calibration, provenance := read_provenance(file))
    if any(math.isnan(signal.score or 0) for signal in judgement.signals.values()):  # It would pass as a low score.
        name = scorer.checkpoint.name
        raise ModelError(f"The model {name!r} gave no number: it is damaged, or its compiled copy in {cache()} is.")
    return Analysis(
        path=os.fspath(path),
        sha256=sha256,
        model=scorer.checkpoint.stamp,
        scoring_version=scoring_version(),
        provenance=provenance,
        **dict(judgement),
    )


def with_evidence(analysis: Analysis, progress: Progress) -> Analysis:
    from detector.measures.summary import summarise_evidence

    return analysis.model_copy(update={"evidence": summarise_evidence(analysis, progress)})
