"""`unseam train`."""

import logging
import sys
import time
from argparse import Namespace

from trainer.run import train_model


def run(arguments: Namespace) -> int:
    logging.basicConfig(format="%(message)s")
    logging.getLogger("trainer").setLevel(logging.INFO)
    overrides = dict(setting.partition("=")[::2] for setting in arguments.set)
    name = arguments.name or f"{arguments.recipe}-{time.strftime('%Y%m%d-%H%M%S')}"
    print(f"Training {name}. If it is interrupted, repeat the command with --name {name}.", file=sys.stderr)
    folder = train_model(arguments.recipe, arguments.data, overrides, name)
    print(f"Saved with its model card in {folder}. Use it with --model {name}.")
    return 0
