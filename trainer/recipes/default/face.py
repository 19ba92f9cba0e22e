"""Fine-tune the face encoder on self-blends and dataset fakes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from detector.faces.mesh import enclosing_square
from detector.models.inputs import Inputs
from detector.models.networks.face import FaceEncoder
from trainer.data.faces import FaceClip
from trainer.loop import Task
from trainer.metrics import auc
from trainer.recipes.default.face_pairs import FacePairs
from trainer.recipes.default.settings import Settings

LABEL_SMOOTHING = 0.04  # Some dataset fakes show an untouched face.
WHOLE_PICTURE_SHARE = 0.06  # The last steps read every patch, as inference does.


class FaceTask(Task):
    def __init__(self, encoder: FaceEncoder, clips: Sequence[FaceClip], inputs: Inputs, settings: Settings) -> None:
        super().__init__()
        self.encoder = encoder
        self.patch_bias = nn.Parameter(torch.zeros(()))
        self._inputs, self._settings = inputs, settings
        self._pairs = FacePairs([c for c in clips if c.sample.role == "train"], inputs, settings.self_blend_share)
        self._validation = [clip for clip in clips if clip.sample.role == "validation"]
        for block in encoder.backbone.vit.blocks:
            block.attn.fused_attn = torch.cuda.is_available()  # On a CPU its backward pass is the slower one.

    def parameter_groups(self) -> list[dict[str, Any]]:
        trained = [(name, p) for name, p in self.named_parameters() if p.requires_grad]
        light = [p for name, p in trained if "norm" in name or "blocks" not in name]
        heavy = [p for name, p in trained if "norm" not in name and "blocks" in name]
        return [
            {"params": light, "lr": 5e-4, "weight_decay": 0.0},
            {"params": heavy, "lr": self._settings.face_learning_rate, "weight_decay": 0.05},
        ]

    def batch(self, step: int) -> tuple[Tensor, Tensor, Tensor]:
        """Crops (genuine and fake in turn), the patches to read, and how much of each of those was forged."""
        settings = self._settings
        rng = np.random.default_rng([settings.seed, step])
        examples = [example for _ in range(settings.face_pairs) for example in self._pairs.draw(rng)]
        rows = self.encoder.backbone.vit.patch_embed.grid_size[0]
        masks = functional.adaptive_avg_pool2d(torch.from_numpy(np.stack([e.mask for e in examples])), rows).flatten(1)
        # Reading half of the patches more than doubles the speed, and stops the model leaning on any one spot.
        is_late = step >= (1 - WHOLE_PICTURE_SHARE) * settings.epochs * settings.face_steps
        count = rows**2 if is_late else round(settings.patch_share * rows**2)
        keep = torch.from_numpy(rng.random((settings.face_pairs, rows**2)).argsort(1)[:, :count].repeat(2, 0))
        return torch.from_numpy(np.stack([e.crop for e in examples])), keep, masks.take_along_dim(keep, 1)

    def loss(self, batch: tuple[Tensor, Tensor, Tensor]) -> Tensor:
        crops, keep, forged = batch
        patch_logits = self.encoder.head(self.encoder.patches(crops, keep))[..., 0].float()
        labels = (torch.arange(len(crops), device=crops.device) % 2).float()
        targets = labels * (1 - 2 * LABEL_SMOOTHING) + LABEL_SMOOTHING
        crop_loss = functional.binary_cross_entropy_with_logits(patch_logits.mean(1), targets)
        # Known masks teach where the forgery is, which also makes the heatmaps point at it.
        known = ~forged.isnan()
        patch_loss = functional.binary_cross_entropy_with_logits(
            0.5 * patch_logits[known] + self.patch_bias, forged[known]
        )
        return crop_loss + self._settings.mask_weight * patch_loss

    def validate(self) -> dict[str, float]:
        labels = [bool(clip.sample.picture_fake) for clip in self._validation]
        if len(set(labels)) < 2:
            return {}
        logits = [encode(self.encoder, clip, self._inputs, frames=2)[:, 0].mean().item() for clip in self._validation]
        return {"validation_auc": auc(labels, logits)}


@torch.no_grad()
def encode(encoder: FaceEncoder, clip: FaceClip, inputs: Inputs, frames: int | None = None) -> Tensor:
    """(frames, 1 + width) for evenly spread frames of a clip, or all of them."""
    indices = np.unique(np.linspace(0, clip.length - 1, frames or clip.length).round().astype(int))
    crops = [inputs.crop_face(r.pixels, enclosing_square(r.landmarks)) for r in map(clip.region, indices.tolist())]
    return encoder(torch.from_numpy(np.stack(crops)).to(encoder.head.weight.device))
