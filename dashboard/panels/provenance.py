"""C2PA Content Credentials."""

from dashboard.panels.panel import Panel, View
from dashboard.rendering import wording
from detector.analysis import Analysis
from detector.measures import needs
from detector.measures.provenance import measure_provenance
from detector.provenance import Provenance

FINDINGS = {
    "none": "The file carries no Content Credentials.",
    "valid": "The credentials are intact: the file has not changed since it was signed.",
    "invalid": "The credentials are not valid, so nothing that they claim can be relied on.",
}


def show(provenance: Provenance, analysis: Analysis, track: int | None) -> View:
    facts = {
        "Declaration": wording.declaration(analysis),
        "Signer, as it names itself": provenance.signer,
        "Made with": provenance.made_with,
        "Problems": "\n".join(provenance.problems),
    }
    return View(FINDINGS[provenance.status], facts={name: value for name, value in facts.items() if value})


PANEL = Panel(
    key="provenance",
    title="Content Credentials",
    how_to_read="A signed record of how a file was made (C2PA), checked on this computer without contacting anyone. "
    "Most genuine files have none, so their absence means nothing. They do not affect the score.",
    obstacle=needs.nothing,
    measure=measure_provenance,
    show=show,
)
