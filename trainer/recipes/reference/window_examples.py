"""Training examples from the windows of videos and recordings."""

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from detector.arrays import Floats
from trainer.augment.pictures import jostle
from trainer.data.windows import Windowed
from trainer.recipes.reference.examples import Example

# A verdict also reads a face without its sound, and a still without its movement.
SILENCED_SHARE = 0.35
STILL_SHARE = 0.1


class WindowExamples:
    def __init__(self, entries: Sequence[Windowed], *, augment: bool = False, with_originals: bool = False) -> None:
        self._entries, self._augment = entries, augment
        self.samples = [entry.sample for entry in entries]
        self.fakes = np.array([np.mean(list(set(_labels(entry).values()))) for entry in entries])
        self._originals = defaultdict(list)
        for entry in entries if with_originals else ():
            if not entry.sample.fake and entry.sample.collection == "video":
                self._originals[entry.sample.group, entry.stream].append(entry)

    def draw(self, index: int, rng: Generator | None) -> Example:
        entry = self._entries[index]
        labels = _labels(entry)
        # A short forgery would seldom be drawn, so each label that a file has gets an even chance.
        wanted = rng.choice(sorted(set(labels.values()))) if rng else max(labels.values())
        numbers = [number for number, label in labels.items() if label == wanted]
        number = int(rng.choice(numbers)) if rng else numbers[len(numbers) // 2]
        picture, sound, lips, picture_fake, sound_fake = entry.window(number)
        if picture and sound_fake is None and entry.sample.sound_fake:  # It holds too little of a forged period.
            sound = {}
        if rng and picture:
            if rng.random() < STILL_SHARE:
                picture, sound = {"faces": picture["faces"][[rng.integers(len(picture["faces"]))]]}, {}
            sound = {} if rng.random() < SILENCED_SHARE else sound
            picture |= {"faces": jostle(picture["faces"], rng)} if self._augment else {}
        stream_labels = _number(picture_fake if picture else None), _number(sound_fake if sound else None)
        fake = any(label == 1 for label in stream_labels)
        if picture and sound and sound_fake is None:  # The file's own label then speaks for its sound.
            fake |= entry.sample.fake and not entry.sample.picture_fake
        inputs = picture | sound | (lips if sound else {})
        original = self._original(entry, number, inputs, rng) if rng else {}
        return Example(inputs, float(fake), *stream_labels, entry.sample.method, original)

    def _original(self, entry: Windowed, number: int, inputs: dict[str, Floats], rng: Generator) -> dict[str, Floats]:
        if not (genuine := self._originals.get((entry.sample.group, entry.stream))):
            return {}
        original = genuine[rng.integers(len(genuine))]
        window = original.window(min(number, len(original.spans_s) - 1))
        found = {name: values for name, values in (window.picture | window.sound).items() if name in ("faces", "sound")}
        if self._augment and "faces" in found:  # Or any augmented clip would differ from its original.
            found["faces"] = jostle(found["faces"][: len(inputs["faces"])], rng)
        return {name: values for name, values in found.items() if name in inputs}


def _labels(entry: Windowed) -> dict[int, bool]:
    return {number: label for number in range(len(entry.spans_s)) if (label := entry.own_label(number)) is not None}


def _number(label: bool | None) -> float:
    return math.nan if label is None else float(label)
