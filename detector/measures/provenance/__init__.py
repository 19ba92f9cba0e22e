"""What a file declares about its own making, in its Content Credentials and in its tags."""

from pathlib import Path

from detector.analysis import Analysis
from detector.measures.provenance.credentials import read_credentials
from detector.measures.provenance.labels import labels_in
from detector.measures.provenance.statement import overall_use
from detector.measures.provenance.tags import read_tags
from detector.measures.provenance.trust import trust_lists
from detector.provenance import Declaration, Provenance

__all__ = ["measure_provenance", "read_provenance", "trust_lists"]


def measure_provenance(analysis: Analysis) -> Provenance:
    return analysis.provenance or read_provenance(Path(analysis.path))


def read_provenance(path: Path) -> Provenance:
    """Verified declarations come first."""
    credentials, signed = read_credentials(path)
    statements = [*signed, *labels_in(read_tags(path)).values()]
    verified = [said for said in statements if said.verified]
    once: dict[tuple[str, str | None], Declaration] = {}
    for said in [*verified, *statements]:
        declaration = Declaration(source=said.source, generator=said.generator, verified=said.verified)
        once.setdefault((said.source, said.generator), declaration)
    # What anyone can add must not turn a trusted signer's "edited" into "generated".
    ai_use = overall_use(verified or statements)
    return credentials.model_copy(
        update={"declares_ai": bool(once), "declarations": [*once.values()], "ai_use": ai_use}
    )
