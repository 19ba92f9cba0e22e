"""Cases with made-up results, for testing the store without a model."""

from detector.analysis import SIGNALS, Analysis, ModelStamp, Signal
from detector.cases.records import Decision
from detector.cases.store import save_case
from detector.provenance import Declaration, Provenance
from detector.storage import sha256_of
from detector.versions import scoring_version

DECLARES_AI = Provenance(declares_ai=True, declarations=[Declaration(source="Software tag")])


def made_analysis(path, verdict="inconclusive", score=0.5, model="made", **more):
    """Of a 10 s video with sound, by today's code, unless `more` says otherwise. `model` is a name or a stamp."""
    fields = {
        "path": str(path),
        "sha256": sha256_of(path),
        "kind": "video",
        "duration_s": 10,
        "signals": dict.fromkeys(SIGNALS, Signal(score=score)),
        "model": ModelStamp(name=model, sha256=model) if isinstance(model, str) else model,
        "scoring_version": scoring_version(),
    }
    return Analysis(verdict=verdict, score=score, **fields | more)


def make_case(folder, name, verdict="inconclusive", score=0.5, model="made", origin="app", **more):
    """Files with one name have the same content."""
    (path := folder / "upload").write_text(name, encoding="utf-8")
    return save_case(made_analysis(path, verdict, score, model, **more), name, origin, 1.0)


def decision(reviewer, picture="genuine", sound="genuine", **more):
    return Decision(reviewer=reviewer, picture=picture, sound=sound, **more)
