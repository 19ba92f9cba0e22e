"""Run a model over everything in a file that it can judge."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from detector.analysis import SIGNALS, Kind, SignalName
from detector.media.probe import Media
from detector.models.model import Model
from detector.progress import Progress, interim
from detector.scoring.contents import Contents
from detector.scoring.fusion import log_ratios, probability, scale_of
from detector.scoring.people import Person
from detector.scoring.picture import read_picture
from detector.scoring.readings import Reading, Readings, Subject

NOT_APPLICABLE: dict[tuple[Kind, SignalName], str] = {
    ("audio", "face"): "no picture",
    ("audio", "image"): "no picture",
    ("audio", "sync"): "no picture",
    ("image", "voice"): "no sound track",
    ("image", "sync"): "no sound track",
    ("video", "image"): "only stills are checked for being wholly generated",
}
NOT_ITS_SIGNAL = "this model does not examine it"
LONG_S = 30.0  # A longer file shows its scores as they come.


def can_judge(signals: Sequence[SignalName], kind: Kind) -> bool:
    return any((kind, signal) not in NOT_APPLICABLE for signal in signals)


def read_media(media: Media, model: Model, progress: Progress) -> Readings:
    contents = Contents(media, model.inputs, model.stream_faces, progress)

    def read(signal: SignalName) -> list[Subject]:
        if reason := _reason_to_skip(signal, media, model):
            return [Subject(signal=signal, reason=reason)]
        return list(READERS[signal](contents, model, progress))

    with ThreadPoolExecutor(1) as beside:  # A still's two networks take a core each.
        picture = beside.submit(read, "image") if media.kind == "image" and contents.still else None
        found = {signal: picture.result() if picture and signal == "image" else read(signal) for signal in SIGNALS}
    subjects = [subject for own in found.values() for subject in own]
    coverage = contents.coverage
    duration_s = None if media.kind == "image" else coverage.end_s or media.declared_duration_s
    return Readings(kind=media.kind, duration_s=duration_s, subjects=subjects, notes=media.notes_after(coverage))


def _reason_to_skip(signal: SignalName, media: Media, model: Model) -> str | None:
    if (media.kind, signal) in NOT_APPLICABLE:
        return NOT_APPLICABLE[media.kind, signal]
    if signal in ("voice", "sync") and not media.has_sound:
        return "no sound track"
    return None if signal in model.card.signals else NOT_ITS_SIGNAL


def _read_faces(contents: Contents, model: Model, progress: Progress) -> Iterator[Subject]:
    frames = round(model.inputs.face_rate_hz * model.inputs.face_window_s)

    def tell_of_window(person: Person) -> None:
        if len(person.encoded) % frames == 0:
            logit = model.face_logit(np.stack(person.encoded[-frames:]))
            _tell("face", person.scored[len(person.encoded) - 1].time_s, logit, contents.media, model)

    if _is_watched(contents.media):
        contents.on_encoded = tell_of_window
    for number, person in enumerate(contents.people):
        readings = [
            Reading(
                window.start_s, window.end_s, model.face_logit(np.stack(person.encoded[window.frames]), **window.cues)
            )
            for window in contents.face_windows(number)
        ]
        yield Subject(signal="face", readings=readings, reason=person.reason, places=person.places)
    if not contents.people:
        yield Subject(signal="face", reason="no face found")


def _read_voice(contents: Contents, model: Model, progress: Progress) -> Iterator[Subject]:
    windows, readings = contents.speech.windows, list[Reading]()
    for window, (logit, _) in zip(windows, model.stream_speech([window.samples for window in windows]), strict=True):
        progress("Listening to the speech", len(readings) / len(windows))
        readings.append(Reading(window.start_s, window.end_s, logit))
        _tell("voice", window.start_s, logit, contents.media, model)
    yield Subject(signal="voice", readings=readings, reason=contents.speech.reason)


def _read_picture(contents: Contents, model: Model, progress: Progress) -> Iterator[Subject]:
    yield read_picture(contents.still[0], model)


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
