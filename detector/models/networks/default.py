"""The `default` architecture: a network for each of the three signals."""

from collections.abc import Sequence

from detector.analysis import SignalName
from detector.models.inputs import Inputs
from detector.models.networks.base import Network
from detector.models.networks.face import FaceEncoder, TemporalPool
from detector.models.networks.picture import PictureNetwork


class DefaultNetwork(Network):
    separate_parts = {"face_encoder": "face", "face_temporal": "face", "voice": "voice", "image": "image"}

    face_encoder: FaceEncoder
    face_temporal: TemporalPool
    image: PictureNetwork

    def __init__(
        self, inputs: Inputs, signals: Sequence[SignalName], *, backbone: str, taps: Sequence[int], members: int
    ) -> None:
        super().__init__()
        if "face" in signals:
            self.face_encoder = FaceEncoder(backbone, taps, inputs.face_px)
            self.face_temporal = TemporalPool(self.face_encoder.width)
        if "voice" in signals:
            from detector.models.networks.voice import VoiceNetwork  # Importing transformers takes seconds.

            self.voice = VoiceNetwork(members)
        if "image" in signals:
            self.image = PictureNetwork(backbone, taps, inputs.picture_px, members)
