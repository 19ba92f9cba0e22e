"""`image`: is a picture, or a video's footage, wholly generated?"""

from collections.abc import Iterator
from statistics import fmean

from detector.analysis import Kind, Place
from detector.models.inputs import Inputs
from detector.signals.decoding import Wanted
from detector.signals.pictures import Shot
from detector.signals.readings import Caveat, Reading, Subject
from detector.signals.signal import Reader, SignalType

NOT_A_PHOTOGRAPH = "This looks like a drawing, a graphic or a screenshot of text, and the model knows only photographs."
DRAWN = "looks like a drawing, a graphic or text"


def read(reader: Reader) -> Iterator[Subject | Caveat]:
    pictures, model = reader.contents.pictures, reader.model
    reader.progress("Examining the picture", None)
    looks = model.stream_pictures([shot.pixels for picture in pictures for shot in picture.shots])
    seen = [[next(looks) for _ in picture.shots] for picture in pictures]
    drawn = [bool(own) and fmean(look.drawn for look in own) > 0.5 for own in seen]
    # A drawn still keeps its score, and gets no verdict. Beside photographs or a voice, a drawing is only left out.
    is_a_drawing = reader.contents.kind == "image" and sum(drawn) == sum(map(bool, seen))
    for picture, own, is_drawn in zip(pictures, seen, drawn, strict=True):
        if not own or (is_drawn and not is_a_drawing):
            yield Subject(signal="image", box=picture.box, reason=picture.reason or DRAWN)
            continue
        readings = [
            Reading(shot.time_s, shot.time_s, look.logit) for shot, look in zip(picture.shots, own, strict=True)
        ]
        places = [_place(shot) for shot in picture.shots]
        yield Subject(signal="image", box=picture.box, readings=readings, places=places)
    if any(drawn) and is_a_drawing:
        yield Caveat(note=NOT_A_PHOTOGRAPH, bars="both")
    elif any(drawn):
        yield Caveat(note=f"A picture in it {DRAWN}, and was not examined.")
    if not pictures:
        yield Subject(signal="image", reason="no whole picture was read")


def _place(shot: Shot) -> Place:
    left, top, side, _ = shot.square
    return Place(time_s=shot.time_s, x=left + (side - 1) / 2, y=top + (side - 1) / 2, side=side, angle=0)


def _not_in(inputs: Inputs) -> dict[Kind, str]:
    stills_only: dict[Kind, str] = {"video": "this model checks only stills for being wholly generated"}
    return {"audio": "no picture", **({} if inputs.reads_frames else stills_only)}


SIGNAL = SignalType(lambda inputs: Wanted(pictures=True), _not_in, read)
