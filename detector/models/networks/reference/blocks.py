"""The small layers that the reference systems are built from."""

import itertools
from collections.abc import Sequence
from typing import Literal

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from detector.models.networks.reference.windows import Ragged, spread

MIN_VALUES_TO_NORMALISE = 4
CONVOLUTIONS = {1: nn.Conv1d, 2: nn.Conv2d, 3: nn.Conv3d}
MAX_POOLS = {1: nn.MaxPool1d, 2: nn.MaxPool2d}


class SteadyBatchNorm(nn.BatchNorm1d):
    """Of any rank. A batch too small to have statistics, such as a last one of one, uses the running ones."""

    def forward(self, values: Tensor) -> Tensor:
        from_batch = self.training and values[:, 0].numel() >= MIN_VALUES_TO_NORMALISE
        return functional.batch_norm(values, self.running_mean, self.running_var, self.weight, self.bias, from_batch)


def mlp(*widths: int, dropout: Sequence[float] = (), norm: bool = False) -> nn.Sequential:
    """Linear layers with ReLU between them. `dropout` has a rate for each of the first hidden layers."""
    layers: list[nn.Module] = [nn.Linear(widths[0], widths[1])]
    for index, (width, next_width) in enumerate(itertools.pairwise(widths[1:])):
        layers += [*after_linear(width, dropout[index] if index < len(dropout) else 0.0, norm)]
        layers.append(nn.Linear(width, next_width))
    return nn.Sequential(*layers)


def after_linear(width: int, dropout: float, norm: bool = False) -> nn.Sequential:
    return nn.Sequential(*[SteadyBatchNorm(width)] * norm, nn.ReLU(), nn.Dropout(dropout))


def convolutions(rank: int, *channels: int, norm: bool = False, pools: int = 0) -> nn.Sequential:
    """Of size 3, each followed by ReLU. The first `pools` of them then halve the resolution."""
    layers: list[nn.Module] = []
    for index, (before, after) in enumerate(itertools.pairwise(channels)):
        layers += [CONVOLUTIONS[rank](before, after, 3, padding=1), *[SteadyBatchNorm(after)] * norm, nn.ReLU()]
        layers += [MAX_POOLS[rank](2)] if index < pools else []
    return nn.Sequential(*layers)


class Recurrent(nn.Module):
    """In both directions, over no padding: (windows, steps, width) -> (windows, steps, 2 * hidden)."""

    def __init__(self, kind: Literal["lstm", "gru"], width: int, hidden: int, layers: int = 1, dropout: float = 0.0):
        super().__init__()
        layer = nn.LSTM if kind == "lstm" else nn.GRU
        self.layer = layer(width, hidden, layers, batch_first=True, dropout=dropout, bidirectional=True)

    def forward(self, values: Tensor, lengths: Tensor | None = None) -> Tensor:
        with torch.autocast(values.device.type, enabled=False):  # Rounding errors would pile up from step to step.
            if lengths is None or bool((lengths == values.shape[1]).all()):  # Packing halves the speed.
                return self.layer(values.float())[0]
            packed = pack_padded_sequence(values.float(), lengths.cpu(), batch_first=True, enforce_sorted=False)
            return pad_packed_sequence(self.layer(packed)[0], batch_first=True, total_length=values.shape[1])[0]


class AttentionPool(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.score = nn.Linear(width, 1, bias=False)

    def forward(self, values: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        """(windows, width), and the (windows, steps) weights. Every row needs a step."""
        weights = self.score(values)[..., 0].float().masked_fill(~mask, -torch.inf).softmax(1)
        return (weights[..., None] * values).sum(1), weights


class MaskedJoin(nn.Module):
    """A linear layer over several vectors side by side, of which a missing one is never read."""

    def __init__(self, widths: dict[str, int], width: int) -> None:
        super().__init__()
        self.parts = nn.ModuleDict({name: nn.Linear(own, width, bias=False) for name, own in widths.items()})
        self.bias = nn.Parameter(torch.zeros(width))

    def forward(self, vectors: dict[str, Ragged]) -> Tensor:
        known = ((self.parts[name], vector) for name, vector in vectors.items() if name in self.parts)
        return sum((spread(part(v.values[v.present, 0]), v.present) for part, v in known), self.bias)


def log_odds(two_classes: Tensor) -> Tensor:
    """Of fake. Their sigmoid is the softmax of the two."""
    return (two_classes[:, 1] - two_classes[:, 0]).float()
