"""A trained model, ready to score windows. Arrays go in and come out; the runner hides the framework."""

import functools
from typing import TYPE_CHECKING

import numpy as np

from detector.analysis import SignalName
from detector.arrays import Floats, Pixels
from detector.faces.tracking import find_faces
from detector.media.sound import SAMPLE_RATE
from detector.models.card import ENSEMBLE
from detector.models.registry import Checkpoint, find_checkpoint

if TYPE_CHECKING:
    from detector.models.torch_runner import TorchRunner

MODELS_KEPT_WARM = 8


class Model:
    """Every logit here is the network's own; `detector.scoring.fusion` calibrates them."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        self.checkpoint = checkpoint
        self.card = checkpoint.card
        self.inputs = checkpoint.card.inputs
        is_ensemble = self.card.architecture == ENSEMBLE
        self.members = [load_model(str(card.parent)) for card in checkpoint.verified_weights()] if is_ensemble else []
        self._runners: dict[SignalName | None, TorchRunner] = {}

    def lead(self, signal: SignalName) -> "Model":
        """Whose timeline, heatmaps and attention are shown: in an ensemble, the first member with that signal."""
        return next((member for member in self.members if signal in member.card.signals), self)

    def runner(self, signal: SignalName) -> "TorchRunner":
        """Networks load on first use, so that a photo doesn't wait for the speech models."""
        from detector.models.networks.base import architecture_of
        from detector.models.torch_runner import TorchRunner
        from detector.models.weights import load_network

        only = signal if architecture_of(self.card).separate_parts else None
        if only not in self._runners:
            self._runners[only] = TorchRunner(load_network(self.checkpoint, only))
        return self._runners[only]

    def warm_up(self) -> None:
        """Pay now for loading, so that the first file doesn't."""
        blank = np.zeros((self.inputs.face_px, self.inputs.face_px, 3), np.uint8)
        for member in self.members:
            member.warm_up()
        signals = () if self.members else self.card.signals
        if "face" in signals:
            find_faces(blank)
            self.face_logit(self.encode_faces([blank]))
        if "voice" in signals:
            self.listen(np.zeros(SAMPLE_RATE, np.float32))
        if "image" in signals:
            self.picture_logit(blank)

    def encode_faces(self, crops: list[Pixels]) -> Floats:
        """(crops, width)."""
        return self.runner("face")("face_encoder", np.stack(crops))[0]

    def face_logit(self, faces: Floats, **cues: Floats) -> float:
        """For the encoded frames of one window, in time order."""
        return self.runner("face")("face_temporal", faces[None], **_as_batch(cues))[0].item()

    def listen(self, sound: Floats) -> tuple[float, Floats | None]:
        """The logit of a speech window, and any attention paid to each of its evenly spaced frames."""
        logit, *attention = self.runner("voice")("voice", sound[None], **_as_batch(self.inputs.voice_cues(sound)))
        return logit.item(), attention[0][0] if attention else None

    def window_logit(self, **inputs: Floats) -> float:
        return self.runner("sync")("window", **_as_batch(inputs))[0].item()

    def crop_logits(self, signal: SignalName, crops: list[Pixels]) -> Floats:
        """Each face's or picture's own logit."""
        return self.runner(signal)("crop_logits", np.stack(crops), signal)[0]

    def picture_logit(self, pixels: Pixels) -> float:
        return self.crop_logits("image", [self.inputs.crop_picture(pixels)]).item()


def _as_batch(inputs: dict[str, Floats]) -> dict[str, Floats]:
    return {name: values[None] for name, values in inputs.items()}


def load_model(name: str | None = None) -> Model:
    """Models stay loaded between calls, until their checkpoint changes. Without a name, the active one."""
    checkpoint = find_checkpoint(name)
    return _warm_model(str(checkpoint.folder), checkpoint.sha256)


@functools.lru_cache(MODELS_KEPT_WARM)
def _warm_model(folder: str, sha256: str) -> Model:
    return Model(find_checkpoint(folder))
