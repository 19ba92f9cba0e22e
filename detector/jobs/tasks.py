"""Jobs that need no more than a line around a library function. Their imports wait until a worker runs them."""

from detector.analysis import Analysis
from detector.progress import Progress

LOADING = "Loading the models. The first start downloads 0.8 GB, and the terminal shows how far it is"


def analyze_file(path: str, model: str, evidence: bool, progress: Progress) -> Analysis:
    from detector.pipeline import analyze

    return analyze(path, model=model, evidence=evidence, progress=progress)


def warm_up(model: str, progress: Progress) -> None:
    """Download and load what the first file will need."""
    from detector.models.model import load_model

    progress(LOADING, None)
    load_model(model).warm_up()
