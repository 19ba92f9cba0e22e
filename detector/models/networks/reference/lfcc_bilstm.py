"""`lfcc-bilstm`: linear-frequency cepstra with their deltas, two LSTM layers, and attention over time."""

from collections.abc import Sequence

import torch
from torch import Tensor

from detector.analysis import SignalName
from detector.models.inputs import Inputs
from detector.models.networks.reference.blocks import AttentionPool, Recurrent, SteadyBatchNorm, mlp
from detector.models.networks.reference.cepstra import Cepstra
from detector.models.networks.reference.windows import Judged, WindowNetwork, Windows

COEFFICIENTS = 60
FEATURES = 3 * COEFFICIENTS


class LfccBilstm(WindowNetwork):
    """Reads `sound`, or (frames, 180) `features` that were extracted elsewhere."""

    def __init__(self, inputs: Inputs, signals: Sequence[SignalName]) -> None:
        super().__init__()
        self.lfcc = Cepstra(COEFFICIENTS, bands=COEFFICIENTS, hop=320, linear=True)
        self.standardise = SteadyBatchNorm(FEATURES, affine=False)
        self.over_time = Recurrent("lstm", FEATURES, 128, layers=2, dropout=0.3)
        self.pool = AttentionPool(256)
        self.head = mlp(256, 128, 1, dropout=[0.3])

    def forward(self, windows: Windows) -> Judged:
        frames = windows["features"] if "features" in windows else windows["sound"].each_row(self._features)
        frames = frames.each_step(self.standardise)
        pooled, attention = self.pool(self.over_time(*frames), frames.mask)
        return Judged(self.head(pooled)[:, 0].float(), attention)

    def _features(self, samples: Tensor) -> Tensor:
        cepstra = self.lfcc(samples)
        (deltas,) = torch.gradient(cepstra, dim=0)
        return torch.cat([cepstra, deltas, *torch.gradient(deltas, dim=0)], 1)
