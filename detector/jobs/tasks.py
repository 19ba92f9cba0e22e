"""Jobs that need no more than a line around a library function. Their imports wait until a worker runs them."""

from pathlib import Path

from detector.analysis import Analysis
from detector.progress import Progress

LOADING = "Loading the models. The first start downloads 3 GB and compiles them, which takes a minute or more"


def analyze_file(path: str, model: str, evidence: bool, progress: Progress) -> Analysis:
    from detector.pipeline import analyze

    return analyze(path, model=model, evidence=evidence, progress=progress)


def analyze_and_save(path: str, model: str, evidence: bool, progress: Progress) -> Analysis:
    from detector.cases.analysing import analyze_case
    from detector.pipeline import with_evidence

    analysis = analyze_case(Path(path), None, path, model, "scan", progress).model_copy(update={"path": path})
    return with_evidence(analysis, progress) if evidence and not analysis.error else analysis


def warm_up(model: str, progress: Progress) -> None:
    """Download and load what the first file will need."""
    from detector.measures.provenance import trust_lists
    from detector.scorers.registry import load_scorer

    progress(LOADING, None)
    trust_lists()
    load_scorer(model).warm_up()


def warm_up_heatmaps(model: str) -> None:
    """A verdict needs no torch, but Captum does."""
    import detector.explain.attribution  # noqa: F401
    from detector.scorers.registry import load_scorer

    if "face" in (lead := load_scorer(model).lead("face")).card.signals:
        lead.runners.with_torch("face")
