"""Train the voice head on frozen speech features."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional

from detector.arrays import Floats
from detector.media.sound import SAMPLE_RATE, read_sound, sound_between
from detector.media.speech import speech_windows
from detector.models.device import best_device
from detector.models.networks.default.voice import AttentivePool, VoiceNetwork
from detector.runtime import CORES
from trainer.augment.speech import degrade_speech
from trainer.data.features import Featured, load_features
from trainer.data.frozen import Frozen
from trainer.data.sample import Sample
from trainer.data.splits import stable_hash
from trainer.recipes.default.cross_fitting import BOUND_DEVIATIONS, CrossFit, LeftOut
from trainer.recipes.default.settings import DefaultSettings
from trainer.runs.loop import Task, fit
from trainer.runs.schedule import Schedule

HEARD_S = 60
FILES_FOR_ATTENTION = 100  # Of each class. Their frames are cached, at 3 MB a window.
TRAINING_FRAMES = 48
BATCH = 24
PROVISIONAL_PENALTY = 0.05
SOURCE_FREEDOM = 0.01


def fit_voice(
    network: VoiceNetwork,
    samples: Sequence[Sample],
    folds: Mapping[Sample, int],
    settings: DefaultSettings,
    schedule: Schedule,
    folder: Path,
) -> LeftOut:
    """The attention on some of the files, then the linear layer on what that pools from all."""

    def cross_fit(items: Sequence[Featured]) -> CrossFit:
        return CrossFit(items, [bool(item.sample.sound_fake) for item in items], settings.folds, folds)

    head, shuffled = network.head, sorted(samples, key=lambda sample: stable_hash(sample.path.name))
    some = [s for fake in (False, True) for s in [s for s in shuffled if s.sound_fake == fake][:FILES_FOR_ATTENTION]]
    frames = Frozen(network.features, "forward", varies=True)
    task = AttentionTask(
        head, cross_fit(_features(some, "speech-neurons", lambda s: frames(s)[0, ::2], settings)), settings
    )
    fit(task, schedule, folder)
    task.to(best_device()).measure_bounds()
    pooling = b"".join(
        t.cpu().numpy().tobytes() for t in (head.attend.weight.data, head.centre, head.scale, head.bounds)
    )
    pooled = Frozen(network, "pooled", varies=True)
    items = _features(samples, f"speech-{hashlib.sha256(pooling).hexdigest()[:12]}", lambda s: pooled(s)[0], settings)
    (fitting := cross_fit(items)).solve(settings.voice_penalty, head.weight, head.bias, SOURCE_FREEDOM)
    return fitting.left_out(head.weight, head.bias)


def _features(
    samples: Sequence[Sample], name: str, encode: Callable[[Floats], Floats], settings: DefaultSettings
) -> list[Featured]:
    def extract(sample: Sample, rng: Generator | None) -> list[Floats]:
        sound, periods = read_sound(sample.path), sample.forged_periods(sample.sound_fake)
        parts = [sound_between(sound, start_s, end_s) for start_s, end_s in periods] or [sound[: HEARD_S * SAMPLE_RATE]]
        windows = [window.samples for part in parts for window in speech_windows(part)][: settings.speech_windows]
        return [encode(window[None]) for window in ([degrade_speech(w, rng) for w in windows[-1:]] if rng else windows)]

    return load_features(samples, f"{name}-{settings.speech_windows}", extract, settings.degraded_copies, CORES)


class AttentionTask(Task):
    """Learns the attention beside a provisional linear layer, which `CrossFit.solve` then replaces."""

    def __init__(self, head: AttentivePool, folds: CrossFit, settings: DefaultSettings) -> None:
        super().__init__()
        self.head, self._folds, self._settings = head, folds, settings
        frames = torch.from_numpy(np.concatenate([item.window(0)[::3] for item in folds.items])).float()
        head.centre.copy_(frames.mean(0))
        head.scale.copy_(frames.std(0).clamp(min=1e-3))
        self.standardise = nn.BatchNorm1d(head.weight.shape[1], affine=False)

    def parameter_groups(self) -> list[dict[str, Any]]:
        return [
            {"params": [self.head.weight, self.head.bias], "lr": 1e-4, "weight_decay": 0.0},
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
            copy = int(rng.integers(len(item.counts)))
            window = item.window(int(rng.integers(item.counts[copy])), copy)
            windows.append(window[(rng.integers(len(window)) + np.arange(TRAINING_FRAMES)) % len(window)])
        return tuple(map(torch.from_numpy, (np.stack(windows), folds.labels[chosen], folds.member_weights[chosen])))

    def loss(self, batch: tuple[Tensor, ...]) -> Tensor:
        features, labels, weights = batch
        pooled = self.standardise(self.head.pool(features.float())[0].transpose(1, 2)).transpose(1, 2)
        logits = (pooled * self.head.weight).sum(-1) + self.head.bias
        loss = functional.binary_cross_entropy_with_logits(logits, labels.float()[:, None].expand_as(logits), weights)
        return loss + PROVISIONAL_PENALTY * self.head.weight.square().sum(1).mean()

    @torch.no_grad()
    def measure_bounds(self) -> None:
        windows = (item.window(0, copy) for item in self._folds.items for copy in range(len(item.counts)))
        device = self.head.scale.device
        pooled = torch.cat([self.head.pool(torch.tensor(w[None], device=device).float())[0].mean(1) for w in windows])
        reach = BOUND_DEVIATIONS * pooled.std(0)
        self.head.bounds.copy_(torch.stack([pooled.mean(0) - reach, pooled.mean(0) + reach]))
