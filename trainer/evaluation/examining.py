"""Score labelled files through the product's own pipeline, keeping only their logits."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from pydantic import ConfigDict

from detector import __version__
from detector.analysis import SIGNALS, Kind, SignalName
from detector.errors import MediaError
from detector.media.probe import probe
from detector.models.card import Card
from detector.models.model import Model
from detector.progress import silent
from detector.record import Record
from detector.scorers.ensemble import pooled
from detector.scorers.network import can_judge, read_media
from detector.signals.readings import Reading, Readings, Subject
from detector.storage import cache, replacing, sha256_of
from detector.verdict.fusion import fuse
from trainer.data.sample import Collection, Sample
from trainer.runs.progress import log_skipped, tracked

COLLECTION_KINDS: dict[Collection, Kind] = {"video": "video", "faces": "image", "images": "image", "audio": "audio"}
COLLECTION_SIGNALS: dict[Collection, SignalName] = {
    "video": "face",
    "faces": "face",
    "images": "image",
    "audio": "voice",
}


class Facts(Record):
    """What is known of a file before any model sees it. A manifest's other columns come as extra fields."""

    model_config = ConfigDict(extra="allow")

    file: str
    sha256: str
    role: str  # How it relates to training.
    collection: Collection
    dataset: str
    source: str
    group: str
    method: str
    quality: str
    fake: bool
    face_fake: bool | None  # What each signal should say of it.
    voice_fake: bool | None
    image_fake: bool | None
    sync_fake: bool | None

    def label(self, signal: SignalName) -> bool | None:
        return getattr(self, f"{signal}_fake")


@dataclass(frozen=True)
class Examined:
    facts: Facts
    readings: Readings


def facts_of(sample: Sample, role: str) -> Facts:
    own = {
        "file": sample.path.name,
        "sha256": sha256_of(sample.path),
        "role": role,
        **{name: getattr(sample, name) for name in ("collection", "dataset", "source", "group", "method", "fake")},
        **{f"{signal}_fake": _signal_label(sample, signal) for signal in SIGNALS},
    }
    return Facts.model_validate({"quality": _quality(sample)} | dict(sample.extras) | own)


def _signal_label(sample: Sample, signal: SignalName) -> bool | None:
    """A swapped face is not a generated picture, nor the reverse."""
    if signal in ("voice", "sync"):
        return sample.sound_fake if signal == "voice" else sample.fake
    return sample.picture_fake if COLLECTION_SIGNALS[sample.collection] == signal or not sample.picture_fake else None


def _quality(sample: Sample) -> str:
    if sample.is_features:
        return ""
    side_px = probe(sample.path).shorter_side_px
    if side_px is None:
        return "sound only"
    return "under 360 px" if side_px < 360 else "360 to 719 px" if side_px < 720 else "720 px or more"


def judgeable(samples: Iterable[Sample], card: Card) -> list[Sample]:
    return [sample for sample in samples if can_judge(card.signals, COLLECTION_KINDS[sample.collection])]


def examine(samples: Sequence[Sample], model: Model, role: str) -> list[Examined]:
    """Those of a kind that the model can judge."""
    wanted = judgeable(samples, model.card)
    examined, skipped = [], {}
    for sample in tracked(wanted, f"Scoring the {role} files", len(wanted)):
        try:
            facts = facts_of(sample, role)
            examined.append(Examined(facts, _readings(sample, facts.sha256, model)))
        except (MediaError, FileNotFoundError) as error:
            skipped[sample.path] = str(error) if isinstance(error, MediaError) else "The file does not exist."
    log_skipped(skipped)
    return examined


def _readings(sample: Sample, sha256: str, model: Model) -> Readings:
    """Kept on disk by file and weights, so that recalibrating or resuming decodes nothing again."""
    if model.members:
        own = [(_readings(sample, sha256, member), member.card.calibration) for member in model.members]
        return pooled(own[0][0].kind, [fuse(*pair) for pair in own])
    file = cache() / f"readings-{__version__}" / model.checkpoint.network_key / f"{sha256}.json"
    if not file.exists():
        if sample.is_features:
            reading = Reading(0, 0, model.window_logit(features=np.load(sample.path)))
            readings = Readings(kind="audio", subjects=[Subject(signal="voice", readings=[reading])])
        else:
            readings = read_media(probe(sample.path), model, silent)
        with replacing(file) as scratch:
            scratch.write_bytes(readings.model_dump_json(exclude={"subjects": {"__all__": {"places"}}}).encode())
    return Readings.model_validate_json(file.read_bytes())
