"""The branches that read measurements, in five groups. Their outputs are hidden features, not measurements."""

from collections.abc import Callable
from typing import Literal

import torch
from torch import Tensor, nn
from torch.nn import functional

from detector.models.networks.reference.blocks import Recurrent, convolutions, mlp
from detector.models.networks.reference.windows import Ragged, Windows, single, spread

Narrow = Callable[[int], int]
"""From a width of the full size to this network's."""

MIN_USAGE_SHARE = 0.05  # Of the batches that fed the busiest branch of the group.
GROUP_WIDTHS = {"physiological": 256, "behavioural": 256, "forensic": 64, "sensor": 256, "voice": 64}


class Branch(nn.Module):
    """Turns the named inputs, side by side, into `width` features for each window."""

    def __init__(self, reads: str, width: int, *layers: nn.Module) -> None:
        super().__init__()
        self.reads, self.width, self.layers = reads.split(), width, nn.Sequential(*layers)

    def forward(self, *inputs: Ragged) -> Tensor:
        return self.layers(torch.cat([given.values for given in inputs], -1))


class LipAttention(Branch):
    """The lips' movement attends to the sound."""

    def __init__(self, sound_width: int, n: Narrow) -> None:
        super().__init__("lips sound_tokens", n(32), _Mean(1), nn.Linear(n(64), n(32)), nn.ReLU())
        self.lips, self.sound = mlp(40, n(128), n(64)), mlp(sound_width, n(128), n(64))
        self.attention = nn.MultiheadAttention(n(64), 4, batch_first=True)

    def forward(self, *inputs: Ragged) -> Tensor:
        lips, sound = self.lips(inputs[0].values), self.sound(inputs[1].values)
        return self.layers(lips * self.attention(lips, sound, sound, key_padding_mask=~inputs[1].mask)[0])


class Group(nn.Module):
    """Weighs those of its branches whose inputs a window has."""

    usage: Tensor

    def __init__(self, width: int, branches: dict[str, Branch]) -> None:
        super().__init__()
        self.branches = nn.ModuleDict(branches)
        self.project = nn.ModuleList(nn.Linear(branch.width, width) for branch in branches.values())
        self.weights = nn.Parameter(torch.zeros(len(branches)))
        self.attend = nn.Linear(width, 1, bias=False)
        self.fuse = mlp(width, 2 * width, width, dropout=[0.2])
        self.register_buffer("usage", torch.zeros(len(branches)))

    def forward(self, windows: Windows) -> tuple[Ragged, Tensor] | None:
        """The group's vector, and how alike its branches' outputs are."""
        outputs, presence, numbers = [], [], []
        for number, branch in enumerate(self.branches.values()):
            assert isinstance(branch, Branch)
            # A branch that training seldom fed has nearly random weights, and must stay out of a verdict.
            is_trained = self.training or self.usage[number] > MIN_USAGE_SHARE * self.usage.max()
            if not is_trained or not set(branch.reads) <= windows.keys():
                continue
            if (present := torch.stack([windows[name].present for name in branch.reads]).all(0)).any():
                features = branch(*(windows[name].rows(present) for name in branch.reads))
                outputs.append(spread(self.project[number](features), present))
                presence.append(present)
                numbers.append(number)
        if not outputs:
            return None
        if self.training:
            self.usage[numbers] += 1
        stacked, mask = torch.stack(outputs, 1), torch.stack(presence, 1)
        stacked, mask, present = stacked[mask.any(1)], mask[mask.any(1)], mask.any(1)
        shares = (self.attend(stacked)[..., 0] + self.weights[numbers]).masked_fill(~mask, -torch.inf).softmax(1)
        directions = functional.normalize(stacked, dim=-1)
        likeness = (directions @ directions.mT).triu(1).square().mean()
        return single(spread(self.fuse((shares[..., None] * stacked).sum(1)), present), present), likeness


class _Mean(nn.Module):
    def __init__(self, *axes: int) -> None:
        super().__init__()
        self.axes = axes

    def forward(self, values: Tensor) -> Tensor:
        return values.mean(self.axes)


class _Swap(nn.Module):
    """Between steps first and channels first."""

    def forward(self, values: Tensor) -> Tensor:
        return values.transpose(1, 2)


class _Threshold(nn.Module):
    """Fades what lies under a learnt level."""

    def __init__(self) -> None:
        super().__init__()
        self.level = nn.Parameter(torch.zeros(()))

    def forward(self, values: Tensor) -> Tensor:
        return values * (values - self.level).sigmoid()


def build_groups(n: Narrow, visual_width: int, sound_width: int) -> nn.ModuleDict:
    def vector(reads: str, size: int, *widths: int, gated: bool = False) -> Branch:
        layers = mlp(size, *map(n, widths), dropout=[0.1])
        return Branch(reads, n(widths[-1]), *[_Threshold()] * gated, nn.Flatten(), layers, nn.ReLU())

    def series(reads: str, size: int, *widths: int, norm: bool = False) -> Branch:
        return Branch(reads, n(widths[-1]), _Swap(), convolutions(1, size, *map(n, widths), norm=norm), _Mean(2))

    def picture(reads: str, size: int, *widths: int, gated: bool = False) -> Branch:
        layers = convolutions(2, size, *map(n, widths), pools=1)
        return Branch(reads, n(widths[-1]), *[_Threshold()] * gated, layers, _Mean(2, 3))

    def recurrent(reads: str, kind: Literal["lstm", "gru"], hidden: int, layers: int, *steps: int) -> Branch:
        encoder = [mlp(*steps)] if len(steps) > 1 else []
        return Branch(reads, 2 * n(hidden), *encoder, Recurrent(kind, steps[-1], n(hidden), layers), _Mean(1))

    micro_expressions = (
        *(nn.Unflatten(1, (1, -1)), nn.AvgPool3d((1, 2, 2)), convolutions(3, 1, n(64), n(128), norm=True)),
        *(nn.AvgPool3d((1, 3, 3)), _Swap(), nn.Flatten(2), Recurrent("lstm", 16 * n(128), n(128)), _Mean(1)),
        mlp(2 * n(128), n(128), 7, dropout=[0.2]),
    )
    groups = {
        "physiological": {
            "heartbeat": series("pulse", 3, 32, 64, 32),
            "face_attention": picture("thumbnail", 3, 16, 8),
            "blood_flow": series("skin", 9, 32, 64, 32, norm=True),
            "skin_segments": picture("thumbnail", 3, 32, 16),
            "thermal": picture("thumbnail", 3, 16, 32, 16),
            "chest": series("chest", 1, 32, 64, 32, norm=True),
            "nostrils": series("nostrils", 1, 32, 64, 32, norm=True),
            "skin_colour": series("skin_colour", 3, 64, 128, 128, 64),
            "eyes": recurrent("eyes", "gru", 32, 1, 1),
            "liveness": vector("visual", visual_width, 128),
        },
        "behavioural": {
            "micro_expressions": Branch("portraits", 7, *micro_expressions),
            "action_units": recurrent("landmarks", "lstm", 64, 2, 136, n(128), n(128), 17),
            "landmark_trajectory": recurrent("landmark_steps", "gru", 64, 2, 136, n(128), n(64)),
            "head_pose": recurrent("pose", "gru", 64, 2, 3),
            "lip_audio_sync": LipAttention(sound_width, n),
            "sync_detector": vector("visual audio", visual_width + sound_width, 128, 128, 128),
            "face_embedding": vector("looks", 256, 256, 128),
        },
        "forensic": {
            "error_levels": picture("error_levels", 1, 64, 64, gated=True),
            "frequencies": picture("frequencies", 1, 16, 32, gated=True),
            "temporal_consistency": vector("consistency", 3, 16, gated=True),
        },
        "sensor": {
            "optical_flow": vector("flow", 10, 64, 64),
            "camera_metadata": vector("camera", 8, 32, 32),
            "rolling_shutter": vector("shutter", 4, 8, 16),
            "av_sync": vector("lip_sync", 6, 16, 32),
            "depth": picture("depth", 1, 32, 64, 64),
        },
        "voice": {
            "jitter_shimmer": vector("voice_stress", 5, 32, 64, 32),
            "formants": vector("formants", 3, 32, 64, 32),
            "emotion": vector("voice_stress formants", 8, 128, 64, 32),
        },
    }
    return nn.ModuleDict({name: Group(n(GROUP_WIDTHS[name]), branches) for name, branches in groups.items()})
