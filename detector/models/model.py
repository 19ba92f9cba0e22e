"""A trained model, ready to score windows. Arrays go in and come out; the runner hides the framework."""

import functools
from typing import TYPE_CHECKING

import numpy as np

from detector.arrays import Floats, Pixels
from detector.faces.tracking import find_faces
from detector.media.sound import SAMPLE_RATE
from detector.models.registry import Checkpoint, find_checkpoint

if TYPE_CHECKING:
    from detector.models.torch_runner import TorchRunner

MODELS_KEPT_WARM = 3


class Model:
    """Every logit here is the network's own; `detector.scoring.fusion` calibrates them."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        self.checkpoint = checkpoint
        self.card = checkpoint.card
        self.inputs = checkpoint.card.inputs

    @functools.cached_property
    def torch_runner(self) -> "TorchRunner":
        from detector.models.torch_runner import TorchRunner
        from detector.models.weights import load_network

        return TorchRunner(load_network(self.checkpoint))

    def warm_up(self) -> None:
        """Pay now for loading, so that the first file doesn't."""
        blank = np.zeros((self.inputs.face_px, self.inputs.face_px, 3), np.uint8)
        if "face" in self.card.signals:
            find_faces(blank)
            self.face_logit(self.encode_faces([blank]))
        if "voice" in self.card.signals:
            self.listen(np.zeros(SAMPLE_RATE, np.float32))
        if "image" in self.card.signals:
            self.picture_logit(blank)

    def _run(self, part: str, batch: Floats) -> tuple[Floats, ...]:
        return self.torch_runner(part, batch)

    def encode_faces(self, crops: list[Pixels]) -> Floats:
        """(crops, 1 + width)."""
        return self._run("face_encoder", np.stack(crops))[0]

    def face_logit(self, encoded: Floats) -> float:
        """For the encoded frames of one window, in time order."""
        return self._run("face_temporal", encoded[None])[0].item()

    def listen(self, samples: Floats) -> tuple[float, Floats]:
        """The logit of a speech window, and the attention paid to each of its evenly spaced frames."""
        logit, attention = self._run("voice", samples[None])
        return logit.item(), attention[0]

    def picture_logit(self, pixels: Pixels) -> float:
        return self._run("image", self.inputs.crop_picture(pixels)[None])[0].item()


def load_model(name: str) -> Model:
    """Models stay loaded between calls, until their checkpoint changes."""
    checkpoint = find_checkpoint(name)
    return _warm_model(str(checkpoint.folder), checkpoint.sha256)


@functools.lru_cache(MODELS_KEPT_WARM)
def _warm_model(folder: str, sha256: str) -> Model:
    return Model(find_checkpoint(folder))
