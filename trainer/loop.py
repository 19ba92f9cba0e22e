"""The one Lightning loop. A recipe supplies a `Task`; schedule, precision, averaging and resuming are here."""

import logging
import warnings
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import lightning
import torch
from lightning.pytorch.callbacks import Callback, EMAWeightAveraging, ModelCheckpoint
from lightning.pytorch.loggers import CSVLogger
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torch.utils.data import DataLoader

from detector.models.device import best_device, has_fast_bfloat16
from detector.storage import replacing

WARM_UP_SHARE = 0.08
AVERAGED_SHARE = 0.15  # The weights kept are a moving average over about this much of the run.


@dataclass(frozen=True)
class Schedule:
    epochs: int
    steps_per_epoch: int
    mixed_precision: bool = False

    @property
    def steps(self) -> int:
        return self.epochs * self.steps_per_epoch


class Task(nn.Module, ABC):
    """A network with its data and its loss."""

    @abstractmethod
    def parameter_groups(self) -> list[dict[str, Any]]:
        """For AdamW, each with its peak `lr`."""

    @abstractmethod
    def batch(self, step: int) -> Any:
        """A function of `step` alone, so that a resumed run sees what an unbroken one would."""

    @abstractmethod
    def loss(self, batch: Any) -> Tensor: ...

    def validate(self) -> dict[str, float]:
        """Figures to log after each epoch."""
        return {}


def fit(task: Task, schedule: Schedule, folder: Path, *, show_progress: bool = False) -> None:
    """Train `task` in place, logging to `folder`/metrics.csv and resuming from a checkpoint found there."""
    trained, checkpoint = folder / "trained.safetensors", folder / "resume.ckpt"
    if not trained.exists():
        if not checkpoint.exists() or _read(checkpoint)["global_step"] < schedule.steps:
            _train(task, schedule, checkpoint, show_progress)
        averaged = _read(checkpoint)["state_dict"]
        with replacing(trained) as scratch:
            save_file({name.removeprefix("task."): tensor.clone() for name, tensor in averaged.items()}, scratch)
        checkpoint.unlink()
    task.load_state_dict(load_file(trained))
    task.eval()


def _read(checkpoint: Path) -> dict[str, Any]:
    return torch.load(checkpoint, map_location="cpu", weights_only=True)


def _train(task: Task, schedule: Schedule, checkpoint: Path, show_progress: bool) -> None:
    device, folder = best_device(), checkpoint.parent
    logging.getLogger("lightning.pytorch").setLevel(logging.WARNING)
    callbacks: list[Callback] = [
        EMAWeightAveraging(decay=max(0.0, 1 - 1 / (AVERAGED_SHARE * schedule.steps))),
        ModelCheckpoint(folder, checkpoint.stem, enable_version_counter=False),
    ]
    trainer = lightning.Trainer(
        accelerator=device.type,
        devices=1,
        precision="bf16-mixed" if schedule.mixed_precision and has_fast_bfloat16(device) else "32-true",
        max_epochs=schedule.epochs,
        gradient_clip_val=1.0,
        reload_dataloaders_every_n_epochs=1,
        num_sanity_val_steps=0,
        log_every_n_steps=1,
        logger=CSVLogger(folder, name=None, version=""),
        callbacks=callbacks,
        enable_model_summary=False,
        enable_progress_bar=show_progress,
    )
    with warnings.catch_warnings():
        warnings.filterwarnings(
            "ignore", ".*(does not have many workers|exists and is not empty|in eval mode|LeafSpec).*"
        )
        trainer.fit(_Learner(task, schedule), ckpt_path=checkpoint if checkpoint.exists() else None, weights_only=True)


class _Learner(lightning.LightningModule):
    def __init__(self, task: Task, schedule: Schedule) -> None:
        super().__init__()
        self.task = task.train()
        self.schedule = schedule

    def train_dataloader(self) -> DataLoader[Any]:
        first = self.current_epoch * self.schedule.steps_per_epoch
        steps: Any = range(first, first + self.schedule.steps_per_epoch)
        return DataLoader(steps, collate_fn=lambda step: self.task.batch(step[0]))

    def training_step(self, batch: Any, _: int) -> Tensor:
        loss = self.task.loss(batch)
        self.log("loss", loss, prog_bar=True, batch_size=1)
        return loss

    def val_dataloader(self) -> list[int]:
        return [0]  # One call of the task's own validation, made while the averaged weights are in place.

    def validation_step(self, *_: int) -> None:
        self.log_dict(self.task.validate(), prog_bar=True, batch_size=1)

    def configure_optimizers(self) -> Any:
        optimiser = torch.optim.AdamW(self.task.parameter_groups(), foreach=True)
        warm_up = max(1.0, WARM_UP_SHARE * self.schedule.steps)

        def ramp_up_then_down(step: int) -> float:
            return min((step + 1) / warm_up, 1 - 0.95 * step / self.schedule.steps)

        scheduler = torch.optim.lr_scheduler.LambdaLR(optimiser, ramp_up_then_down)
        return {"optimizer": optimiser, "lr_scheduler": {"scheduler": scheduler, "interval": "step"}}
