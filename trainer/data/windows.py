"""Each file's windows, cut by the verdict's own code and read back from disk one at a time."""

import functools
import hashlib
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
from safetensors import safe_open
from safetensors.numpy import save_file

from detector.arrays import Floats, Pixels
from detector.media.probe import probe
from detector.models.card import Card
from detector.models.networks.base import build_network
from detector.models.torch_runner import TorchRunner
from detector.runtime import batched
from detector.signals.decoding import Wanted, read_contents
from trainer.data.faces import AMBIGUOUS, main_face
from trainer.data.preparing import prepare
from trainer.data.sample import Periods, Sample
from trainer.runs.progress import log_skipped

Stream = Literal["faces", "sound"]

MAX_WINDOWS = 16  # Of each stream of a file, which bounds the cache.
MIN_FORGED_S = 0.3  # With less of a forged period than this, but some, a window has no label.


class Window(NamedTuple):
    """A label is None when it is unknown."""

    picture: dict[str, Floats]  # `faces` and their cues. Empty for a window of speech.
    sound: dict[str, Floats]
    lips: dict[str, Floats]  # The cues that need both.
    picture_fake: bool | None
    sound_fake: bool | None


@dataclass(frozen=True, slots=True)
class Windowed:
    """Holds no arrays, so that memory doesn't grow with the media."""

    sample: Sample
    file: Path
    stream: Stream
    spans_s: Periods
    has_sound_beside: bool = False

    def labels(self, index: int) -> tuple[bool | None, bool | None]:
        """Of the picture and of the sound."""
        start_s, end_s = self.spans_s[index]
        forged_s = sum(max(0, min(end_s, last_s) - max(start_s, first_s)) for first_s, last_s in self.sample.periods)
        partly = None if 0 < forged_s < MIN_FORGED_S else forged_s > 0
        picture, sound = self.sample.picture_fake, self.sample.sound_fake
        return (
            partly if picture and self.sample.periods else picture,
            partly if sound and self.sample.periods else sound,
        )

    def own_label(self, index: int) -> bool | None:
        return self.labels(index)[self.stream == "sound"]

    def window(self, index: int) -> Window:
        prefix = f"{self.stream}{index}"
        parts: dict[str, dict[str, Floats]] = {"picture": {}, "sound": {}, "lips": {}}
        with safe_open(self.file, "np") as stored:
            for key in stored.keys():  # noqa: SIM118  # It is no dictionary.
                if key.startswith(f"{prefix}/"):
                    _, part, name = key.split("/")
                    parts[part][name] = stored.get_tensor(key).astype(np.float32)
            if self.stream == "faces":
                parts["picture"]["faces"] = np.stack(
                    [stored.get_tensor(f"frame{f}") for f in stored.get_tensor(prefix)]
                )
        return Window(parts["picture"], parts["sound"], parts["lips"], *self.labels(index))


def load_windows(samples: Sequence[Sample], card: Card, frozen: str | None) -> list[Windowed]:
    """An entry for each labelled stream that `card` reads. Faces are crops, or a `frozen` encoder's output."""
    wants_faces, wants_sound = "face" in card.signals, "voice" in card.signals
    wanted = [
        sample
        for sample in samples
        if (wants_faces and sample.collection == "video" and sample.picture_fake is not None)
        or (wants_sound and sample.sound_fake is not None)
    ]
    key = hashlib.sha256(f"{card.inputs!r} {card.signals} {frozen}".encode()).hexdigest()[:12]
    write = functools.partial(_write, card.model_dump_json(), frozen is not None)
    entries, skipped = [], {}
    for sample, file in prepare(wanted, f"windows-{key}", write, "Cutting windows"):
        with safe_open(file, "np") as stored:
            facts = json.loads(stored.metadata()["facts"])
        streams: list[Stream] = ["sound"] if facts["ambiguous"] and sample.picture_fake else ["faces", "sound"]
        found = [Windowed(sample, file, name, tuple(map(tuple, facts[name])), facts["joined"]) for name in streams]
        found = [entry for entry in found if any(entry.own_label(i) is not None for i in range(len(entry.spans_s)))]
        if not found:
            skipped[sample.path] = AMBIGUOUS if facts["ambiguous"] else "It holds no face or speech to learn from."
        entries += found
    log_skipped(skipped)
    return entries


@functools.lru_cache(1)
def _encoder(card_json: str) -> TorchRunner:
    return TorchRunner(build_network(Card.model_validate_json(card_json)).eval())


def _write(card_json: str, is_frozen: bool, sample: Sample, file: Path) -> None:
    def encode(crops: Iterator[Pixels]) -> Iterator[Floats]:
        if not is_frozen:
            return crops
        batches = batched(crops, (runner := _encoder(card_json)).batch_size)
        return (row for batch in batches for row in runner("face_encoder", np.stack(batch))[0].astype(np.float16))

    card, arrays = Card.model_validate_json(card_json), dict[str, Floats]()
    facts: dict[str, Any] = {"faces": [], "sound": [], "ambiguous": False, "joined": False}

    def keep(stream: Stream, span_s: tuple[float, float], **parts: dict[str, Floats]) -> None:
        for part, inputs in parts.items():
            prefix = f"{stream}{len(facts[stream])}/{part}"
            arrays.update({f"{prefix}/{name}": values.astype(np.float16, order="C") for name, values in inputs.items()})
        facts[stream].append(span_s)

    if sample.is_features:
        keep("sound", (0, 0), sound={"features": np.load(sample.path)})
        return save_file(arrays, file, {"facts": json.dumps(facts)})
    media, inputs = probe(sample.path), card.inputs
    has_faces = "face" in card.signals and media.kind == "video"
    contents = read_contents(media, Wanted((inputs,) * has_faces, speech="voice" in card.signals))
    if has_faces:
        people = {
            n: sum(place.side**2 for place in p.scored) for n, p in enumerate(contents.people[inputs]) if not p.reason
        }
        main, facts["ambiguous"] = main_face(people)
        windows = [] if main is None else list(contents.face_windows(inputs, main))
        for window in (windows[index] for index in _chosen([w.read_s for w in windows], sample.periods)):
            assert main is not None
            frames = np.arange(window.frames.start, window.frames.stop)
            new = [frame for frame in frames if f"frame{frame}" not in arrays]
            encoded = encode(contents.people[inputs][main].crops[frame] for frame in new)
            arrays |= {f"frame{frame}": row for frame, row in zip(new, encoded, strict=True)}
            arrays[f"faces{len(facts['faces'])}"] = frames
            sound, lips = (contents.sound_beside(inputs, main, window) if "sync" in card.signals else None) or ({}, {})
            facts["joined"] |= bool(sound)
            keep("faces", window.read_s, picture=window.cues, sound=_levelled(sound), lips=lips)
    if "voice" in card.signals and contents.speech:
        speech = [window for channel in contents.speech.channels for window in channel.windows]
        for spoken in (speech[index] for index in _chosen([(w.start_s, w.end_s) for w in speech], sample.periods)):
            sound = {"sound": spoken.samples, **card.inputs.voice_cues(spoken.samples)}
            keep("sound", (spoken.start_s, spoken.end_s), sound=_levelled(sound))
    return save_file(arrays, file, {"facts": json.dumps(facts)})


def _levelled(inputs: dict[str, Floats]) -> dict[str, Floats]:
    """Quiet sound would lose its detail in float16. No network hears the level."""
    return inputs | {"sound": inputs["sound"] / (inputs["sound"].std() + 1e-9)} if inputs else {}


def _chosen(spans_s: Sequence[tuple[float, float]], periods: Periods) -> list[int]:
    """Spread evenly, after those in a forged period."""
    forged = [
        i for i, (start, end) in enumerate(spans_s) if any(start < last and first < end for first, last in periods)
    ]
    even = np.linspace(0, len(spans_s) - 1, min(len(spans_s), MAX_WINDOWS)).round().astype(int).tolist()
    return sorted(list(dict.fromkeys([*forged[: MAX_WINDOWS // 2], *even]))[:MAX_WINDOWS])
