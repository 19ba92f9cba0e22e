"""Every model, for the lists that people choose from. A damaged one doesn't hide the others."""

from typing import Any

from detector.errors import ModelError
from detector.models.registry import Checkpoint, active_model, find_checkpoint, model_folders


def catalogue() -> tuple[list[Checkpoint], list[str]]:
    """Those that open, and what is wrong with each of the rest."""
    checkpoints, problems = [], []
    for name in model_folders():
        try:
            checkpoints.append(find_checkpoint(name))
        except ModelError as error:
            problems.append(str(error))
    return checkpoints, problems


def model_record(checkpoint: Checkpoint) -> dict[str, Any]:
    return {
        "name": checkpoint.name,
        "trained": bool(checkpoint.card.weights),
        "parameters": checkpoint.card.parameters,
        "signals": checkpoint.card.signals,
        "calibrated_for": list(checkpoint.card.calibration.thresholds),
        "active": checkpoint.name == active_model(),
        "sha256": checkpoint.sha256,
    }
