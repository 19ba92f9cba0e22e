"""`resnet-gru`: frozen ResNet-50 frames, joined with a GRU and an LSTM over MFCCs."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from detector.analysis import SignalName
from detector.models.inputs import Inputs
from detector.models.networks.reference.blocks import MaskedJoin, Recurrent, after_linear, log_odds, mlp
from detector.models.networks.reference.cepstra import Cepstra
from detector.models.networks.reference.convolutional import ConvolutionalEncoder
from detector.models.networks.reference.windows import Judged, WindowNetwork, Windows

BACKBONE = "resnet50.a1_in1k"
COEFFICIENTS = 30
CHUNK_FRAMES = 30  # 0.6 s. Chunks cover the whole sound.


class ResnetGru(WindowNetwork):
    def __init__(self, inputs: Inputs, signals: Sequence[SignalName]) -> None:
        super().__init__()
        self.face_encoder = encoder = ConvolutionalEncoder(BACKBONE, frozen=True)
        self.reduce = nn.Linear(encoder.width, 512)
        self.mfcc = Cepstra(COEFFICIENTS, bands=64, hop=320)
        self.listen = nn.Sequential(Recurrent("gru", COEFFICIENTS, 128), Recurrent("lstm", 256, 128))
        self.join = MaskedJoin({"faces": 512, "sound": 256}, 256)
        self.head = nn.Sequential(after_linear(256, 0.3), mlp(256, 128, 2, dropout=[0.3]))

    def forward(self, windows: Windows) -> Judged:
        vectors = {}
        if "faces" in windows:
            vectors["faces"] = windows["faces"].pooled().each_step(self.reduce)
        if "sound" in windows:
            chunks = windows["sound"].each_row(self._chunks)
            vectors["sound"] = chunks.each_step(lambda frames: self.listen(frames)[:, -1]).pooled()
        return Judged(log_odds(self.head(self.join(vectors))))

    def _chunks(self, samples: Tensor) -> Tensor:
        frames = self.mfcc(samples)
        frames = functional.pad(frames, (0, 0, 0, max(0, CHUNK_FRAMES - len(frames))))
        starts = torch.linspace(0, len(frames) - CHUNK_FRAMES, math.ceil(len(frames) / CHUNK_FRAMES)).long()
        return frames[starts[:, None] + torch.arange(CHUNK_FRAMES)]
