"""The recipes that learn from a file's windows with one loss."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch

from detector.analysis import SignalName
from detector.models.card import Card
from detector.models.inputs import Inputs
from detector.models.networks.base import build_network
from detector.models.networks.reference import resnet_gru, temporal_cnn
from trainer.data.sample import DataError, Sample
from trainer.data.windows import Windowed, load_windows
from trainer.recipes.reference.fitting import fitted, micro_batch
from trainer.recipes.reference.settings import Fitting, TemporalCnnSettings
from trainer.recipes.reference.task import Supervised
from trainer.recipes.reference.window_examples import WindowExamples
from trainer.recipes.trained import Trained

TEN_A_SECOND = Inputs(face_px=160, face_margin=1.2, face_rate_hz=10)
WINDOW_BYTES = 20e6


def train_frame_mlp(samples: Sequence[Sample], settings: Fitting, folder: Path) -> Trained:
    card = Card(architecture="frame-mlp", inputs=TEN_A_SECOND, signals=["face"])
    return _train(card, temporal_cnn.BACKBONE, samples, settings, folder)


def train_temporal_cnn(samples: Sequence[Sample], settings: TemporalCnnSettings, folder: Path) -> Trained:
    options = {"aggregation": settings.aggregation}
    card = Card(architecture="temporal-cnn", options=options, inputs=TEN_A_SECOND, signals=["face"])
    return _train(card, temporal_cnn.BACKBONE, samples, settings, folder)


def train_resnet_gru(samples: Sequence[Sample], settings: Fitting, folder: Path) -> Trained:
    inputs = Inputs(face_px=224, face_margin=1.2, face_rate_hz=2)
    card = Card(architecture="resnet-gru", inputs=inputs, signals=["face", "voice", "sync"])
    return _train(card, resnet_gru.BACKBONE, samples, settings, folder)


def train_lfcc_bilstm(samples: Sequence[Sample], settings: Fitting, folder: Path) -> Trained:
    return _train(Card(architecture="lfcc-bilstm", signals=["voice"]), None, samples, settings, folder)


def _train(card: Card, frozen: str | None, samples: Sequence[Sample], settings: Fitting, folder: Path) -> Trained:
    card, network, training, validation = set_up(card, frozen, samples, settings)
    examples = WindowExamples(training), WindowExamples(validation)
    task = Supervised(network, *examples, settings, micro_batch(settings, WINDOW_BYTES))
    if not frozen:
        return fitted(task, card, settings, folder)
    # Its outputs are cached, and it would make each epoch's checkpoint a hundred megabytes.
    encoder, network.face_encoder = network.face_encoder, torch.nn.Identity()
    trained = fitted(task, card, settings, folder)
    network.face_encoder = encoder
    return trained


def set_up(
    card: Card, frozen: str | None, samples: Sequence[Sample], settings: Fitting
) -> tuple[Card, Any, list[Windowed], list[Windowed]]:
    """The card with only the signals that the data can teach, its network, and the entries to train and validate on."""
    entries = load_windows(samples, card, frozen)
    training = [entry for entry in entries if entry.sample.role == "train"]

    def has_both(chosen: list[Windowed]) -> bool:
        return {entry.own_label(index) for entry in chosen for index in range(len(entry.spans_s))} >= {False, True}

    streams = {stream for stream in ("faces", "sound") if has_both([e for e in training if e.stream == stream])}
    joined = {entry.sample.fake for entry in training if entry.stream == "faces" and entry.has_sound_beside}
    teachable: dict[SignalName, bool] = {"face": "faces" in streams, "voice": "sound" in streams}
    teachable["sync"] = "faces" in streams and len(joined) == 2
    if not streams:
        needs = " or ".join(
            need for signal, need in (("face", "face video"), ("voice", "speech")) if signal in card.signals
        )
        raise DataError(f"There is too little to train on: this recipe needs genuine and fake {needs}.")
    card = card.model_copy(update={"signals": [signal for signal in card.signals if teachable[signal]]})
    torch.manual_seed(settings.seed)
    training, validation = (
        [e for e in entries if e.sample.role == r and e.stream in streams] for r in ("train", "validation")
    )
    return card, build_network(card), training, validation
