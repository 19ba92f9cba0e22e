"""Train the voice head on frozen speech features."""

import hashlib
import shutil
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional

from detector.arrays import Floats
from detector.media.sound import read_sound, sound_between
from detector.media.speech import speech_windows
from detector.models.networks.default.voice import AttentivePool, VoiceNetwork
from detector.models.torch_runner import TorchRunner
from trainer.augment.speech import degrade_speech
from trainer.data.features import Featured, load_features
from trainer.data.forwarding import forwarded
from trainer.data.sample import Sample
from trainer.data.splits import assign_folds, stable_hash
from trainer.recipes.default.cross_fitting import CrossFit, LeftOut
from trainer.recipes.default.settings import DefaultSettings
from trainer.runs.loop import Task, fit
from trainer.runs.progress import tracked
from trainer.runs.schedule import Schedule

MAX_WINDOWS = 4  # Of each file.
FILES_FOR_ATTENTION = 150  # Of each class. Their frames are cached, at 3 MB a window.
TRAINING_FRAMES = 48
BATCH = 24
PROVISIONAL_PENALTY = 0.05
BOUND_DEVIATIONS = 6
SOURCE_FREEDOM = 0.01


def fit_voice(
    network: VoiceNetwork, samples: Sequence[Sample], settings: DefaultSettings, schedule: Schedule, folder: Path
) -> tuple[LeftOut, LeftOut]:
    """The attention on some of the files, then the linear layer on what that pools from all.

    Gives the files' left-out logits, and those of the genuine recordings once they are forwarded.
    """
    head, folds = network.head, assign_folds(samples, settings.folds)

    def cross_fit(items: Sequence[Featured]) -> CrossFit:
        return CrossFit(items, [bool(item.sample.sound_fake) for item in items], settings.folds, folds)

    shuffled = sorted(samples, key=lambda sample: stable_hash(sample.path.name))
    some = [s for fake in (False, True) for s in [s for s in shuffled if s.sound_fake == fake][:FILES_FOR_ATTENTION]]
    runner, copies = TorchRunner(network), settings.degraded_copies
    frames = _features(some, "speech-neurons", lambda sound: runner("features", sound)[0][0, ::2], min(1, copies))
    task = AttentionTask(head, cross_fit(frames), settings)
    fit(task, schedule, folder)
    task.to(runner.device).measure_bounds()
    state = hashlib.sha256(b"".join(tensor.cpu().numpy().tobytes() for tensor in head.state_dict().values()))
    pooled = _features(samples, f"speech-{state.hexdigest()[:12]}", lambda sound: runner("pooled", sound)[0][0], copies)
    (fitting := cross_fit(pooled)).solve(settings.voice_penalty, head.weight, head.bias, SOURCE_FREEDOM)
    left_out = fitting.left_out(head.weight, head.bias)
    passed_on = forwarded_logits(network, folds)
    if schedule.devices * schedule.machines == 1:  # No later run pools with this attention, but other processes may.
        shutil.rmtree(pooled[0].file.parent)
    return left_out, passed_on


@torch.no_grad()
def forwarded_logits(network: VoiceNetwork, folds: Mapping[Sample, int]) -> LeftOut:
    runner, head, logits = TorchRunner(network), network.head, LeftOut()
    genuine = [sample for sample in folds if sample.collection == "audio" and not sample.fake]
    for sample, copy in tracked(forwarded(genuine).items(), "Scoring forwarded speech", len(genuine)):
        fold, windows = folds[sample], speech_windows(read_sound(copy.path))[:MAX_WINDOWS]
        pooled = (runner("pooled", window.samples[None])[0][0, fold] for window in windows)
        logits[sample.path] = [float(own @ head.weight[fold].cpu().numpy() + head.bias[fold].item()) for own in pooled]
    return logits


def _features(samples: Sequence[Sample], name: str, encode: Callable[[Floats], Floats], copies: int) -> list[Featured]:
    def extract(sample: Sample, rng: Generator | None) -> list[Floats]:
        sound, periods = read_sound(sample.path), sample.forged_periods(sample.sound_fake)
        parts = [sound_between(sound, start_s, end_s) for start_s, end_s in periods]
        windows = [window.samples for part in parts or [sound] for window in speech_windows(part)][:MAX_WINDOWS]
        return [encode((degrade_speech(window, rng) if rng else window)[None]) for window in windows]

    return load_features(samples, name, extract, copies)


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
    def measure_bounds(self) -> None:
        windows = (item.window(0, copy) for item in self._folds.items for copy in range(item.copies))
        device = self.head.scale.device
        pooled = torch.cat([self.head.pool(torch.tensor(w[None], device=device).float())[0].mean(1) for w in windows])
        reach = BOUND_DEVIATIONS * pooled.std(0)
        self.head.bounds.copy_(torch.stack([pooled.mean(0) - reach, pooled.mean(0) + reach]))
