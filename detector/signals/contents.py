"""Cut a file into the windows that a model reads. Training and the verdict both get theirs here."""

import bisect
import functools
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from detector.analysis import Track
from detector.arrays import Floats, Pixels
from detector.errors import MediaError
from detector.faces.sampling import sample_faces
from detector.faces.tracking import Sighting, Tracker
from detector.media.container import Coverage
from detector.media.image import read_image
from detector.media.probe import Media
from detector.media.sound import read_sound, sound_between
from detector.media.speech import MIN_SPEECH_S, SILENCE, SpeechWindow, speech_windows
from detector.models.inputs import Inputs
from detector.progress import Progress, silent
from detector.signals.people import STEP_S, Encoder, Person, face_windows, gather_people, step_of

if TYPE_CHECKING:
    from detector.measures.cues.video import VideoCues


NO_SOUND = "no sound track"


class FaceWindow(NamedTuple):
    start_s: float  # The second that it judges.
    end_s: float
    read_s: tuple[float, float]  # The seconds around that which it reads.
    frames: slice  # Of the person's encoded frames.
    cues: dict[str, Floats]


class Speech(NamedTuple):
    sound: Floats
    windows: list[SpeechWindow]
    reason: str | None = None  # Why there are no windows.


class Contents:
    """Each stream is read when it is first asked for."""

    def __init__(
        self,
        media: Media,
        inputs: Inputs,
        encode: Encoder,
        progress: Progress = silent,
        logit_of: Callable[[Floats], float] = lambda encoded: 0.0,
        on_encoded: Callable[[Person], None] = lambda person: None,
    ) -> None:
        self.media, self.coverage = media, Coverage()
        self._inputs, self._encode, self._progress = inputs, encode, progress
        self._logit_of, self._on_encoded = logit_of, on_encoded

    @functools.cached_property
    def picture(self) -> Pixels:
        return read_image(self.media.path)

    @functools.cached_property
    def people(self) -> list[Person]:
        return gather_people(self._frames(), self._inputs, self._encode, self._logit_of, self._on_encoded)

    @functools.cached_property
    def speech(self) -> Speech:
        if not self.media.has_sound:
            return Speech(np.zeros(0), [], NO_SOUND)
        try:
            sound = read_sound(self.media.path, self.coverage)
        except MediaError:
            if self.media.kind == "audio":
                raise
            return Speech(np.zeros(0), [], "the sound track could not be decoded")
        if np.ptp(sound) < SILENCE:
            return Speech(sound, [], "the sound track is silent")
        windows = speech_windows(sound)
        return Speech(sound, windows, None if windows else "no speech found, or under a second of it")

    def face_windows(self, number: int) -> Iterator[FaceWindow]:
        person, reach_s = self.people[number], self._inputs.face_window_s / 2
        times_s, held_s = [place.time_s for place in person.scored], [place.held_s for place in person.scored]
        for start_s, end_s, frames in () if person.reason else face_windows(times_s, held_s, self._inputs):
            middle_s, cues = (step_of(start_s) + 0.5) * STEP_S, person.cues.get(step_of(start_s), {})
            cues = cues | self._video_cues.of_person(number, middle_s) if self._video_cues else {}  # A still has none.
            yield FaceWindow(start_s, end_s, (max(0, middle_s - reach_s), middle_s + reach_s), frames, cues)

    def sound_beside(self, number: int, window: FaceWindow) -> tuple[dict[str, Floats], dict[str, Floats]] | None:
        """The sound of the same seconds with its cues, and the cues of lips against it, if someone speaks in them."""
        (start_s, end_s), speech = window.read_s, self.speech
        first = bisect.bisect(speech.windows, start_s, key=lambda spoken: spoken.end_s)
        last = bisect.bisect(speech.windows, end_s, key=lambda spoken: spoken.start_s)
        if sum(min(end_s, w.end_s) - max(start_s, w.start_s) for w in speech.windows[first:last]) < MIN_SPEECH_S:
            return None
        sound = sound_between(speech.sound, start_s, end_s)
        lips = self._video_cues.of_lips(number, window.start_s, speech.sound) if self._video_cues else {}
        return {"sound": sound, **self._inputs.voice_cues(sound)}, lips

    def _frames(self) -> Iterator[tuple[Pixels, list[Sighting]]]:
        if self.media.kind == "image":
            yield self.picture, Tracker().update(0.0, self.picture)
            return
        for frame in sample_faces(self.media, self._inputs.face_rate_hz, self.coverage, self._inputs.face_stride):
            self._progress("Examining faces", self.media.fraction(self.coverage.decoded_s.get("picture", 0)))
            yield frame

    @functools.cached_property
    def _video_cues(self) -> "VideoCues | None":
        if not self._inputs.cues or self.media.kind != "video":
            return None
        from detector.measures.cues.video import VideoCues

        tracks = [
            Track(id=number, start_s=person.places[0].time_s, end_s=person.places[-1].time_s, places=person.places)
            for number, person in enumerate(self.people)
            if not person.reason
        ]
        return VideoCues(self.media.path, tracks, self.coverage.end_s, self._progress)
