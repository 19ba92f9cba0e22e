"""The backbones, the transformer over their fused frames, and the heads."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from detector.analysis import SignalName
from detector.models.inputs import Inputs
from detector.models.networks.reference.blocks import (
    AttentionPool,
    MaskedJoin,
    after_linear,
    convolutions,
    log_odds,
    mlp,
)
from detector.models.networks.reference.cepstra import Cepstra
from detector.models.networks.reference.convolutional import ConvolutionalEncoder
from detector.models.networks.reference.multimodal.branches import GROUP_WIDTHS, build_groups
from detector.models.networks.reference.multimodal.contrast import Contrast
from detector.models.networks.reference.multimodal.fusion import CrossFusion
from detector.models.networks.reference.windows import Judged, Ragged, WindowNetwork, Windows, single, spread

BACKBONE = "efficientnet_b0.ra_in1k"
NARROWER = {"full": 1, "compact": 6}
FRAMES_PER_TOKEN = 8  # Of 10 ms.
FAKE_TYPES = ("unknown", "face swap", "re-enactment", "lip sync", "sound only", "whole synthesis", "attribute edit")


class Thoughts(NamedTuple):
    judged: Judged
    vectors: dict[str, Ragged]  # One for each window: visual, audio, each group, and the transformer's summary.
    likeness: Tensor  # Between branches of a group.


class Multimodal(WindowNetwork):
    def __init__(self, inputs: Inputs, signals: Sequence[SignalName], *, size: Literal["full", "compact"]) -> None:
        super().__init__()

        def n(width: int) -> int:
            return max(8, width // NARROWER[size] // 8 * 8)

        width, widths = n(768), {"visual": n(1280), "audio": n(768)}
        self.face_encoder = encoder = ConvolutionalEncoder(BACKBONE, frozen=False)
        self.video_projection = nn.Linear(encoder.width, n(1280))
        self.mfcc = Cepstra(40, bands=40, hop=160)
        self.audio_encoder = convolutions(1, 40, max(n(64), 40), max(n(128), 40), n(256), norm=True, pools=2)
        self.audio_embedding = mlp(n(256), n(512), width, dropout=[0.1])
        self.audio_projection = nn.Linear(width, width)
        self.spectrogram_model = convolutions(2, 1, n(32), n(64), n(128), pools=2)
        self.spectrogram_projection = nn.Linear(n(128), width)
        self.fusion = CrossFusion(widths, width)
        self.groups = build_groups(n, *widths.values())
        group_widths = {name: n(own) for name, own in GROUP_WIDTHS.items()}
        self.explainability = nn.Sequential(
            MaskedJoin(widths | group_widths, n(512)), after_linear(n(512), 0.1), nn.Linear(n(512), width)
        )
        self.transformer = nn.ModuleList(
            nn.TransformerEncoderLayer(width, 8, n(3072), batch_first=True) for _ in range(4)
        )
        self.pool = AttentionPool(width)
        read = {"audio": width, "summary": width}
        self.classifier = nn.Sequential(
            MaskedJoin(read, n(512)),
            after_linear(n(512), 0.3, norm=True),
            mlp(n(512), n(256), 2, dropout=[0.2], norm=True),
        )
        self.threshold = nn.Parameter(torch.zeros(()))
        # The rest serves training only.
        self.type_classifier = nn.Sequential(
            MaskedJoin(read, n(256)), after_linear(n(256), 0.2), nn.Linear(n(256), len(FAKE_TYPES))
        )
        self.modality_heads = nn.ModuleDict(
            {name: mlp(own, n(256), n(128), 2, dropout=[0.2, 0.1]) for name, own in widths.items()}
        )
        hidden = {"visual": 128, "audio": 128, "physiological": 64, "behavioural": 64, "forensic": 32}
        self.auxiliary_heads = nn.ModuleDict(
            {name: mlp((widths | group_widths)[name], n(own), 2, dropout=[0.2]) for name, own in hidden.items()}
        )
        self.loss_weights = nn.ParameterDict({name: nn.Parameter(torch.zeros(())) for name in (*hidden, "diversity")})
        self.contrast = Contrast(widths, n)

    def forward(self, windows: Windows) -> Judged:
        return self.think(windows).judged

    def streams(self, windows: Windows) -> dict[str, Ragged]:
        """Tokens for each frame of the face, and for each 80 ms of sound."""
        streams = {}
        if "faces" in windows:
            streams["visual"] = windows["faces"].each_step(self.video_projection)
        if "sound" in windows:
            streams["audio"] = self._listen(windows["sound"])
        return streams

    def think(self, windows: Windows) -> Thoughts:
        streams = self.streams(windows)
        vectors = {name: stream.pooled() for name, stream in streams.items()}
        given = windows | vectors | ({"sound_tokens": streams["audio"]} if "audio" in streams else {})
        found = {name: output for name, group in self.groups.items() if (output := group(given))}
        vectors |= {name: vector for name, (vector, _) in found.items()}
        explanation = self.explainability(vectors)
        everyone = torch.ones(len(explanation), dtype=torch.bool, device=explanation.device)
        parts = [single(explanation, everyone), *self.fusion(streams).values()]
        tokens, mask = (torch.cat(pieces, 1) for pieces in zip(*((p.values, p.mask) for p in parts), strict=True))
        for layer in self.transformer:
            tokens = layer(tokens, src_key_padding_mask=~mask)
        summary, weights = self.pool(tokens, mask)
        vectors["summary"] = single(summary, everyone)
        attention = functional.normalize(weights[:, -parts[-1].mask.shape[1] :], p=1) if "audio" in streams else None
        logits = log_odds(self.classifier(vectors)) - self.threshold
        return Thoughts(
            Judged(logits, attention), vectors, sum((alike for _, alike in found.values()), logits.new_zeros(()))
        )

    def _listen(self, sound: Ragged) -> Ragged:
        bands = sound.rows(sound.present).each_row(self.mfcc.log_bands)
        frames = functional.avg_pool1d(self.audio_encoder((bands.values @ self.mfcc.cosines).mT), 2).mT
        picture = bands.each_row(lambda row: functional.interpolate(row[None, None] / 4, (64, 64), mode="area")[0])
        whole = self.spectrogram_projection(self.spectrogram_model(picture.values).mean((2, 3)))
        tokens = self.audio_projection(self.audio_embedding(frames)) + whole[:, None]
        return Ragged(spread(tokens, sound.present), spread(bands.lengths // FRAMES_PER_TOKEN, sound.present))
