"""The evidence panels. To add one, write a module with a `PANEL` and list it here."""

from typing import Any

from dashboard.panels import attention, blinks, pulse
from dashboard.panels.panel import Panel

KEY_EVIDENCE = "Key evidence"  # Measured for every file. Any other group waits until it is opened.

GROUPS: dict[str, list[Panel[Any]]] = {
    KEY_EVIDENCE: [attention.PANEL, pulse.PANEL, blinks.PANEL],
}
PANELS = [panel for group in GROUPS.values() for panel in group]
