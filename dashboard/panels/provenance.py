"""C2PA Content Credentials, and what the file declares in them or in its tags."""

from dashboard.panels.panel import Panel, View
from detector.analysis import Analysis
from detector.measures import needs
from detector.measures.provenance import measure_provenance
from detector.provenance import Declaration, Provenance

FINDINGS = {
    "none": "The file carries no Content Credentials.",
    "valid": "The credentials are intact: the file has not changed since it was signed.",
    "invalid": "The credentials are broken, so nothing that they claim can be relied on.",
}
USES = {"generated": "generated with AI", "edited": "edited with AI", None: "made or edited with AI"}
NO_LISTS = (
    "The trust lists are missing, so every signer counts as unknown. They are downloaded once this computer is "
    "online, unless UNSEAM_TRUST is set: that folder must then hold them."
)


def show(provenance: Provenance, analysis: Analysis, track: int | None) -> View:
    findings = [FINDINGS[provenance.status]]
    if provenance.declares_ai:
        findings.append(f"The file says that it was {USES[provenance.ai_use]}.")
    if provenance.trust_lists_missing:
        findings.append(NO_LISTS)
    facts = {
        "Declarations": "\n".join(map(_declared, provenance.declarations)),
        "Signer" if provenance.signer_trusted else "Signer, as it names itself": provenance.signer,
        "Trust": _trust(provenance) if provenance.status == "valid" else None,
        "Made with": provenance.made_with,
        "History": "\n".join(f"{number}. {step}" for number, step in enumerate(provenance.history, 1)),
        "Problems": "\n".join(provenance.problems),
    }
    return View(" ".join(findings), facts={name: value for name, value in facts.items() if value})


def _declared(declaration: Declaration) -> str:
    generator = f": {declaration.generator}" if declaration.generator else ""
    return f"{declaration.source}{generator} ({'verified' if declaration.verified else 'not verified'})"


def _trust(provenance: Provenance) -> str:
    if provenance.signer_trusted:
        return "The signer is on the C2PA trust lists."
    if provenance.signer_expired:
        return "The signer's certificate has expired, so the name can't be confirmed."
    if provenance.trust_lists_missing:
        return "The signer could not be looked up. Anyone can sign under any name."
    return "The trust lists do not vouch for the signer. Anyone can sign under any name."


PANEL = Panel(
    key="provenance",
    title="Content Credentials",
    how_to_read="A signed record of how a file was made (C2PA), checked on this computer. Most genuine files have "
    "none, so their absence means nothing. A declaration of AI, here or in a tag, counts for the verdict but never "
    "moves the score. Anyone can add one that is not verified.",
    obstacle=needs.nothing,
    measure=measure_provenance,
    show=show,
)
