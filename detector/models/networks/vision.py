"""The first blocks of DINOv2, the backbone of the face and picture networks."""

from collections.abc import Sequence
from typing import Any, cast

import timm
import torch
from timm.data import IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD
from timm.models.vision_transformer import VisionTransformer
from torch import Tensor, nn
from torch.nn import functional

from detector.downloads import hub_file


class VisionBackbone(nn.Module):
    mean: Tensor
    deviation: Tensor

    def __init__(self, name: str, taps: Sequence[int], size: int) -> None:
        super().__init__()
        weights = {"file": str(hub_file(f"timm/{name}", "model.safetensors"))}
        self.vit = cast(
            VisionTransformer,
            timm.create_model(name, pretrained=True, pretrained_cfg_overlay=weights, img_size=size, weight_init="skip"),
        )
        self.vit.blocks = self.vit.blocks[: max(taps)]
        self.vit.norm = nn.Identity()
        self.taps = tuple(taps)
        self.width = len(taps) * self.vit.embed_dim
        self.register_buffer("mean", torch.tensor(IMAGENET_DEFAULT_MEAN) * 255, persistent=False)
        self.register_buffer("deviation", torch.tensor(IMAGENET_DEFAULT_STD) * 255, persistent=False)
        self.requires_grad_(False)

    def forward(self, pixels: Tensor) -> Tensor:
        """(batch, size, size, 3) in 0..255 -> (batch, 1 + patches, width), the class token first.

        The tapped blocks' outputs lie side by side: the middle ones still see texture, which the last ones discard.
        """
        normalised = ((pixels.float() - self.mean) / self.deviation).permute(0, 3, 1, 2)
        blocks = [tap - 1 for tap in self.taps]
        outputs: Any = self.vit.forward_intermediates(
            normalised, blocks, return_prefix_tokens=True, output_fmt="NLC", intermediates_only=True
        )
        tapped = [torch.cat([class_token, patches], 1).float() for patches, class_token in outputs]
        return torch.cat([functional.layer_norm(tokens, tokens.shape[-1:]) for tokens in tapped], -1)


class PatchGrid(nn.Module):
    """Lays patch tokens out as (batch, width, rows, columns). Grad-CAM attaches here."""

    def forward(self, patches: Tensor) -> Tensor:
        rows = round(patches.shape[1] ** 0.5)
        return patches.transpose(1, 2).unflatten(2, (rows, rows))
