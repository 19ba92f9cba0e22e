"""Train the three signals of the `default` model, or those that the data can teach."""

import copy
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import cast

import torch

from detector.analysis import SIGNALS, Kind, SignalName
from detector.models.calibration import Calibration
from detector.models.card import FORWARDED, Card
from detector.models.inputs import Inputs
from detector.models.networks.base import build_network
from detector.models.networks.default.clip_picture import ClipPicture
from detector.models.networks.default.network import DefaultNetwork
from detector.models.torch_runner import TorchRunner
from detector.signals.readings import Reading, Readings, Subject
from trainer.data.faces import load_face_clips
from trainer.data.sample import DataError, Sample
from trainer.data.splits import stable_hash
from trainer.data.stills import video_stills
from trainer.evaluation.examining import Examined, facts_of
from trainer.evaluation.results import results_of
from trainer.evaluation.scores import score_table
from trainer.recipes.default.captions import PHOTOGRAPHIC, caption_embeddings
from trainer.recipes.default.cross_fitting import LeftOut
from trainer.recipes.default.face import FaceTask, encode
from trainer.recipes.default.picture import fit_picture_head, picture_features
from trainer.recipes.default.settings import DefaultSettings
from trainer.recipes.default.temporal import WINDOWS_PER_CLASS, TemporalTask
from trainer.recipes.default.voice import BATCH, fit_voice
from trainer.recipes.trained import Trained
from trainer.runs.loop import fit
from trainer.runs.schedule import Schedule

OPTIONS = {
    "backbone": "vit_small_patch14_dinov2.lvd142m",
    "taps": [4, 6, 8],
    "blended_weight": 1.5,
    "clip_captions": len(PHOTOGRAPHIC),
}
INPUTS = Inputs(face_stride=3, picture_px=160)
BLIND_SPOTS: dict[Kind, str] = {
    "video": "Wholly generated video, good talking heads, short edits, dubbing with a human voice, and any change "
    "outside the face and the voice.",
    "image": "Edits outside a face, such as added or removed objects, careful retouching, and drawings.",
    "audio": "Human imitators, genuine speech that was cut and rearranged, a few changed words, and generated music.",
}
MIN_GROUPS_PER_CLASS = 2  # Or no fold could be left out.
FACE_CROPS_ONE_IN = 8
AVERAGED_SHARE = 0.25  # The weights kept are a moving average over about this much of the run.


def train(samples: Sequence[Sample], settings: DefaultSettings, folder: Path) -> Trained:
    torch.manual_seed(settings.seed)
    training = [sample for sample in samples if sample.role == "train"]
    card = Card(
        architecture="default",
        options=OPTIONS | {"members": settings.folds},
        inputs=INPUTS,
        blind_spots=BLIND_SPOTS,
        signals=_teachable_signals(training),
    )
    network, left_out, results = cast(DefaultNetwork, build_network(card)), [], []
    if "face" in card.signals:
        _train_face(network, samples, card.inputs, settings, folder)
    if "voice" in card.signals:
        left_out += _train_voice(network, training, settings, folder)
    if "image" in card.signals:
        by_source, by_group = _train_picture(network, training, card.inputs, settings)
        left_out += by_source
        results = [result for result in results_of(score_table(by_group, Calibration()), "holdout") if result.signal]
    return Trained(network, card, training, left_out, results, thorough=True)


def _schedule(settings: DefaultSettings, steps: int, batch_size: int) -> Schedule:
    decay = max(0.0, 1 - 1 / (AVERAGED_SHARE * settings.epochs * steps))
    shared = settings.model_dump(include={"epochs", "seed", "devices", "machines"})
    return Schedule(steps_per_epoch=steps, batch_size=batch_size, ema_decay=decay, **shared)


def _teachable_signals(training: Sequence[Sample]) -> list[SignalName]:
    def has_both(labelled: Iterable[tuple[str, bool | None]]) -> bool:
        labels = [label for _, label in set(labelled)]
        return min(labels.count(False), labels.count(True)) >= MIN_GROUPS_PER_CLASS

    teachable = {
        "face": any(s.collection in ("video", "faces") and s.picture_fake is False for s in training),
        "voice": has_both((s.group, s.sound_fake) for s in training),
        "image": has_both((s.group, s.picture_fake) for s in training if s.collection == "images"),
    }
    if not any(teachable.values()):
        raise DataError("There is too little to train on: give at least two genuine and two fake files of one kind.")
    return [signal for signal in SIGNALS if teachable.get(signal)]


def _train_face(
    network: DefaultNetwork, samples: Sequence[Sample], inputs: Inputs, settings: DefaultSettings, folder: Path
) -> None:
    clips, encoder = (
        load_face_clips([s for s in samples if s.collection != "audio"], inputs.face_rate_hz),
        network.face_encoder,
    )
    task = FaceTask(encoder, clips, inputs, settings)
    task.measure_statistics(2)
    schedule = _schedule(settings, settings.face_steps, 2 * settings.face_pairs)
    fit(task, replace(schedule, mixed_precision=True), folder / "face")
    with TorchRunner(encoder).fast_precision():
        task.measure_statistics(min(20, settings.face_steps))
        videos = [(c.sample, encode(encoder, c, inputs).cpu()) for c in clips if c.sample.collection == "video"]
    temporal = TemporalTask(network.face_temporal, videos, inputs, settings.seed)
    if temporal.has_data:
        fit(temporal, _schedule(settings, settings.temporal_steps, 2 * WINDOWS_PER_CLASS), folder / "temporal")


def _train_voice(
    network: DefaultNetwork, training: Sequence[Sample], settings: DefaultSettings, folder: Path
) -> list[Examined]:
    spoken, schedule = (
        [s for s in training if s.sound_fake is not None],
        _schedule(settings, settings.attention_steps, BATCH),
    )
    clean, passed_on = fit_voice(network.voice, spoken, settings, schedule, folder / "attention")
    as_speech = [replace(sample, fake=bool(sample.sound_fake), picture_fake=None) for sample in spoken]
    return _as_examined(as_speech, clean, "voice") + _as_examined(
        as_speech, passed_on, "voice", "validation" + FORWARDED
    )


def _train_picture(
    network: DefaultNetwork, training: Sequence[Sample], inputs: Inputs, settings: DefaultSettings
) -> tuple[list[Examined], list[Examined]]:
    """The pictures as scored with their source left out, and with only their group left out."""
    pictures = [sample for sample in training if sample.collection == "images"]
    # Screenshots and face crops are what people check most, and the collections of photographs hold none.
    genuine = [sample for sample in training if sample.picture_fake is False]
    crops = [s for s in genuine if s.collection == "faces" and stable_hash(s.group) % FACE_CROPS_ONE_IN == 0]
    picture = cast(ClipPicture, network.image)
    picture.captions.copy_(caption_embeddings())
    items = picture_features(picture, [*pictures, *crops, *video_stills(genuine)], inputs, settings)
    by_group = fit_picture_head(copy.deepcopy(network.image.head), items, settings, by_group=True)
    by_source = fit_picture_head(network.image.head, items, settings)
    return _as_examined(pictures, by_source, "image"), _as_examined(pictures, by_group, "image")


def _as_examined(
    samples: Sequence[Sample], logits: LeftOut, signal: SignalName, role: str = "validation"
) -> list[Examined]:
    def readings(sample: Sample) -> Readings:
        subject = Subject(signal=signal, readings=[Reading(0, 0, logit) for logit in logits[sample.path]])
        return Readings(kind="audio" if signal == "voice" else "image", subjects=[subject])

    return [Examined(facts_of(sample, role), readings(sample)) for sample in samples if sample.path in logits]
