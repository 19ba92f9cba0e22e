"""Train the voice head on frozen speech features."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional

from detector.arrays import Floats
from detector.media.sound import read_sound, sound_between
from detector.media.speech import speech_windows
from detector.models.networks.voice import AttentivePool, VoiceNetwork
from detector.models.torch_runner import TorchRunner
from trainer.augment.speech import degrade_speech
from trainer.cross_fitting import CrossFit
from trainer.data.features import Featured, load_features
from trainer.data.sample import Sample
from trainer.loop import Task
from trainer.recipes.default.settings import DefaultSettings

MAX_WINDOWS = 4  # Of each file.
TRAINING_FRAMES = 128
BATCH = 24
PROVISIONAL_PENALTY = 0.05
FILES_FOR_STATISTICS = 200


def speech_features(network: VoiceNetwork, samples: Sequence[Sample], settings: DefaultSettings) -> list[Featured]:
    runner = TorchRunner(network)

    def extract(sample: Sample, rng: Generator | None) -> list[Floats]:
        sound, periods = read_sound(sample.path), sample.forged_periods(sample.sound_fake)
        parts = [sound_between(sound, start_s, end_s) for start_s, end_s in periods]
        windows = [window.samples for part in parts or [sound] for window in speech_windows(part)][:MAX_WINDOWS]
        return [runner("features", (degrade_speech(w, rng) if rng else w)[None])[0][0] for w in windows]

    return load_features(samples, "speech-features-v2", extract, settings.degraded_copies)


class AttentionTask(Task):
    """Learns the attention beside a provisional linear layer, which `CrossFit.solve` then replaces."""

    def __init__(self, head: AttentivePool, folds: CrossFit, settings: DefaultSettings) -> None:
        super().__init__()
        self.head, self._folds, self._settings = head, folds, settings
        some = folds.items[:: max(1, len(folds.items) // FILES_FOR_STATISTICS)]
        frames = torch.from_numpy(np.concatenate([item.window(0)[::4] for item in some])).float()
        head.centre.copy_(frames.mean(0))
        head.scale.copy_(frames.std(0).clamp(min=1e-3))
        self.standardise = nn.BatchNorm1d(head.weight.shape[1], affine=False)

    def parameter_groups(self) -> list[dict[str, Any]]:
        return [
            {"params": [self.head.weight, self.head.bias], "lr": 3e-4, "weight_decay": 0.0},
            {
                "params": self.head.attend.parameters(),
                "lr": self._settings.attention_learning_rate,
                "weight_decay": 0.0,
            },
        ]

    def batch(self, step: int) -> tuple[Tensor, ...]:
        rng, folds, windows = np.random.default_rng([self._settings.seed, step]), self._folds, []
        chosen = rng.choice(len(folds.items), BATCH, p=folds.shares)
        for item in (folds.items[index] for index in chosen):
            window = item.window(int(rng.integers(item.windows)), int(rng.integers(item.copies)))
            windows.append(window[(rng.integers(len(window)) + np.arange(TRAINING_FRAMES)) % len(window)])
        return tuple(map(torch.from_numpy, (np.stack(windows), folds.labels[chosen], folds.member_weights[chosen])))

    def loss(self, batch: tuple[Tensor, ...]) -> Tensor:
        features, labels, weights = batch
        pooled = self.standardise(self.head.pool(features.float())[0].transpose(1, 2)).transpose(1, 2)
        logits = (pooled * self.head.weight).sum(-1) + self.head.bias
        loss = functional.binary_cross_entropy_with_logits(logits, labels.float()[:, None].expand_as(logits), weights)
        return loss + PROVISIONAL_PENALTY * self.head.weight.square().sum(1).mean()

    @torch.no_grad()
    def pool(self, window: Floats) -> Floats:
        return self.head.pool(torch.tensor(window[None], device=self.head.scale.device).float())[0][0].cpu().numpy()
