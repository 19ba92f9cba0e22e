"""Picture and sound attend to each other, frame by frame."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from detector.models.networks.reference.windows import Ragged


class CrossFusion(nn.Module):
    def __init__(self, widths: dict[str, int], width: int) -> None:
        super().__init__()
        self.project = nn.ModuleDict(
            {name: nn.Sequential(nn.Linear(own, width), nn.LayerNorm(width)) for name, own in widths.items()}
        )
        self.query_key_value = nn.ModuleDict({name: nn.Linear(width, 3 * width) for name in widths})
        self.gate, self.residual = nn.Linear(2 * width, width), nn.Linear(2 * width, width)
        self.norm = nn.LayerNorm(width)

    def forward(self, streams: dict[str, Ragged]) -> dict[str, Ragged]:
        """Both streams at the shared width. Where one is missing, the other passes through alone."""
        own = {name: _timed(stream.each_step(self.project[name])) for name, stream in streams.items()}
        fused = dict(own)
        if len(own) == 2 and (both := torch.stack([stream.present for stream in own.values()]).all(0)).any():
            for name, other in (tuple(own), tuple(own)[::-1]):
                mixed = self._attend(name, own[name].rows(both), other, own[other].rows(both))
                fused[name] = own[name]._replace(values=own[name].values.index_put((both,), mixed.to(own[name].values)))
        return {name: stream.each_step(self.norm) for name, stream in fused.items()}

    def _attend(self, name: str, stream: Ragged, other_name: str, other: Ragged) -> Tensor:
        query = self.query_key_value[name](stream.values).chunk(3, -1)[0]
        _, key, value = self.query_key_value[other_name](other.values).chunk(3, -1)
        attended = functional.scaled_dot_product_attention(query, key, value, other.mask[:, None])
        pair = torch.cat([stream.values, attended], -1)
        gate = self.gate(pair).sigmoid()
        return gate * stream.values + (1 - gate) * attended + self.residual(pair)


def _timed(stream: Ragged) -> Ragged:
    """Mark each step with how far through the window it is, so that picture and sound share a clock."""
    _, steps, width = stream.values.shape
    shares = (torch.arange(steps, device=stream.lengths.device) + 0.5) / stream.lengths.clamp(min=1)[:, None]
    angles = shares[..., None] * torch.logspace(0, 2, width // 2, device=shares.device)
    return stream._replace(values=stream.values + 0.3 * torch.cat([angles.sin(), angles.cos()], -1))
