"""Pretrained vision networks, and the first blocks of DINOv2, which the default model reads."""

import math
from collections.abc import Sequence
from typing import Any

import timm
import torch
from timm.data import IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD
from timm.models.vision_transformer import VisionTransformer
from torch import Tensor, nn
from torch.nn import functional

from detector.downloads import hub_weights


def pretrained(name: str, **options: Any) -> Any:
    weights = {"file": str(hub_weights(f"timm/{name}"))}
    return timm.create_model(name, pretrained=True, pretrained_cfg_overlay=weights, **options)


class Normalise(nn.Module):
    """(batch, size, size, 3) in 0..255 -> (batch, 3, size, size), centred and scaled."""

    mean: Tensor
    deviation: Tensor

    def __init__(
        self, mean: Sequence[float] = IMAGENET_DEFAULT_MEAN, deviation: Sequence[float] = IMAGENET_DEFAULT_STD
    ) -> None:
        super().__init__()
        self.register_buffer("mean", torch.tensor(mean) * 255, persistent=False)
        self.register_buffer("deviation", torch.tensor(deviation) * 255, persistent=False)

    def forward(self, pixels: Tensor) -> Tensor:
        return ((pixels.float() - self.mean) / self.deviation).permute(0, 3, 1, 2)


class VisionBackbone(nn.Module):
    def __init__(self, name: str, taps: Sequence[int], size: int) -> None:
        super().__init__()
        self.repositories = [f"timm/{name}"]
        self.vit: VisionTransformer = pretrained(name, img_size=size, weight_init="skip")
        self.vit.blocks = self.vit.blocks[: max(taps)]
        self.vit.norm = nn.Identity()
        self.taps = tuple(taps)
        self.width = len(taps) * self.vit.embed_dim
        self.normalise = Normalise()
        self.requires_grad_(False)

    def forward(self, pixels: Tensor) -> Tensor:
        """(batch, size, size, 3) in 0..255 -> (batch, 1 + patches, width), the class token first.

        The tapped blocks' outputs lie side by side: the middle ones still see texture, which the last ones discard.
        """
        blocks = [tap - 1 for tap in self.taps]
        outputs: Any = self.vit.forward_intermediates(
            self.normalise(pixels), blocks, return_prefix_tokens=True, output_fmt="NLC", intermediates_only=True
        )
        tapped = [torch.cat([class_token, patches], 1).float() for patches, class_token in outputs]
        return torch.cat([functional.layer_norm(tokens, tokens.shape[-1:]) for tokens in tapped], -1)


class PatchGrid(nn.Module):
    """Lays patch tokens out as (batch, width, rows, columns). Grad-CAM attaches here."""

    def forward(self, patches: Tensor) -> Tensor:
        rows = math.isqrt(int(patches.shape[1]))
        return patches.transpose(1, 2).unflatten(2, (rows, rows))
