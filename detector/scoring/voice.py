"""Score the speech in a sound track."""

import numpy as np

from detector.arrays import Floats
from detector.media.speech import SILENCE, speech_windows
from detector.models.model import Model
from detector.progress import Progress
from detector.scoring.readings import Reading, Subject


def read_voice(sound: Floats, model: Model, progress: Progress) -> Subject:
    if np.ptp(sound) < SILENCE:
        return Subject(signal="voice", reason="the sound track is silent")
    windows = speech_windows(sound)
    if not windows:
        return Subject(signal="voice", reason="no speech found, or under a second of it")
    readings = []
    for done, window in enumerate(windows):
        progress("Listening to the speech", done / len(windows))
        readings.append(Reading(window.start_s, window.end_s, model.listen(window.samples)[0]))
    return Subject(signal="voice", readings=readings)
