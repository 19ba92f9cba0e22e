"""Train the generated-picture head on frozen features."""

from collections.abc import Sequence

from numpy.random import Generator
from torch import nn

from detector.arrays import Floats
from detector.media.image import read_image
from detector.models.inputs import Inputs
from detector.models.networks.default.clip_picture import ClipPicture
from detector.models.torch_runner import TorchRunner
from trainer.augment.pictures import degrade
from trainer.data.features import Featured, load_features
from trainer.data.sample import Sample
from trainer.data.splits import assign_folds
from trainer.recipes.default.cross_fitting import CrossFit, LeftOut
from trainer.recipes.default.settings import DefaultSettings

SCREENSHOT_EMPHASIS = 0.03  # Enough to clear them. With more, any sharp portrait looks generated.


def picture_features(
    network: ClipPicture, samples: Sequence[Sample], inputs: Inputs, settings: DefaultSettings
) -> list[Featured]:
    runner = TorchRunner(network)

    def extract(sample: Sample, rng: Generator | None) -> list[Floats]:
        pixels = read_image(sample.path)
        if rng:
            pixels = degrade(pixels[:, :: rng.choice([-1, 1])].copy(), rng)
        return [runner("features", inputs.crop_picture(pixels)[None])[0]]

    return load_features(samples, f"picture-features-{inputs.picture_px}", extract, settings.degraded_copies)


def fit_picture_head(
    head: nn.Linear, items: Sequence[Featured], settings: DefaultSettings, by_group: bool = False
) -> LeftOut:
    def emphasis(sample: Sample) -> float:
        return 1.0 if sample.collection == "images" else SCREENSHOT_EMPHASIS

    labels = [bool(item.sample.picture_fake) for item in items]
    folds = assign_folds([item.sample for item in items], settings.folds, by_group=by_group)
    fitting = CrossFit(items, labels, settings.folds, folds, emphasis)
    fitting.solve(settings.picture_penalty, head.weight, head.bias)
    return fitting.left_out(head.weight, head.bias)
