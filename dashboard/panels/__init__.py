"""The evidence panels. To add one, write a module with a `PANEL` and list it here."""

from typing import Any

from dashboard.panels import (
    attention,
    blinks,
    breathing,
    comparison,
    error_levels,
    faithfulness,
    file_facts,
    head_pose,
    identity,
    jitter,
    lip_sync,
    motion,
    noise,
    provenance,
    pulse,
    pulse_agreement,
    skin_colour,
    spectrum,
    stability,
    voice_quality,
)
from dashboard.panels.panel import Panel

KEY_EVIDENCE = "Key evidence"  # Measured for every file. Any other group waits until it is opened.

GROUPS: dict[str, list[Panel[Any]]] = {
    KEY_EVIDENCE: [attention.PANEL, pulse.PANEL, blinks.PANEL],
    "Face": [head_pose.PANEL, jitter.PANEL, skin_colour.PANEL, identity.PANEL, pulse_agreement.PANEL, breathing.PANEL],
    "Lips and voice": [lip_sync.PANEL, voice_quality.PANEL],
    "Picture": [error_levels.PANEL, spectrum.PANEL, noise.PANEL, motion.PANEL],
    "File": [provenance.PANEL, file_facts.PANEL],
    "Check our answer": [faithfulness.PANEL, stability.PANEL],
    "Compare": [comparison.PANEL],
}
PANELS = [panel for group in GROUPS.values() for panel in group]
