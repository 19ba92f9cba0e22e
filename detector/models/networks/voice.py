"""The voice signal: attention pooling over frozen speech features."""

import torch
from torch import Tensor, nn

from detector.models.networks.speech import SpeechFeatures

VARIANCE_FLOOR = 0.02


class AttentivePool(nn.Module):
    """Several members, each with its own attention over frames. One is trained for each fold of the sources."""

    centre: Tensor
    scale: Tensor

    def __init__(self, width: int, members: int) -> None:
        super().__init__()
        self.register_buffer("centre", torch.zeros(width))
        self.register_buffer("scale", torch.ones(width))
        self.attend = nn.Linear(width, members, bias=False)
        nn.init.zeros_(self.attend.weight)
        self.weight = nn.Parameter(torch.zeros(members, 2 * width))
        self.bias = nn.Parameter(torch.zeros(members))

    def pool(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """(batch, frames, width) -> (batch, members, 2 * width) statistics and (batch, members, frames) attention."""
        with torch.autocast(features.device.type, enabled=False):  # A variance by subtraction needs the precision.
            frames = (features - self.centre) / self.scale
            # Bounded, since attention that can fix on a few frames learns the training sources by heart.
            attention = self.attend(frames).tanh().transpose(1, 2).softmax(-1)
            mean = attention @ frames
            spread = (attention @ frames.square() - mean.square() + VARIANCE_FLOOR).log()
            return torch.cat([mean, spread], -1), attention

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """(batch, members) logits, and the attention."""
        pooled, attention = self.pool(features)
        return (pooled * self.weight).sum(-1) + self.bias, attention


class VoiceNetwork(nn.Module):
    def __init__(self, members: int) -> None:
        super().__init__()
        self.features = SpeechFeatures()
        self.head = AttentivePool(self.features.width, members)

    def forward(self, samples: Tensor) -> tuple[Tensor, Tensor]:
        return self.judge(self.features(samples))

    def judge(self, features: Tensor) -> tuple[Tensor, Tensor]:
        logits, attention = self.head(features)
        return logits.mean(1), attention.mean(1)
