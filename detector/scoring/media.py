"""Run a model over everything in a file that it can judge."""

from collections.abc import Iterator

from detector.analysis import SIGNALS, Kind, SignalName
from detector.arrays import Pixels
from detector.errors import MediaError
from detector.faces.sampling import sample_faces
from detector.faces.tracking import Sighting
from detector.media.container import Coverage
from detector.media.probe import Media
from detector.media.sound import read_sound
from detector.models.model import Model
from detector.progress import Progress
from detector.scoring.faces import read_faces
from detector.scoring.picture import read_picture
from detector.scoring.readings import Readings, Subject
from detector.scoring.voice import read_voice

NOT_APPLICABLE: dict[tuple[Kind, SignalName], str] = {
    ("audio", "face"): "no picture",
    ("audio", "image"): "no picture",
    ("image", "voice"): "no sound track",
    ("video", "image"): "only stills are checked for being wholly generated",
}
SHORTFALL_S = 1.0  # Streams often end a little before the length that the header declares.


def read_media(media: Media, model: Model, progress: Progress) -> Readings:
    coverage = Coverage()
    subjects: list[Subject] = []
    still = list(sample_faces(media, model.inputs.face_rate_hz, coverage)) if media.kind == "image" else None
    for signal in SIGNALS:
        if reason := _reason_to_skip(signal, media, model):
            subjects.append(Subject(signal=signal, reason=reason))
        elif signal == "face":
            subjects += read_faces(still or _reported_frames(media, model, coverage, progress), model)
        elif signal == "voice":
            subjects.append(_read_sound_track(media, model, coverage, progress))
        elif still:
            subjects.append(read_picture(still[0][0], model))
    duration_s = None if media.kind == "image" else coverage.end_s or media.declared_duration_s
    return Readings(
        kind=media.kind, duration_s=duration_s, subjects=subjects, notes=[*media.notes, *_notes(media, coverage)]
    )


def _reason_to_skip(signal: SignalName, media: Media, model: Model) -> str | None:
    if (media.kind, signal) in NOT_APPLICABLE:
        return NOT_APPLICABLE[media.kind, signal]
    if signal == "voice" and not media.has_sound:
        return "no sound track"
    return None if signal in model.card.signals else "this model does not examine it"


def _reported_frames(
    media: Media, model: Model, coverage: Coverage, progress: Progress
) -> Iterator[tuple[Pixels, list[Sighting]]]:
    for frame in sample_faces(media, model.inputs.face_rate_hz, coverage):
        progress("Examining faces", media.fraction(coverage.end_s))
        yield frame


def _read_sound_track(media: Media, model: Model, coverage: Coverage, progress: Progress) -> Subject:
    progress("Listening to the speech", None)
    try:
        sound = read_sound(media.path, coverage)
    except MediaError:
        if media.kind == "audio":
            raise
        return Subject(signal="voice", reason="the sound track could not be decoded")
    return read_voice(sound, model, progress)


def _notes(media: Media, coverage: Coverage) -> list[str]:
    declared_s = media.declared_duration_s or 0
    if 0 < coverage.end_s < min(declared_s - SHORTFALL_S, 0.95 * declared_s):
        return [f"Only the first {coverage.end_s:.1f} s of a declared {declared_s:.1f} s could be read."]
    return ["Parts of the file are damaged, and were skipped."] if coverage.damaged else []
