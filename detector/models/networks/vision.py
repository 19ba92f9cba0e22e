"""The first blocks of DINOv2, the backbone of the face and picture networks."""

from typing import cast

import timm
import torch
from timm.data import IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD
from timm.models.vision_transformer import VisionTransformer
from torch import Tensor, nn

from detector.downloads import hub_file


class VisionBackbone(nn.Module):
    mean: Tensor
    deviation: Tensor

    def __init__(self, name: str, depth: int, size: int) -> None:
        super().__init__()
        weights = {"file": str(hub_file(f"timm/{name}", "model.safetensors"))}
        self.vit = cast(
            VisionTransformer, timm.create_model(name, pretrained=True, pretrained_cfg_overlay=weights, img_size=size)
        )
        self.vit.blocks = self.vit.blocks[:depth]
        self.vit.norm = nn.Identity()
        self.width = self.vit.embed_dim
        self.register_buffer("mean", torch.tensor(IMAGENET_DEFAULT_MEAN) * 255, persistent=False)
        self.register_buffer("deviation", torch.tensor(IMAGENET_DEFAULT_STD) * 255, persistent=False)
        self.requires_grad_(False)

    def tokenise(self, pixels: Tensor) -> Tensor:
        """(batch, size, size, 3) in 0..255 -> (batch, 1 + patches, width), the class token first."""
        normalised = ((pixels.float() - self.mean) / self.deviation).permute(0, 3, 1, 2)
        return self.vit._pos_embed(self.vit.patch_embed(normalised))


class PatchGrid(nn.Module):
    """Lays patch tokens out as (batch, width, rows, columns). Grad-CAM attaches here."""

    def forward(self, patches: Tensor) -> Tensor:
        rows = round(patches.shape[1] ** 0.5)
        return patches.transpose(1, 2).unflatten(2, (rows, rows))
