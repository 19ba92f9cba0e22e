"""The `evidence` of a record: each measurement's findings, without its curves."""

from pathlib import Path
from typing import Any

from detector.analysis import Analysis
from detector.measures.blinks import measure_blinks
from detector.measures.provenance import read_provenance
from detector.measures.pulse import measure_pulse
from detector.progress import Progress


def summarise_evidence(analysis: Analysis, progress: Progress) -> dict[str, Any]:
    return {
        "pulse": [pulse.model_dump(exclude={"trace", "spectrum"}) for pulse in measure_pulse(analysis, progress)],
        "blinks": [blinks.model_dump(exclude={"trace"}) for blinks in measure_blinks(analysis, progress)],
        "provenance": read_provenance(Path(analysis.path)).model_dump(),
    }
