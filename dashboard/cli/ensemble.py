"""`unseam ensemble`."""

from argparse import Namespace

from dashboard.rendering import wording
from detector.models.registry import find_checkpoint
from trainer.publishing.ensemble import save_ensemble


def run(arguments: Namespace) -> int:
    folder = save_ensemble(arguments.name, arguments.models, arguments.data)
    print(f"Saved in {folder}. {wording.calibration_text(find_checkpoint(arguments.name).card)}")
    return 0
