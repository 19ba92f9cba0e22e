"""The `upsampling-cnn` recipe. Small decoders, one for each kind of upsampling, make fakes from genuine pictures."""

import functools
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.parametrizations import spectral_norm

from detector.arrays import Pixels
from detector.errors import MediaError
from detector.media.image import read_image
from detector.models.card import Card
from detector.models.inputs import Inputs
from detector.models.networks.reference.upsampling_cnn import UpsamplingCnn
from detector.signals.pictures import MIN_SIDE_PX
from trainer.data.preparing import prepare
from trainer.data.sample import DataError, Sample
from trainer.recipes.reference.examples import Example
from trainer.recipes.reference.fitting import fitted, micro_batch
from trainer.recipes.reference.settings import UpsamplingSettings
from trainer.recipes.reference.task import Supervised
from trainer.recipes.trained import Trained
from trainer.runs.loop import Task, fit
from trainer.runs.schedule import Schedule

INPUTS = Inputs(picture_px=MIN_SIDE_PX, native_picture=True)
KINDS = ("bicubic", "bilinear", "pixel shuffle")
WIDTH = 32
PATCH_PX, PATCHES = 32, 16
PICTURE_BYTES = 8e6


def train(samples: Sequence[Sample], settings: UpsamplingSettings, folder: Path) -> Trained:
    wanted = [sample for sample in samples if sample.collection == "images"]
    pictures = prepare(wanted, f"native-pictures-{INPUTS.picture_px}", _write, "Cutting pictures")
    training, validation = ([(s, file) for s, file in pictures if s.role == r] for r in ("train", "validation"))
    if not (genuine := [file for sample, file in training if not sample.fake]):
        raise DataError("There is too little to train on: this recipe needs genuine pictures.")
    torch.manual_seed(settings.seed)
    card = Card(architecture="upsampling-cnn", inputs=INPUTS, signals=["image"])
    network, decoders = UpsamplingCnn(INPUTS, card.signals), Decoders(genuine, settings.seed)
    if settings.made_share:
        shared = settings.model_dump(include={"seed", "devices", "machines"})
        fit(decoders, Schedule(1, settings.decoder_steps, PATCHES, **shared), folder / "decoders")
    examples = (PictureExamples(part, decoders.cpu(), settings.made_share) for part in (training, validation))
    task = Supervised(network, next(examples), next(examples), settings, micro_batch(settings, PICTURE_BYTES))
    return fitted(task, card, settings, folder)


def _write(sample: Sample, file: Path) -> None:
    if min((pixels := read_image(sample.path)).shape[:2]) < MIN_SIDE_PX:
        raise MediaError(f"The picture is smaller than {MIN_SIDE_PX} pixels.")
    with file.open("wb") as opened:
        np.save(opened, INPUTS.crop_picture(pixels))


class Decoders(Task):
    """Autoencoders that shrink a picture to a quarter of its side, and upsample it again."""

    def __init__(self, files: Sequence[Path], seed: int) -> None:
        super().__init__()
        self._files, self._seed = files, seed
        self.kinds = nn.ModuleList(map(_autoencoder, KINDS))

    def parameter_groups(self) -> list[dict[str, Any]]:
        return [{"params": self.parameters(), "lr": 5e-3, "weight_decay": 0.0}]

    def batch(self, step: int) -> Tensor:
        rng = np.random.default_rng([self._seed, step])
        corners = rng.integers(INPUTS.picture_px - PATCH_PX + 1, size=(PATCHES, 2))
        pictures = (np.load(self._files[index]) for index in rng.integers(len(self._files), size=PATCHES))
        return _centred(
            np.stack([p[y:, x:][:PATCH_PX, :PATCH_PX] for p, (x, y) in zip(pictures, corners, strict=True)])
        )

    def loss(self, batch: Tensor) -> Tensor:
        return torch.stack([functional.l1_loss(decoder(batch), batch) for decoder in self.kinds]).mean()

    @torch.no_grad()
    def remake(self, pixels: Pixels, kind: int) -> Pixels:
        return (self.kinds[kind](_centred(pixels[None]))[0].permute(1, 2, 0) * 128 + 128).round().clamp(0, 255).numpy()


def _centred(pixels: Pixels) -> Tensor:
    return (torch.tensor(pixels).permute(0, 3, 1, 2).float() - 128) / 128


def _autoencoder(kind: str) -> nn.Sequential:
    convolution = functools.partial(nn.Conv2d, kernel_size=3, padding=1, padding_mode="replicate")

    def doubling(before: int, after: int) -> list[nn.Module]:
        if kind == "pixel shuffle":
            return [spectral_norm(convolution(before, 4 * after)), nn.PixelShuffle(2)]
        return [nn.Upsample(scale_factor=2, mode=kind), spectral_norm(convolution(before, after))]

    encoder = convolution(3, WIDTH // 2, stride=2), nn.GELU(), convolution(WIDTH // 2, WIDTH, stride=2)
    return nn.Sequential(*encoder, *doubling(WIDTH, WIDTH // 2), nn.GELU(), *doubling(WIDTH // 2, 3))


class PictureExamples:
    def __init__(self, pictures: Sequence[tuple[Sample, Path]], decoders: Decoders, made_share: float) -> None:
        genuine, fakes = ([file for sample, file in pictures if sample.fake == wanted] for wanted in (False, True))
        made = round(made_share * len(fakes)) if fakes else len(genuine) * bool(made_share)
        kept = np.random.default_rng(0).permutation(len(fakes))[: len(fakes) - made]
        self._decoders, self.samples = decoders, [sample for sample, _ in pictures]
        self._entries: list[tuple[Path, int | None]] = [(file, None) for file in [*genuine, *(fakes[i] for i in kept)]]
        self._entries += [(genuine[i * len(genuine) // made], i % len(KINDS)) for i in range(made if genuine else 0)]
        self.fakes = (np.arange(len(self._entries)) >= len(genuine)).astype(float)

    def draw(self, index: int, rng: Generator | None) -> Example:
        file, kind = self._entries[index]
        pixels = np.load(file)[:, :: rng.choice([-1, 1]) if rng else 1].copy()
        return Example(
            {"picture": (pixels if kind is None else self._decoders.remake(pixels, kind))[None]},
            float(self.fakes[index]),
        )
