"""ImageNet's convolutional networks, as face encoders."""

import torch
from torch import Tensor, nn
from torch.fx.experimental.optimization import fuse
from torchvision.transforms.v2.functional import gaussian_blur

from detector.models.networks.vision import Normalise, pretrained

DENOISE_SIGMA_PX = 0.5


class ConvolutionalEncoder(nn.Module):
    def __init__(self, name: str, *, frozen: bool, denoise: bool = False) -> None:
        super().__init__()
        backbone = pretrained(name, num_classes=0, global_pool="").eval()
        self.repositories = [f"timm/{name}"]
        self.width: int = backbone.num_features
        self.normalise, self.denoise = Normalise(), denoise
        # Folding the normalisation into the convolutions is faster, and leaves no statistics to store.
        self.backbone: nn.Module = fuse(backbone).requires_grad_(False) if frozen else backbone
        self.backbone.to(memory_format=torch.channels_last)
        self.grid = nn.Identity()

    def train(self, mode: bool = True) -> "ConvolutionalEncoder":
        """ImageNet's statistics stay: those of a micro-batch, which holds a few people, would be noise."""
        return super().train(False)

    def forward(self, crops: Tensor) -> Tensor:
        """(frames, size, size, 3) -> (frames, width)."""
        pixels = self.normalise(crops)
        pixels = gaussian_blur(pixels, [3, 3], [DENOISE_SIGMA_PX]) if self.denoise else pixels
        return self.grid(self.backbone(pixels)).mean((2, 3))
