"""What a file's contents leave unexamined, and what in them no model knows. Each withholds a verdict."""

from collections import Counter
from collections.abc import Iterator, Sequence

from detector.analysis import Kind
from detector.faces.quality import BLURRED, DRAWN
from detector.faces.sampling import MIN_FACE_PX
from detector.faces.tracking import MAX_FACES_PER_FRAME
from detector.signals.people import Person
from detector.signals.pictures import Picture
from detector.signals.readings import Caveat
from detector.signals.speakers import UNDECODED, Speech


def of_people(kind: Kind, people: Sequence[Person], largest_dropped_px: float = 0) -> Iterator[Caveat]:
    none_scored = all(person.reason for person in people)
    skipped = Counter(person.reason for person in people if person.reason and person.matters)
    if kind == "image" and none_scored and skipped and people[0].reason in (BLURRED, DRAWN):
        yield Caveat(note=f"The model knows no pictures like this one: {people[0].reason}.", bars="both")
    elif skipped and none_scored:
        yield Caveat(note=f"No face could be examined: {skipped.most_common()[0][0]}.")
    elif skipped:
        yield Caveat(note=f"{skipped.total()} of the faces could not be examined: {', '.join(map(str, skipped))}.")
    if any(p.matters and not p.reason and len(p.scored) < len(p.places) / 2 for p in people):
        yield Caveat(note="A face could be examined for less than half of its time on screen.")
    if largest_dropped_px >= MIN_FACE_PX:
        yield Caveat(note=f"Only the {MAX_FACES_PER_FRAME} largest faces of a frame were examined, and there are more.")


def of_pictures(pictures: Sequence[Picture]) -> Iterator[Caveat]:
    if len(pictures) > 1 and (skipped := Counter(picture.reason for picture in pictures if picture.reason)):
        reasons = ", ".join(skipped)
        yield Caveat(note=f"{skipped.total()} of the {len(pictures)} pictures in it could not be examined: {reasons}.")
    if any(picture.is_partly_read for picture in pictures):
        yield Caveat(note="The picture is so long that only parts of it were examined.")


def of_speech(speech: Speech | None) -> Iterator[Caveat]:
    if speech and speech.reason == UNDECODED:
        yield Caveat(note="The sound track could not be decoded, so nothing in it was examined.")
    if speech and speech.unread_channels:
        yield Caveat(note=f"{speech.unread_channels} of the sound's channels were not examined.")
