"""The voice signal: attention pooling over frozen speech features."""

import torch
from torch import Tensor, nn

from detector.models.networks.default.conformer import ConformerFeatures
from detector.models.networks.default.speech import SpeechFeatures

VARIANCE_FLOOR = 0.02


class AttentivePool(nn.Module):
    """Several members, each with its own attention over frames. One is trained for each fold of the sources."""

    centre: Tensor
    scale: Tensor
    bounds: Tensor  # Many neurons are nearly always silent, so strange sound could swing the logit without these.

    def __init__(self, width: int, members: int) -> None:
        super().__init__()
        self.register_buffer("centre", torch.zeros(width))
        self.register_buffer("scale", torch.ones(width))
        self.register_buffer("bounds", torch.tensor([[-1e4], [1e4]]).repeat(1, 2 * width))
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
            return torch.cat([mean, spread], -1).maximum(self.bounds[0]).minimum(self.bounds[1]), attention

    def forward(self, features: Tensor) -> tuple[Tensor, ...]:
        """The members' mean (batch,) logit and (batch, frames) attention, and (batch, frames) logits.

        The mean of those is the window's: they show how it would move with more of each frame.
        """
        pooled, attention = self.pool(features)
        logit, attention = ((pooled * self.weight).sum(-1) + self.bias).mean(1), attention.mean(1)
        with torch.autocast(features.device.type, enabled=False):
            of_mean, of_spread = self.weight.mean(0).chunk(2)
            offsets = (features - features.mean(1, keepdim=True)) / self.scale
            squares = offsets.square()
            slopes = of_spread / (squares.mean(1, keepdim=True) + VARIANCE_FLOOR)
            pull = (offsets @ of_mean[:, None] + squares @ slopes.transpose(1, 2))[..., 0]
            return logit, attention, logit[:, None] + pull - pull.mean(1, keepdim=True)


class VoiceNetwork(nn.Module):
    def __init__(self, members: int, speech: str) -> None:
        super().__init__()
        self.features: ConformerFeatures | SpeechFeatures = (
            ConformerFeatures() if speech == "w2v-bert" else SpeechFeatures()
        )
        self.head = AttentivePool(self.features.width, members)

    def pooled(self, samples: Tensor) -> Tensor:
        return self.head.pool(self.features(samples))[0]

    def forward(self, samples: Tensor) -> tuple[Tensor, ...]:
        return self.head(self.features(samples))
