"""The weights with which the voice model pooled the frames of each speech window."""

from pathlib import Path

import numpy as np

from detector.analysis import Analysis
from detector.measures.spectrogram import spectrogram_picture
from detector.measures.trace import Trace, trace_of
from detector.media.embedding import data_uri
from detector.media.sound import SAMPLE_RATE, read_sound, sound_between
from detector.progress import Progress, silent
from detector.record import Record
from detector.scorers.registry import load_scorer


class Attention(Record):
    trace: Trace = Trace()  # Seconds, against weight as a multiple of an even share of its window.
    spectrogram: str = ""  # A data URI that spans `duration_s` and 0 Hz to `top_hz`.
    duration_s: float = 0.0
    reason: str | None = None
    top_hz: float = SAMPLE_RATE / 2


def explain_voice(analysis: Analysis, model: str, progress: Progress = silent) -> Attention:
    loaded, stretches = load_scorer(model).lead("voice"), []
    sound = read_sound(Path(analysis.path), channel=analysis.voice_channel)
    heard = loaded.stream_speech([sound_between(sound, w.start_s, w.end_s) for w in analysis.voice_windows])
    for done, (window, (_, weights, _)) in enumerate(zip(analysis.voice_windows, heard, strict=True)):
        progress("Reading the voice model's attention", done / len(analysis.voice_windows))
        if weights is None:
            return Attention(reason="this model has no attention over the sound")
        edges_s = np.linspace(window.start_s, window.end_s, len(weights) + 1)
        stretches.append(((edges_s[:-1] + edges_s[1:]) / 2, weights * len(weights)))
    return Attention(
        trace=trace_of(stretches), spectrogram=data_uri(spectrogram_picture(sound)), duration_s=len(sound) / SAMPLE_RATE
    )
