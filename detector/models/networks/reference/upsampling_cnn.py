"""`upsampling-cnn`: three convolutions that look for the fine patterns which a generator's upsampling leaves."""

from collections.abc import Sequence

from torch import Tensor, nn

from detector.analysis import SignalName
from detector.models.inputs import Inputs
from detector.models.networks.reference.blocks import convolutions, log_odds
from detector.models.networks.reference.windows import Judged, WindowNetwork, Windows
from detector.models.networks.vision import Normalise


class _Classifier(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.normalise = Normalise()
        self.grid = convolutions(2, 3, 16, 32, 32, norm=True, pools=1)
        self.head = nn.Linear(32, 2)

    def forward(self, pictures: Tensor) -> Tensor:
        return log_odds(self.head(self.grid(self.normalise(pictures)).mean((2, 3))))[:, None]


class UpsamplingCnn(WindowNetwork):
    def __init__(self, inputs: Inputs, signals: Sequence[SignalName]) -> None:
        super().__init__()
        self.image = _Classifier()

    def forward(self, windows: Windows) -> Judged:
        return Judged(self.image(windows["picture"].values[:, 0])[:, 0])
