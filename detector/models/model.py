"""A trained model, ready to score windows. Arrays go in and come out; the runner hides the framework."""

import functools
from typing import TYPE_CHECKING

import numpy as np

from detector.analysis import SignalName
from detector.arrays import Floats, Pixels
from detector.faces.tracking import find_faces
from detector.media.sound import SAMPLE_RATE
from detector.models.card import PART_SIGNALS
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
        self._runners: dict[SignalName, TorchRunner] = {}

    def runner(self, part: str) -> "TorchRunner":
        """Each signal's networks load on first use, so that a photo doesn't wait for the speech models."""
        if (signal := PART_SIGNALS[part]) not in self._runners:
            from detector.models.torch_runner import TorchRunner
            from detector.models.weights import load_network

            self._runners[signal] = TorchRunner(load_network(self.checkpoint, [signal]))
        return self._runners[signal]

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
        return self.runner(part)(part, batch)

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

    def crop_logits(self, part: str, crops: list[Pixels]) -> Floats:
        """Each crop's own logit, from a part that reads pixels."""
        return self._run(part, np.stack(crops))[0][:, 0]

    def picture_logit(self, pixels: Pixels) -> float:
        return self.crop_logits("image", [self.inputs.crop_picture(pixels)]).item()


def load_model(name: str) -> Model:
    """Models stay loaded between calls, until their checkpoint changes."""
    checkpoint = find_checkpoint(name)
    return _warm_model(str(checkpoint.folder), checkpoint.sha256)


@functools.lru_cache(MODELS_KEPT_WARM)
def _warm_model(folder: str, sha256: str) -> Model:
    return Model(find_checkpoint(folder))
