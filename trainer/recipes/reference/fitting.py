"""Run a supervised task by its settings: in floating point, then with quantisation."""

import math
from dataclasses import replace
from pathlib import Path

import psutil
import torch

from detector.models.card import Card
from detector.models.device import best_device
from trainer.recipes.reference.settings import Fitting
from trainer.recipes.reference.task import Supervised
from trainer.recipes.trained import Trained
from trainer.runs.loop import fit
from trainer.runs.schedule import Schedule

GPU_MEMORY_SHARE, MAIN_MEMORY_SHARE = 0.6, 0.25  # For activations. Main memory is shared with the app.


def micro_batch(settings: Fitting, window_bytes: float) -> int:
    """From the total memory and not the free, so that a resumed run makes the same choice."""
    if best_device().type == "cuda":
        room = GPU_MEMORY_SHARE * torch.cuda.get_device_properties(0).total_memory
    else:
        room = MAIN_MEMORY_SHARE * psutil.virtual_memory().total / settings.devices
    fitting = min(settings.batch_size, settings.micro_batch or max(1, int(room / window_bytes)))
    return math.ceil(settings.batch_size / math.ceil(settings.batch_size / fitting))


def fitted(task: Supervised, card: Card, settings: Fitting, folder: Path) -> Trained:
    same = {"seed", "optimiser", "warm_up_epochs", "restart_epochs", "clip", "mixed_precision", "ema_decay", "patience"}
    schedule = Schedule(
        epochs=min(settings.epochs, settings.qat_epoch or settings.epochs),
        steps_per_epoch=task.steps_per_epoch,
        batch_size=task.micro_batch,
        accumulate=settings.accumulate * math.ceil(settings.batch_size / task.micro_batch),
        rate=settings.schedule,
        monitor=f"validation_{settings.keep_best.replace('last', 'loss')}" if task.can_validate else None,
        keeps_best=settings.keep_best != "last",
        **settings.model_dump(include=same | {"devices", "machines"}),
    )
    trained = [parameter for parameter in task.parameters() if parameter.requires_grad]

    def run(stage: str, schedule: Schedule) -> None:
        fit(task, schedule, folder / stage)
        for parameter in trained:  # Any that never thawed are stored too.
            parameter.requires_grad_(True)

    run("main", schedule)
    if settings.epochs == schedule.epochs:
        return Trained(task.network, card, task.training_data.samples)
    from trainer.recipes.reference.quantisation import int8_weights, simulate_int8

    simulate_int8(task.network)
    task.rate_share, task.first_epoch = settings.qat_rate_share, schedule.epochs
    run("quantised", replace(schedule, epochs=settings.epochs - schedule.epochs, warm_up_epochs=0))
    return Trained(task.network, card, task.training_data.samples, int8=int8_weights(task.network))
