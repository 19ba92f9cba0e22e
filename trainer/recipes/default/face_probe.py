"""Train the head that reads each face with frozen CLIP, beside the fine-tuned encoder."""

import hashlib
from collections.abc import Mapping, Sequence

import numpy as np
import torch

from detector.models.networks.default.clip_face import ClipFace
from detector.models.networks.default.face import FaceEncoder
from trainer.data.crops import Cropped
from trainer.data.features import crop_features
from trainer.data.frozen import Frozen
from trainer.data.sample import Sample
from trainer.recipes.default.cross_fitting import CrossFit, LeftOut
from trainer.recipes.default.settings import DefaultSettings

SOURCE_FREEDOM = 0.03
CLASS_TOKEN_GAIN = 2.0  # They are a quarter as many as the neurons, and weigh as much together.


def fit_probe(
    probe: ClipFace, cropped: Sequence[Cropped], folds: Mapping[Sample, int], settings: DefaultSettings
) -> LeftOut:
    """Its logits are scaled to be added to the encoder's."""
    chosen = [item for item in cropped if item.sample.label("face") is not None]
    items = crop_features(chosen, "face", "face-features", Frozen(probe, "features"), settings.degraded_copies)
    fitting = CrossFit(items, [bool(item.sample.label("face")) for item in items], settings.folds, folds)
    gains = np.where(np.arange(width := probe.head.in_features) < width // 5, CLASS_TOKEN_GAIN, 1).astype(np.float32)
    with torch.no_grad():
        fitting.bound(probe.bounds)
        fitting.solve(settings.face_penalty, probe.head.weight, probe.head.bias, SOURCE_FREEDOM, gains)
        for values in probe.head.parameters():
            values.mul_(settings.probe_weight)
    return fitting.left_out(probe.head.weight, probe.head.bias)


def with_encoder(
    logits: LeftOut, encoder: FaceEncoder, unseen: Sequence[Cropped], settings: DefaultSettings
) -> LeftOut:
    """The whole signal's logits, for the files that the encoder never saw either."""
    # As they are stored, so that a copy of a saved encoder finds what was computed for it.
    weights = b"".join(p.detach().half().cpu().numpy().tobytes() for p in encoder.parameters() if p.requires_grad)
    name, scored = (
        f"face-logits-{hashlib.sha256(weights).hexdigest()[:12]}",
        [c for c in unseen if c.sample.path in logits],
    )
    return {
        item.sample.path: [
            [logit + item.window(index, copy).item() for index, logit in enumerate(own)]
            for copy, own in enumerate(logits[item.sample.path])
        ]
        for item in crop_features(scored, "face", name, Frozen(encoder, "own_logits"), settings.degraded_copies)
    }
