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
UNREAD_BLOCKS = 5  # The class token has gathered little before them.
CAPTION_SHARPNESS = 100  # CLIP's own.


def clip_weights() -> Path:
    return hub_weights(CLIP, "open_clip_model.safetensors")


class ClipPicture(nn.Module):
    """`captions` holds the embeddings of descriptions of photographs, and of as many of other pictures."""

    captions: Tensor
    repositories = (CLIP,)

    def __init__(self, size: int, members: int, captions: int) -> None:
        super().__init__()
        weights = {"file": str(clip_weights())}
        vit: Any = timm.create_model(
            ARCHITECTURE, pretrained=True, pretrained_cfg_overlay=weights, img_size=size, weight_init="skip"
        )
        self.vit = vit.requires_grad_(False)
        self.normalise, self.grid = Normalise(OPENAI_CLIP_MEAN, OPENAI_CLIP_STD), PatchGrid()
        width = (len(vit.blocks) - UNREAD_BLOCKS) * vit.embed_dim
        self.head = nn.Linear(width, members)  # One member for each fold of the sources.
        self.register_buffer("captions", torch.zeros(2, captions, vit.num_classes))

    def backbone(self, pictures: Tensor) -> tuple[Tensor, Tensor]:
        """(pictures, size, size, 3) -> the later blocks' class tokens side by side, and CLIP's embedding."""
        vit = self.vit
        tokens = vit.blocks[:UNREAD_BLOCKS](vit.norm_pre(vit._pos_embed(vit.patch_embed(self.normalise(pictures)))))
        tokens = torch.cat([tokens[:, :1], self.grid(tokens[:, 1:]).flatten(2).transpose(1, 2)], 1)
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
