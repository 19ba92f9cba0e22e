"""Train the temporal aggregation on the frozen encoder's view of whole tracks."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from detector.models.inputs import Inputs
from detector.models.networks.default.face import TemporalPool
from trainer.data.drawing import balanced_shares
from trainer.data.sample import Sample
from trainer.evaluation.metrics import auc
from trainer.runs.loop import Task

Encoded = tuple[Sample, Tensor]
"""A clip, and its (frames, 1 + width) encoder outputs."""

WINDOWS_PER_CLASS = 16


class TemporalTask(Task):
    def __init__(self, pool: TemporalPool, clips: Sequence[Encoded], inputs: Inputs, seed: int) -> None:
        super().__init__()
        self.pool, self._seed = pool, seed
        self._length, stride = round(inputs.face_window_s * inputs.face_rate_hz), inputs.face_stride
        clips = [(s, frames[::stride].repeat_interleave(stride, 0)[: len(frames)]) for s, frames in clips]
        self._validation = [clip for clip in clips if clip[0].role == "validation"]
        usable = [(s, frames) for s, frames in clips if s.role == "train" and len(frames) >= self._length]
        self._classes = [[clip for clip in usable if clip[0].picture_fake == fake] for fake in (False, True)]

    @property
    def has_data(self) -> bool:
        return all(self._classes)

    def parameter_groups(self) -> list[dict[str, Any]]:
        return [{"params": self.pool.parameters(), "lr": 3e-4, "weight_decay": 1.0}]

    def batch(self, step: int) -> Tensor:
        """Genuine windows, then fake ones."""
        rng, windows = np.random.default_rng([self._seed, step]), []
        for clips in self._classes:
            for index in rng.choice(len(clips), WINDOWS_PER_CLASS, p=balanced_shares([s for s, _ in clips])):
                frames = clips[index][1]
                start = rng.integers(len(frames) - self._length + 1)
                windows.append(frames[start : start + self._length])
        return torch.stack(windows)

    def loss(self, batch: Tensor) -> Tensor:
        labels = (torch.arange(len(batch), device=batch.device) >= WINDOWS_PER_CLASS).float()
        return functional.binary_cross_entropy_with_logits(self.pool(batch), labels)

    @torch.no_grad()
    def validate(self) -> dict[str, float]:
        labels, device = [bool(sample.picture_fake) for sample, _ in self._validation], self.pool.attend.weight.device
        if len(set(labels)) < 2:
            return {}
        windows = (
            frames.unfold(0, min(self._length, len(frames)), 1).transpose(1, 2) for _, frames in self._validation
        )
        return {"validation_auc": auc(labels, [self.pool(w.to(device)).mean().item() for w in windows])}
