"""Cases with made-up results, for testing the store without a model."""

from detector.analysis import SIGNALS, Analysis, ModelStamp, Signal
from detector.cases.records import Decision
from detector.cases.store import save_case
from detector.storage import sha256_of


def make_case(folder, name, verdict="inconclusive", score=0.5, model="made", origin="app"):
    """A 10 s video with sound. Files with one name have the same content."""
    (path := folder / "upload").write_text(name, encoding="utf-8")
    analysis = Analysis(
        path=str(path),
        sha256=sha256_of(path),
        kind="video",
        duration_s=10,
        verdict=verdict,
        score=score,
        signals=dict.fromkeys(SIGNALS, Signal(score=score)),
        model=ModelStamp(name=model, sha256=model),
    )
    return save_case(analysis, name, origin, 1.0)


def decision(reviewer, picture="genuine", sound="genuine", **more):
    return Decision(reviewer=reviewer, picture=picture, sound=sound, **more)
