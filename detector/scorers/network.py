"""Run a model over everything in a file that it can judge."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import pairwise

import numpy as np

from detector.analysis import SIGNALS, Kind, SignalName
from detector.arrays import Floats
from detector.media.probe import Media
from detector.models.model import Model
from detector.progress import Progress, interim
from detector.runtime import side_by_side
from detector.signals.competence import doubts_about, unexamined_faces
from detector.signals.contents import NO_SOUND, Contents
from detector.signals.image import read_picture
from detector.signals.people import Person, frame_spans
from detector.signals.readings import Reading, Readings, Subject
from detector.verdict.fusion import log_ratios, probability, scale_of

NOT_APPLICABLE: dict[tuple[Kind, SignalName], str] = {
    ("audio", "face"): "no picture",
    ("audio", "image"): "no picture",
    ("audio", "sync"): "no picture",
    ("image", "voice"): NO_SOUND,
    ("image", "sync"): NO_SOUND,
    ("video", "image"): "only stills are checked for being wholly generated",
}
NOT_ITS_SIGNAL = "this model does not examine it"
VOICE_MOMENT_S = 0.25
LONG_S = 30.0  # A longer file shows its scores as they come.


def can_judge(signals: Sequence[SignalName], kind: Kind) -> bool:
    return any((kind, signal) not in NOT_APPLICABLE for signal in signals)


def read_media(media: Media, model: Model, progress: Progress) -> Readings:
    def logit_of(encoded: Floats) -> float:
        return model.face_logit(encoded[None])

    def tell_of_window(person: Person) -> None:
        frames = round(model.inputs.face_rate_hz * model.inputs.face_window_s)
        if _is_watched(media) and len(person.encoded) % frames == 0:
            logit = model.face_logit(np.stack(person.encoded[-frames:]))
            _tell("face", person.scored[len(person.encoded) - 1].time_s, logit, media, model)

    def read(signal: SignalName, progress: Progress) -> list[Subject]:
        if reason := _reason_to_skip(signal, media, model):
            return [Subject(signal=signal, reason=reason)]
        return list(READERS[signal](contents, model, progress))

    contents = Contents(media, model.inputs, model.stream_faces, progress, logit_of, tell_of_window)
    # A still is decoded here, so that the two threads don't both do it.
    other: SignalName = "image" if media.kind == "image" and contents.picture.size else "voice"
    found = dict(zip(("face", other), side_by_side(partial(read, "face"), partial(read, other), progress), strict=True))
    subjects = [subject for signal in SIGNALS for subject in found.get(signal) or read(signal, progress)]
    doubts, unexamined = doubts_about(media.kind, subjects), unexamined_faces(subjects)
    return Readings(
        kind=media.kind,
        duration_s=None if media.kind == "image" else contents.coverage.end_s or media.declared_duration_s,
        subjects=subjects,
        notes=[*media.notes_after(contents.coverage), *(doubts or unexamined)],
        may_accuse=not doubts,
        may_clear=not (doubts or unexamined),
    )


def _reason_to_skip(signal: SignalName, media: Media, model: Model) -> str | None:
    if (media.kind, signal) in NOT_APPLICABLE:
        return NOT_APPLICABLE[media.kind, signal]
    if signal in ("voice", "sync") and not media.has_sound:
        return NO_SOUND
    return None if signal in model.card.signals else NOT_ITS_SIGNAL


def _read_faces(contents: Contents, model: Model, progress: Progress) -> Iterator[Subject]:
    for number, person in enumerate(contents.people):
        readings = [
            Reading(
                window.start_s, window.end_s, model.face_logit(np.stack(person.encoded[window.frames]), **window.cues)
            )
            for window in contents.face_windows(number)
        ]
        moments = _face_moments(person, model) if len(readings) > 1 and model.inputs.face_stride > 1 else []
        yield Subject(signal="face", readings=readings, moments=moments, reason=person.reason, places=person.places)
    if not contents.people:
        yield Subject(signal="face", reason="no face found")


def _face_moments(person: Person, model: Model) -> list[Reading]:
    spans_s = frame_spans([p.time_s for p in person.scored], [p.held_s for p in person.scored], model.inputs)
    logits = (model.face_logit(encoded[None]) for encoded in person.encoded)
    return [
        Reading(float(start_s), float(end_s), logit) for start_s, end_s, logit in zip(*spans_s, logits, strict=True)
    ]


def _read_voice(contents: Contents, model: Model, progress: Progress) -> Iterator[Subject]:
    progress("Listening to the speech", None)
    windows, readings, moments = contents.speech.windows, list[Reading](), list[Reading]()
    for window, heard in zip(windows, model.stream_speech([window.samples for window in windows]), strict=True):
        progress("Listening to the speech", len(readings) / len(windows))
        readings.append(Reading(window.start_s, window.end_s, heard.logit))
        moments += [] if heard.frame_logits is None else _voice_moments(readings[-1], heard.frame_logits)
        _tell("voice", window.start_s, heard.logit, contents.media, model)
    yield Subject(signal="voice", readings=readings, moments=moments, reason=contents.speech.reason)


def _voice_moments(window: Reading, frame_logits: Floats) -> list[Reading]:
    parts = np.array_split(frame_logits, round((window.end_s - window.start_s) / VOICE_MOMENT_S))
    edges_s = np.linspace(window.start_s, window.end_s, len(parts) + 1).tolist()
    return [Reading(*span_s, float(part.mean())) for span_s, part in zip(pairwise(edges_s), parts, strict=True)]


def _read_picture(contents: Contents, model: Model, progress: Progress) -> Iterator[Subject]:
    yield read_picture(contents.picture, model)


def _read_together(contents: Contents, model: Model, progress: Progress) -> Iterator[Subject]:
    reason = contents.speech.reason or "no face was examined during speech"
    for number, person in enumerate(contents.people):
        readings = []
        for window in contents.face_windows(number):
            progress("Comparing faces with the speech", contents.media.fraction(window.start_s))
            if beside := contents.sound_beside(number, window):
                faces, (sound, lips) = np.stack(person.encoded[window.frames]), beside
                logit = model.window_logit(faces=faces, **window.cues, **sound, **lips)
                readings.append(Reading(window.start_s, window.end_s, logit))
        yield Subject(signal="sync", readings=readings, reason=None if readings else reason, person=number)
    if not contents.people:
        yield Subject(signal="sync", reason="no face found")


READERS: dict[SignalName, Callable[[Contents, Model, Progress], Iterator[Subject]]] = {
    "face": _read_faces,
    "voice": _read_voice,
    "image": _read_picture,
    "sync": _read_together,
}


def _is_watched(media: Media) -> bool:
    return interim.get() is not None and (media.declared_duration_s or 0) > LONG_S


def _tell(signal: SignalName, time_s: float, logit: float, media: Media, model: Model) -> None:
    if _is_watched(media) and (listener := interim.get()):
        ratio = log_ratios(logit, model.card.calibration.line(scale_of(signal, media.kind)))
        listener(signal, media.fraction(time_s) or 0, probability(float(ratio)))
