"""What differs between a clip and its original. Only fakes have one, so it never reaches the classifier."""

import torch
from torch import Tensor, nn

from detector.models.networks.reference.blocks import MaskedJoin, after_linear, mlp
from detector.models.networks.reference.multimodal.branches import Narrow
from detector.models.networks.reference.windows import Ragged, single


class Contrast(nn.Module):
    def __init__(self, widths: dict[str, int], n: Narrow) -> None:
        super().__init__()
        self.differences = nn.ModuleDict(
            {name: nn.Sequential(mlp(own, own // 2, own, dropout=[0.1]), nn.ReLU()) for name, own in widths.items()}
        )
        self.similarity = nn.Sequential(MaskedJoin(widths, n(512)), after_linear(n(512), 0.1), mlp(n(512), n(256), 1))
        self.fusion = nn.Sequential(
            MaskedJoin({name: 3 * own for name, own in widths.items()}, n(1536)),
            after_linear(n(1536), 0.1, norm=True),
            nn.Linear(n(1536), n(768)),
        )
        self.combined = MaskedJoin(widths, n(768))

    def forward(self, own: dict[str, Ragged], original: dict[str, Ragged]) -> tuple[Tensor, Tensor]:
        """For each pair: the logit of its having been altered, and how well the pair's fusion matches the original."""
        differences, pairs = {}, {}
        for name in (name for name in self.differences if name in own and name in original):
            first, second = own[name].values[:, 0], original[name].values[:, 0]
            present, difference = own[name].present & original[name].present, self.differences[name](first - second)
            differences[name] = single(difference, present)
            pairs[name] = single(torch.cat([first, second, difference], 1), present)
        return self.similarity(differences)[:, 0], torch.cosine_similarity(self.fusion(pairs), self.combined(original))
