"""The image signal of checkpoints without CLIP: statistics of frozen DINOv2 features over a whole picture."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from detector.models.networks.vision import PatchGrid, VisionBackbone


class PictureNetwork(nn.Module):
    def __init__(self, backbone: str, taps: Sequence[int], size: int, members: int) -> None:
        super().__init__()
        self.backbone = VisionBackbone(backbone, taps, size)
        self.grid = PatchGrid()
        self.head = nn.Linear(3 * self.backbone.width, members)  # One member for each fold of the sources.

    def forward(self, pictures: Tensor) -> Tensor:
        return self.judge(self.backbone(pictures))

    def judge(self, tokens: Tensor) -> Tensor:
        grid = self.grid(tokens[:, 1:])
        features = torch.cat([tokens[:, 0], grid.mean((2, 3)), grid.std((2, 3))], 1)
        with torch.autocast(features.device.type, enabled=False):  # Large terms cancel here.
            return self.head(features).mean(1, keepdim=True)
