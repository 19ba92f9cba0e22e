"""Supervised learning on windows: what every reference recipe does."""

import math
from typing import Any

import numpy as np
import torch
from sklearn.metrics import f1_score, log_loss
from sklearn.utils.class_weight import compute_sample_weight
from torch import Tensor
from torch.nn import functional

from detector.models.networks.reference.windows import WindowNetwork, Windows
from trainer.evaluation.metrics import auc
from trainer.recipes.reference.examples import Batch, Examples, collate, mixup
from trainer.recipes.reference.settings import Fitting
from trainer.runs.loop import Task

MIXUP_SHARE = 0.5  # Of the batches.
MAX_VALIDATION_EXAMPLES = 2000


def focal_loss(logits: Tensor, targets: Tensor, gamma: float, smoothing: float, weights: tuple[float, float]) -> Tensor:
    """The mean over the targets that are known. They may be soft, and `weights` are those of genuine and fake."""
    known = ~targets.isnan()
    logits, targets = logits[known].float().clamp(-50, 50), targets[known]
    loss = torch.zeros_like(logits)
    for sign, share, weight in ((-1, 1 - targets, weights[0]), (1, targets, weights[1])):
        right, wrong = functional.logsigmoid(sign * logits), functional.logsigmoid(-sign * logits)
        loss = loss - weight * share * (gamma * wrong).exp() * ((1 - smoothing / 2) * right + smoothing / 2 * wrong)
    return loss.sum() / max(1, len(loss))


class Supervised(Task):
    def __init__(
        self, network: WindowNetwork, training: Examples, validation: Examples, settings: Fitting, micro_batch: int
    ) -> None:
        super().__init__()
        self.network = network
        self.micro_batch, self.rate_share, self.first_epoch = micro_batch, 1.0, 0
        self.training_data, self._validation, self._settings = training, validation, settings
        self.steps_per_epoch = math.ceil(len(training.fakes) / micro_batch)
        self.can_validate = len(set(validation.fakes > 0)) == 2
        fake_share = float(training.fakes.mean()) if settings.class_weights and not settings.oversample else 0.5
        self._class_weights = (0.5 / (1 - fake_share), 0.5 / fake_share)
        self._order: tuple[int, Any] = (-1, None)

    def parameter_groups(self) -> list[dict[str, Any]]:
        """The backbone and the rest, each with and without weight decay."""
        settings, trained = self._settings, [(n, p) for n, p in self.network.named_parameters() if p.requires_grad]
        return [
            {
                "params": [p for name, p in trained if (".backbone." in name, p.ndim > 1) == (in_backbone, decays)],
                "lr": settings.learning_rate * self.rate_share * (self.backbone_rate_share if in_backbone else 1),
                "weight_decay": settings.weight_decay * decays,
            }
            for in_backbone in (True, False)
            for decays in (True, False)
        ]

    @property
    def backbone_rate_share(self) -> float:
        return 1.0

    def batch(self, step: int) -> Batch:
        epoch, number = divmod(step, self.steps_per_epoch)
        rng = np.random.default_rng([self._settings.seed, self.first_epoch + epoch, 1 + number])
        indices = self._epoch_order(self.first_epoch + epoch)[number * self.micro_batch :][: self.micro_batch]
        examples = [self.training_data.draw(index, rng) for index in indices.tolist()]
        is_mixed = self._settings.mixup_alpha and rng.random() < MIXUP_SHARE
        return collate(mixup(examples, self._settings.mixup_alpha, rng) if is_mixed else examples)

    def _epoch_order(self, epoch: int) -> Any:
        if self._order[0] != epoch:
            rng, fakes = np.random.default_rng([self._settings.seed, epoch]), self.training_data.fakes
            shares = (fakes / fakes.sum() + (1 - fakes) / (1 - fakes).sum()) / 2
            drawn = (
                rng.choice(len(fakes), len(fakes), p=shares)
                if self._settings.oversample
                else rng.permutation(len(fakes))
            )
            self._order = epoch, drawn
        return self._order[1]

    def encoded(self, windows: Windows) -> Windows:
        """Crops go through the encoder. A frozen one's outputs come from the cache."""
        if "faces" in windows and windows["faces"].values.ndim > 3:
            return windows | {"faces": windows["faces"].each_step(self.network.face_encoder)}
        return windows

    def focal(self, logits: Tensor, targets: Tensor) -> Tensor:
        return focal_loss(
            logits, targets, self._settings.focal_gamma, self._settings.label_smoothing, self._class_weights
        )

    def loss(self, batch: Batch) -> Tensor:
        return self.focal(self.network(self.encoded(batch.windows)).logits, batch.fake)

    @torch.no_grad()
    def validate(self) -> dict[str, float]:
        if not self.can_validate:
            return {}
        count, device = len(self._validation.fakes), next(self.network.parameters()).device
        indices = np.sort(np.random.default_rng(0).permutation(count)[:MAX_VALIDATION_EXAMPLES]).tolist()
        labels, scores = [], []
        for first in range(0, len(indices), self.micro_batch):
            batch = collate([self._validation.draw(index, None) for index in indices[first : first + self.micro_batch]])
            windows = {name: type(given)(*(t.to(device) for t in given)) for name, given in batch.windows.items()}
            scores += self.network(self.encoded(windows)).logits.sigmoid().tolist()
            labels += batch.fake.bool().tolist()
        weights = compute_sample_weight("balanced", labels)
        return {
            "validation_loss": log_loss(labels, scores, sample_weight=weights, labels=[False, True]),
            "validation_auc": auc(labels, scores),
            "validation_f1": f1_score(labels, np.array(scores) > 0.5, sample_weight=weights, zero_division=0),
        }
