"""How what a file says of itself bears on its verdict. It never moves the score."""

from detector.analysis import Basis, Verdict
from detector.provenance import Provenance

BROKEN = "Its Content Credentials fail their check: the file, or the credentials, changed after it was signed."
UNCONFIRMED = "The file says that it was made with AI, so it can't be cleared. Anyone can add such a label to a file."


def with_declarations(
    verdict: Verdict, score: float | None, provenance: Provenance
) -> tuple[Verdict, Basis, list[str]]:
    """From the model's verdict: the one that stands, what decided it, and notes on why the file is not cleared."""
    broken = [BROKEN] * (provenance.status == "invalid")
    if any(declaration.verified for declaration in provenance.declarations):
        return "likely_fake", "credentials", []
    if provenance.declares_ai and (score is None or score > 0.5):
        return "likely_fake", "declaration", broken
    if provenance.declares_ai:
        return "inconclusive", "declaration", [UNCONFIRMED, *broken]
    if broken and verdict in ("little_evidence", "inconclusive"):
        return "inconclusive", "credentials", broken
    return verdict, "model", broken
