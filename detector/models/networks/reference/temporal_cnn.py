"""`temporal-cnn` and its baseline `frame-mlp`: the same frozen ResNeXt-50 features, with and without their order."""

from collections.abc import Sequence
from typing import Literal

import torch
from torch import nn

from detector.analysis import SignalName
from detector.models.inputs import Inputs
from detector.models.networks.reference.blocks import Recurrent, after_linear, convolutions, mlp
from detector.models.networks.reference.convolutional import ConvolutionalEncoder
from detector.models.networks.reference.windows import Judged, WindowNetwork, Windows

BACKBONE = "resnext50_32x4d.a1h_in1k"
HIDDEN = 256


class FrameMlp(WindowNetwork):
    def __init__(self, inputs: Inputs, signals: Sequence[SignalName]) -> None:
        super().__init__()
        self.face_encoder = encoder = ConvolutionalEncoder(BACKBONE, frozen=True, denoise=True)
        self.head = mlp(encoder.width, HIDDEN, 1)

    def forward(self, windows: Windows) -> Judged:
        return Judged(windows["faces"].each_step(self.head).mean()[:, 0].float())


class TemporalCnn(WindowNetwork):
    def __init__(
        self, inputs: Inputs, signals: Sequence[SignalName], *, aggregation: Literal["cnn", "lstm", "gru"]
    ) -> None:
        super().__init__()
        self.face_encoder = encoder = ConvolutionalEncoder(BACKBONE, frozen=True, denoise=True)
        self.project = nn.Sequential(nn.Linear(encoder.width, HIDDEN), after_linear(HIDDEN, 0.3))
        self.over_time = (
            nn.ModuleList(convolutions(1, HIDDEN, HIDDEN) for _ in range(2))
            if aggregation == "cnn"
            else Recurrent(aggregation, HIDDEN, HIDDEN // 2)
        )
        self.head = nn.Linear(2 * HIDDEN, 1)

    def forward(self, windows: Windows) -> Judged:
        frames = windows["faces"].each_step(self.project)
        states, mask = frames.values, frames.mask[..., None]
        if isinstance(self.over_time, Recurrent):
            states = self.over_time(states, frames.lengths)
        else:
            for layer in self.over_time:
                states = layer(states.mT).mT * mask
        peak = states.masked_fill(~mask, -torch.inf).amax(1)
        return Judged(self.head(torch.cat([frames._replace(values=states).mean(), peak], 1))[:, 0].float())
