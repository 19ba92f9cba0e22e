"""`sync`: is a person's face or voice fake, judging from the two together?"""

from collections.abc import Iterator

import numpy as np

from detector.signals.decoding import Wanted
from detector.signals.readings import Reading, Subject
from detector.signals.signal import Reader, SignalType
from detector.signals.speakers import NO_SOUND


def read(reader: Reader) -> Iterator[Subject]:
    contents, model = reader.contents, reader.model
    reason = (contents.speech and contents.speech.reason) or "no face was examined during speech"
    for number, encoded in enumerate(reader.encoded_faces):
        readings = []
        for window in contents.face_windows(model.inputs, number):
            reader.progress("Comparing faces with the speech", min(1, window.start_s / (contents.duration_s or 1)))
            if beside := contents.sound_beside(model.inputs, number, window):
                faces, (sound, lips) = np.stack(encoded[window.frames]), beside
                logit = model.window_logit(faces=faces, **window.cues, **sound, **lips)
                readings.append(Reading(window.start_s, window.end_s, logit))
        yield Subject(signal="sync", readings=readings, reason=None if readings else reason, person=number)
    if not reader.encoded_faces:
        yield Subject(signal="sync", reason="no face found")


SIGNAL = SignalType(
    lambda inputs: Wanted(faces=(inputs,), speech=True),
    lambda inputs: {"audio": "no picture", "image": NO_SOUND},
    read,
    needs_sound=True,
)
