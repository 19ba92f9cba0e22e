"""The face signal: a fine-tuned encoder for each frame, then aggregation over a window of the track."""

import torch
from torch import Tensor, nn

from detector.models.networks.vision import PatchGrid, VisionBackbone


class FaceEncoder(nn.Module):
    def __init__(self, backbone: str, depth: int, size: int) -> None:
        super().__init__()
        self.backbone = VisionBackbone(backbone, depth, size)
        self.backbone.vit.blocks.requires_grad_(True)
        self.width = self.backbone.width
        self.norm = nn.LayerNorm(self.width)
        self.grid = PatchGrid()
        self.head = nn.Linear(self.width, 1)

    def patches(self, crops: Tensor, keep: Tensor | None = None) -> Tensor:
        """(batch, size, size, 3) -> (batch, patches, width). Training reads only the (batch, n) patches in `keep`."""
        tokens = self.backbone.tokenise(crops)
        if keep is not None:
            tokens = torch.cat([tokens[:, :1], tokens[:, 1:].take_along_dim(keep[..., None], 1)], 1)
        return self.norm(self.backbone.vit.blocks(tokens)[:, 1:])

    def forward(self, crops: Tensor) -> Tensor:
        """(frames, size, size, 3) -> (frames, 1 + width): each frame's own logit, then its embedding."""
        embeddings = self.grid(self.patches(crops)).mean((2, 3))
        return torch.cat([self.head(embeddings).float(), embeddings.float()], 1)


class TemporalPool(nn.Module):
    """Weighs a window's frames by attention, and adds what the change between them shows.

    It starts as the mean of the frames' logits, which is also what a still picture gets.
    """

    def __init__(self, width: int, hidden: int = 16) -> None:
        super().__init__()
        self.project = nn.Linear(width, hidden)
        self.attend = nn.Linear(1 + hidden, 1, bias=False)
        self.flicker = nn.Linear(1 + hidden, 1, bias=False)
        nn.init.zeros_(self.attend.weight)
        nn.init.zeros_(self.flicker.weight)

    def forward(self, frames: Tensor) -> Tensor:
        """(windows, frames, 1 + width) -> (windows,) logits."""
        logits = frames[..., :1]
        states = torch.cat([logits, torch.tanh(self.project(frames[..., 1:]))], -1)
        pooled = (self.attend(states).softmax(1) * logits).sum(1)
        change = (states - states.roll(1, 1)).abs().mean(1)
        return (pooled + self.flicker(change))[:, 0]
