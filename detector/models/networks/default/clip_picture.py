"""The image signal: what the class token of frozen CLIP gathers from a whole picture."""

from pathlib import Path
from typing import Any

import timm
import torch
from timm.data import OPENAI_CLIP_MEAN, OPENAI_CLIP_STD
from torch import Tensor, nn
from torch.nn import functional

from detector.downloads import hub_weights
from detector.models.networks.vision import Normalise, PatchGrid

CLIP = "timm/vit_base_patch16_clip_224.openai"
ARCHITECTURE = "vit_base_patch16_clip_quickgelu_224.openai"
BLOCKS = 12
UNREAD_BLOCKS = 5  # The class token has gathered little before them.
CAPTION_SHARPNESS = 100  # CLIP's own.


def clip_weights() -> Path:
    return hub_weights(CLIP, "open_clip_model.safetensors")


class ClipTokens(nn.Module):
    """The first blocks of CLIP's picture encoder."""

    def __init__(self, size: int, blocks: int) -> None:
        super().__init__()
        weights = {"file": str(clip_weights())}
        vit: Any = timm.create_model(
            ARCHITECTURE, pretrained=True, pretrained_cfg_overlay=weights, img_size=size, weight_init="skip"
        )
        vit.blocks = vit.blocks[:blocks]
        self.vit = vit
        self.normalise = Normalise(OPENAI_CLIP_MEAN, OPENAI_CLIP_STD)
        self.requires_grad_(False)

    def forward(self, pictures: Tensor, blocks: int, grid: PatchGrid) -> Tensor:
        """(pictures, size, size, 3) -> the tokens after so many blocks, the patches by way of `grid`."""
        vit = self.vit
        tokens = vit.blocks[:blocks](vit.norm_pre(vit._pos_embed(vit.patch_embed(self.normalise(pictures)))))
        return torch.cat([tokens[:, :1], grid(tokens[:, 1:]).flatten(2).transpose(1, 2)], 1)


class ClipPicture(nn.Module):
    """`captions` holds the embeddings of descriptions of photographs, and of as many of other pictures."""

    captions: Tensor
    repositories = (CLIP,)

    def __init__(self, size: int, members: int, captions: int) -> None:
        super().__init__()
        self.clip, self.grid = ClipTokens(size, BLOCKS), PatchGrid()
        width = (BLOCKS - UNREAD_BLOCKS) * self.clip.vit.embed_dim
        self.head = nn.Linear(width, members)  # One member for each fold of the sources.
        self.register_buffer("captions", torch.zeros(2, captions, self.clip.vit.num_classes))

    def backbone(self, pictures: Tensor) -> tuple[Tensor, Tensor]:
        """(pictures, size, size, 3) -> the later blocks' class tokens side by side, and CLIP's embedding."""
        vit, tokens = self.clip.vit, self.clip(pictures, UNREAD_BLOCKS, self.grid)
        gathered = [(tokens := block(tokens))[:, 0].float() for block in vit.blocks[UNREAD_BLOCKS:]]
        features = torch.cat([functional.layer_norm(token, token.shape[-1:]) for token in gathered], 1)
        return features, vit.head(vit.norm(gathered[-1])).float()

    def features(self, pictures: Tensor) -> Tensor:
        return self.backbone(pictures)[0]

    def forward(self, pictures: Tensor) -> Tensor:
        return self.judge(*self.backbone(pictures))

    def judge(self, features: Tensor, embedding: Tensor) -> Tensor:
        """(pictures, 2): the logit, and the probability that the picture is not photographic."""
        with torch.autocast(features.device.type, enabled=False):  # Large terms cancel here.
            likeness = CAPTION_SHARPNESS * functional.normalize(embedding) @ self.captions.flatten(0, 1).T
            drawn = likeness.softmax(1)[:, self.captions.shape[1] :].sum(1)
            return torch.stack([self.head(features).mean(1), drawn], 1)
