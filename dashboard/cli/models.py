"""`unseam models`."""

import json
from argparse import Namespace

from dashboard.cli import complain
from dashboard.server.catalogue import catalogue, model_record


def run(arguments: Namespace) -> int:
    checkpoints, problems = catalogue()
    for problem in problems:
        complain(problem)
    models = [*map(model_record, checkpoints)]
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
