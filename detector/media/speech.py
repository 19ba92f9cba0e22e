"""Find the speech in a sound track, and cut it into the windows that a model scores."""

import functools
import math
from dataclasses import dataclass
from importlib.metadata import distribution
from pathlib import Path

import numpy as np

from detector.arrays import Floats
from detector.media.sound import SAMPLE_RATE
from detector.runtime import SmallNetwork

HOP = 512  # Samples per voice-activity decision: 32 ms.
HOP_S = HOP / SAMPLE_RATE
CONTEXT = 64  # Samples before each hop that the network also reads.
HOPS_PER_CALL = 512
SPEECH_PROBABILITY = 0.5
MAX_PAUSE_S = 0.8  # A longer pause ends an utterance.
WINDOW_S = 4.0
MIN_SPEECH_S = 0.75  # Voiced time that a window needs; a second of ordinary talk has about this much.
SILENCE = 1e-4  # -80 dB of full scale.


@dataclass(frozen=True)
class SpeechWindow:
    start_s: float
    end_s: float
    samples: Floats


@functools.cache
def _silero() -> SmallNetwork:
    # Read as a file: importing the package would load torch and limit it to one thread.
    return SmallNetwork(
        Path(str(distribution("silero-vad").locate_file("silero_vad/data/silero_vad_16k_sequence.onnx")))
    )


def voice_activity(sound: Floats) -> Floats:
    """(hops,) probability of speech. The level is normalised, so a quiet copy gives the same answer."""
    hops = len(sound) // HOP
    if hops == 0:
        return np.zeros(0, np.float32)
    levels = np.sqrt(np.einsum("ij,ij->i", *[sound[: hops * HOP].reshape(hops, HOP)] * 2) / HOP)
    gain = 0.1 / max(float(np.percentile(levels, 95)), SILENCE)
    frames = np.lib.stride_tricks.sliding_window_view(np.pad(sound, (CONTEXT, 0)), CONTEXT + HOP)[::HOP]
    hidden = cell = np.zeros((1, 1, 128), np.float32)
    probabilities = []
    for first in range(0, hops, HOPS_PER_CALL):
        block, hidden, cell = _silero()(np.clip(frames[first : first + HOPS_PER_CALL] * gain, -1, 1), hidden, cell)
        probabilities.append(block)
    return np.concatenate(probabilities)


def speech_windows(sound: Floats) -> list[SpeechWindow]:
    """Windows of at most WINDOW_S that start and end on speech: leading silence gives many fakes away unfairly."""
    voiced = np.flatnonzero(voice_activity(sound) > SPEECH_PROBABILITY)
    windows = []
    for utterance in np.split(voiced, np.flatnonzero(np.diff(voiced) * HOP_S > MAX_PAUSE_S) + 1):
        if len(utterance) * HOP_S < MIN_SPEECH_S:
            continue
        first, end = int(utterance[0]), int(utterance[-1]) + 1
        edges = np.linspace(first, end, math.ceil((end - first) * HOP_S / WINDOW_S) + 1).round().astype(int)
        for start, stop in zip(edges[:-1].tolist(), edges[1:].tolist(), strict=True):
            if np.diff(np.searchsorted(utterance, [start, stop]))[0] * HOP_S >= MIN_SPEECH_S:
                windows.append(SpeechWindow(start * HOP_S, stop * HOP_S, sound[start * HOP : stop * HOP]))
    return windows
