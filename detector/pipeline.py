"""The one path from a file to its Analysis."""

import os
from pathlib import Path

from detector.analysis import Analysis, unreadable
from detector.errors import MediaError
from detector.measures.provenance import read_provenance
from detector.media.probe import probe
from detector.models.model import load_model
from detector.progress import Progress, silent
from detector.scoring.judging import judge
from detector.storage import sha256_of


def analyze(
    path: str | os.PathLike[str], *, model: str | None = None, evidence: bool = False, progress: Progress = silent
) -> Analysis:
    """Judge one video, image or recording, with the active model unless another is named.

    A file that can't be read gives `not_assessed` with a sentence in `error`. A model that can't be loaded raises
    `ModelError`, since that is no fault of the file. `evidence` adds the measurements, at the cost of a second pass.
    """
    loaded, file, sha256 = load_model(model), Path(path), None
    try:
        progress("Reading the file", None)
        media = probe(file)
        sha256 = sha256_of(file)
        fused = judge(media, loaded, progress)
    except MediaError as error:
        return unreadable(os.fspath(path), str(error), loaded.checkpoint.stamp, sha256)
    analysis = Analysis(
        path=os.fspath(path), sha256=sha256, model=loaded.checkpoint.stamp, provenance=read_provenance(file), **fused
    )
    return with_evidence(analysis, progress) if evidence else analysis


def with_evidence(analysis: Analysis, progress: Progress) -> Analysis:
    from detector.measures.summary import summarise_evidence

    return analysis.model_copy(update={"evidence": summarise_evidence(analysis, progress)})
