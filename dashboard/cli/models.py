"""`unseam models`."""

import json
from argparse import Namespace
from typing import Any

from detector.models.registry import active_model, find_checkpoint, model_folders


def model_list() -> list[dict[str, Any]]:
    return [
        {
            "name": checkpoint.name,
            "trained": bool(checkpoint.card.weights),
            "parameters": checkpoint.card.parameters,
            "signals": checkpoint.card.signals,
            "calibrated_for": list(checkpoint.card.calibration.thresholds),
            "active": checkpoint.name == active_model(),
            "sha256": checkpoint.sha256,
        }
        for checkpoint in map(find_checkpoint, model_folders())
    ]


def run(arguments: Namespace) -> int:
    models = model_list()
    if arguments.json:
        print(json.dumps(models))
        return 0
    for model in models:
        print(
            "{name:24} {parameters:>12,} parameters   ".format_map(model),
            *model["signals"],
            *["(active)"] * model["active"],
        )
    return 0
