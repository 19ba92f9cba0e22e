"""What a file holds, cut up as models read it. It is plain data: nothing here decodes a file or calls a model."""

import bisect
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from detector.analysis import Kind
from detector.arrays import Floats
from detector.media.sound import sound_between
from detector.media.speech import MIN_SPEECH_S
from detector.models.inputs import Inputs
from detector.signals.people import STEP_S, Person, face_windows, step_of
from detector.signals.pictures import Picture
from detector.signals.readings import Caveat
from detector.signals.speakers import Speech

if TYPE_CHECKING:
    from detector.measures.cues.video import VideoCues


class FaceWindow(NamedTuple):
    start_s: float  # The second that it judges.
    end_s: float
    read_s: tuple[float, float]  # The seconds around that which it reads.
    frames: slice  # Of the person's crops.
    cues: dict[str, Floats]


@dataclass(frozen=True)
class Contents:
    kind: Kind
    duration_s: float | None = None
    people: Mapping[Inputs, list[Person]] = field(default_factory=dict)  # As each model wants them cropped.
    cues: Mapping[Inputs, "VideoCues"] = field(default_factory=dict)
    pictures: list[Picture] = field(default_factory=list)
    speech: Speech | None = None  # None without a sound track.
    caveats: list[Caveat] = field(default_factory=list)  # They hold whatever model reads the contents.

    def face_windows(self, inputs: Inputs, number: int) -> Iterator[FaceWindow]:
        person, reach_s, measured = self.people[inputs][number], inputs.face_window_s / 2, self.cues.get(inputs)
        times_s, held_s = [place.time_s for place in person.scored], [place.held_s for place in person.scored]
        for start_s, end_s, frames in () if person.reason else face_windows(times_s, held_s, inputs):
            middle_s, cues = (step_of(start_s) + 0.5) * STEP_S, person.cues.get(step_of(start_s), {})
            cues = cues | measured.of_person(number, middle_s) if measured else {}  # A still has none.
            yield FaceWindow(start_s, end_s, (max(0, middle_s - reach_s), middle_s + reach_s), frames, cues)

    def sound_beside(
        self, inputs: Inputs, number: int, window: FaceWindow
    ) -> tuple[dict[str, Floats], dict[str, Floats]] | None:
        """The sound of the same seconds with its cues, and the cues of lips against it, if someone speaks in them."""
        if self.speech is None or not self.speech.channels:
            return None
        (start_s, end_s), (_, whole, windows) = window.read_s, self.speech.channels[0]
        first = bisect.bisect(windows, start_s, key=lambda spoken: spoken.end_s)
        last = bisect.bisect(windows, end_s, key=lambda spoken: spoken.start_s)
        if sum(min(end_s, w.end_s) - max(start_s, w.start_s) for w in windows[first:last]) < MIN_SPEECH_S:
            return None
        sound = sound_between(whole, start_s, end_s)
        lips = self.cues[inputs].of_lips(number, window.start_s, whole) if inputs in self.cues else {}
        return {"sound": sound, **inputs.voice_cues(sound)}, lips
