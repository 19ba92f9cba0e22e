"""How long a stage of training runs, and how its learning rate moves."""

import math
from dataclasses import dataclass
from typing import Any, Literal

import torch
from torch.optim import lr_scheduler

RAMP_WARM_UP_SHARE = 0.08
MIN_RATE = 1e-6


@dataclass(frozen=True)
class Schedule:
    epochs: int
    steps_per_epoch: int  # Micro-batches, over all devices.
    batch_size: int = 1  # Examples in each.
    accumulate: int = 1
    seed: int = 0
    optimiser: Literal["adamw", "adam"] = "adamw"
    rate: Literal["ramp", "constant", "restarts", "plateau"] = "ramp"
    warm_up_epochs: int = 0
    restart_epochs: int = 10  # The first cycle. Each later one is twice as long.
    clip: float = 1.0
    mixed_precision: bool = False
    ema_decay: float = 0.0
    monitor: str | None = None  # The validation figure that says which epoch is best.
    keeps_best: bool = True  # Otherwise, or without that figure, the last is kept.
    patience: int = 0
    devices: int = 1
    machines: int = 1

    @property
    def updates_per_epoch(self) -> int:
        return math.ceil(self.steps_per_epoch / (self.accumulate * self.devices * self.machines))


def optimisation(groups: list[dict[str, Any]], schedule: Schedule) -> dict[str, Any]:
    """As Lightning takes it."""
    optimiser = (torch.optim.AdamW if schedule.optimiser == "adamw" else torch.optim.Adam)(groups, foreach=True)
    if schedule.rate == "plateau" and schedule.monitor:
        plateau = lr_scheduler.ReduceLROnPlateau(optimiser, factor=0.5, patience=3, min_lr=MIN_RATE)
        return {"optimizer": optimiser, "lr_scheduler": {"scheduler": plateau, "monitor": "validation_loss"}}
    return {"optimizer": optimiser, "lr_scheduler": {"scheduler": _by_step(optimiser, schedule), "interval": "step"}}


def _by_step(optimiser: torch.optim.Optimizer, schedule: Schedule) -> lr_scheduler.LRScheduler:
    per_epoch = schedule.updates_per_epoch
    if schedule.rate == "ramp":
        updates = schedule.epochs * per_epoch
        warm_up = max(1.0, RAMP_WARM_UP_SHARE * updates)
        return lr_scheduler.LambdaLR(optimiser, lambda step: min((step + 1) / warm_up, 1 - 0.95 * step / updates))
    main = (
        lr_scheduler.CosineAnnealingWarmRestarts(optimiser, schedule.restart_epochs * per_epoch, 2, MIN_RATE)
        if schedule.rate == "restarts"
        else lr_scheduler.ConstantLR(optimiser, 1.0)
    )
    if not (warm_up := schedule.warm_up_epochs * per_epoch):
        return main
    return lr_scheduler.SequentialLR(optimiser, [lr_scheduler.LinearLR(optimiser, 0.1, 1, warm_up), main], [warm_up])
