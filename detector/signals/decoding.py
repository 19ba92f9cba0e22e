"""Decode a file once into its contents, for however many models. Training and the verdict both get theirs here."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from detector.analysis import Track
from detector.arrays import Pixels
from detector.errors import MediaError
from detector.faces.sampling import MAX_SKIPPING_RATE_HZ
from detector.faces.tracking import Tracker
from detector.media.container import Coverage
from detector.media.image import read_image
from detector.media.probe import Media
from detector.media.video import NO_FRAMES, Clock, read_frames
from detector.models.inputs import Inputs
from detector.progress import Progress, silent
from detector.runtime import side_by_side
from detector.signals import caveats
from detector.signals.contents import Contents
from detector.signals.people import Gathering, Person
from detector.signals.pictures import FrameSample, Picture, pictures_in_still
from detector.signals.readings import Caveat
from detector.signals.speakers import UNDECODED, Speech, read_speech

if TYPE_CHECKING:
    from detector.measures.cues.video import VideoCues

PICTURE_RATE_HZ = 3.0


@dataclass(frozen=True)
class Wanted:
    """What some models will read of a file."""

    faces: tuple[Inputs, ...] = ()
    pictures: bool = False
    speech: bool = False

    @classmethod
    def by_any(cls, wants: Iterable["Wanted"]) -> "Wanted":
        faces, pictures, speech = list[Inputs](), False, False
        for own in wants:
            faces, pictures, speech = [*faces, *own.faces], pictures or own.pictures, speech or own.speech
        return cls(tuple(dict.fromkeys(faces)), pictures, speech)


class _Follower:
    """Follows the faces at one model's rate."""

    def __init__(self, inputs: Inputs) -> None:
        self.inputs, self.clock = inputs, Clock(inputs.face_rate_hz)
        self.tracker, self.gathering = Tracker(inputs.face_stride), Gathering(inputs)

    def see(self, time_s: float, pixels: Pixels, held_s: float = 0.0) -> None:
        self.gathering.add(pixels, self.tracker.update(time_s, pixels, held_s))


def read_contents(media: Media, wanted: Wanted, progress: Progress = silent) -> Contents:
    coverage, followers = Coverage(), [_Follower(inputs) for inputs in wanted.faces if media.kind != "audio"]
    pictures, speech = side_by_side(
        lambda progress: _look(media, followers, wanted.pictures, coverage, progress),
        lambda progress: _listen(media, wanted.speech, coverage),
        progress,
    )
    people = {follower.inputs: follower.gathering.people() for follower in followers}
    found = [
        *(Caveat(note=note) for note in media.notes_after(coverage)),
        *(c for f in followers for c in caveats.of_people(media.kind, people[f.inputs], f.tracker.largest_dropped_px)),
        *caveats.of_pictures(pictures),
        *caveats.of_speech(speech),
    ]
    duration_s = None if media.kind == "image" else coverage.end_s or media.declared_duration_s
    cues = _cues(media, people, coverage.end_s, progress) if media.kind == "video" else {}
    return Contents(media.kind, duration_s, people, cues, pictures, speech, list(dict.fromkeys(found)))


def _look(
    media: Media, followers: list[_Follower], wants_pictures: bool, coverage: Coverage, progress: Progress
) -> list[Picture]:
    if media.kind == "audio" or not (followers or wants_pictures):
        return []
    if media.kind == "image":
        pixels = read_image(media.path)
        for follower in followers:
            follower.see(0.0, pixels)
        return pictures_in_still(pixels) if wants_pictures else []
    sample, clock, frame = FrameSample(), Clock(PICTURE_RATE_HZ), None
    can_skip = all(follower.inputs.face_rate_hz <= MAX_SKIPPING_RATE_HZ for follower in followers)
    for frame in read_frames(media.path, coverage, references_only=can_skip):
        due, is_sampled = [f for f in followers if f.clock.ticks(frame)], wants_pictures and clock.ticks(frame)
        if due or is_sampled:
            progress("Reading the video", media.fraction(frame.time_s))
            pixels = frame.pixels()
            for follower in due:
                follower.see(frame.time_s, pixels, frame.duration_s)
            if is_sampled:
                sample.add(frame.time_s, pixels)
    if frame is None:
        raise MediaError(NO_FRAMES)
    return sample.pictures() if wants_pictures else []


def _listen(media: Media, is_wanted: bool, coverage: Coverage) -> Speech | None:
    if not media.has_sound:
        return None
    try:
        return read_speech(media.path, coverage) if is_wanted else Speech()
    except MediaError:
        if media.kind == "audio":
            raise
        return Speech(reason=UNDECODED)


def _cues(
    media: Media, people: Mapping[Inputs, list[Person]], end_s: float, progress: Progress
) -> dict[Inputs, "VideoCues"]:
    cues = {}
    for inputs in (inputs for inputs in people if inputs.cues):
        from detector.measures.cues.video import VideoCues  # Most models need none of SciPy.

        tracks = [
            Track(id=number, start_s=person.places[0].time_s, end_s=person.places[-1].time_s, places=person.places)
            for number, person in enumerate(people[inputs])
            if not person.reason
        ]
        cues[inputs] = VideoCues(media.path, tracks, end_s, progress)
    return cues
