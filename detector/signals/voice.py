"""`voice`: is the speech synthesised or converted?"""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from detector.arrays import Floats
from detector.signals.decoding import Wanted
from detector.signals.readings import Reading, Subject
from detector.signals.signal import Reader, SignalType
from detector.signals.speakers import NO_SOUND

MOMENT_S = 0.25


def read(reader: Reader) -> Iterator[Subject]:
    speech = reader.contents.speech
    assert speech
    for channel, _, windows in speech.channels:
        readings, moments = list[Reading](), list[Reading]()
        for window, heard in zip(windows, reader.model.stream_speech([w.samples for w in windows]), strict=True):
            reader.progress("Listening to the speech", len(readings) / len(windows))
            readings.append(Reading(window.start_s, window.end_s, heard.logit))
            moments += [] if heard.frame_logits is None else _moments(readings[-1], heard.frame_logits)
            reader.tell(window.start_s, heard.logit)
        yield Subject(signal="voice", readings=readings, moments=moments, channel=channel)
    if not speech.channels:
        yield Subject(signal="voice", reason=speech.reason)


def _moments(window: Reading, frame_logits: Floats) -> list[Reading]:
    parts = np.array_split(frame_logits, round((window.end_s - window.start_s) / MOMENT_S))
    edges_s = np.linspace(window.start_s, window.end_s, len(parts) + 1).tolist()
    return [Reading(*span_s, float(part.mean())) for span_s, part in zip(pairwise(edges_s), parts, strict=True)]


SIGNAL = SignalType(lambda inputs: Wanted(speech=True), lambda inputs: {"image": NO_SOUND}, read, needs_sound=True)
