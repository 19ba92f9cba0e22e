"""The `default` architecture: a network for each of the three signals."""

from collections.abc import Sequence

from detector.analysis import SignalName
from detector.models.inputs import Inputs
from detector.models.networks.base import Network, Stage
from detector.models.networks.default.clip_face import ClipFace
from detector.models.networks.default.clip_picture import ClipPicture
from detector.models.networks.default.face import FaceEncoder, TemporalPool


class DefaultNetwork(Network):
    separate_parts = {
        "face_encoder": "face",
        "face_encoder.probe": "face",
        "face_temporal": "face",
        "voice": "voice",
        "image": "image",
    }

    face_encoder: FaceEncoder
    face_temporal: TemporalPool
    image: ClipPicture

    def __init__(
        self,
        inputs: Inputs,
        signals: Sequence[SignalName],
        *,
        backbone: str,
        taps: Sequence[int],
        members: int,
        blended_weight: float,
        clip_captions: int,
        probes_faces: bool = False,
        speech: str = "wav2vec and whisper",
    ) -> None:
        """The defaults are what a checkpoint of format 1 means by naming none."""
        super().__init__()
        if "face" in signals:
            self.face_encoder = FaceEncoder(backbone, taps, inputs.face_px, blended_weight)
            self.face_encoder.probe = ClipFace(members) if probes_faces else None
            self.face_temporal = TemporalPool(self.face_encoder.width)
        if "voice" in signals:
            from detector.models.networks.default.voice import VoiceNetwork  # Importing transformers takes seconds.

            self.voice = VoiceNetwork(members, speech)
        if "image" in signals:
            self.image = ClipPicture(inputs.picture_px, members, clip_captions)

    def stages(self, signal: SignalName) -> dict[str, list[Stage]]:
        if signal == "face":
            encoder = [Stage(self.face_encoder.features, is_heavy=True), Stage(self.face_encoder.judge)]
            return {"face_encoder": encoder, "face_temporal": [Stage(self.face_temporal)]}
        if signal == "image":
            return {"image": [Stage(self.image.backbone, is_heavy=True), Stage(self.image.judge)]}
        front = self.voice.features
        return {"voice": [Stage(front.prepare), Stage(front.encode, is_heavy=True), Stage(self.voice.head)]}
