"""The speech in a file. Channels that differ are kept apart, since a genuine voice would drown a fake one in a mix."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from detector.arrays import Floats
from detector.media.container import Coverage
from detector.media.sound import are_alike, read_sound, sound_between
from detector.media.speech import SILENCE, SpeechWindow, speech_windows

NO_SOUND = "no sound track"
UNDECODED = "the sound track could not be decoded"
MAX_CHANNELS = 4
# Channels differ if they do for this many seconds, or for this share of a shorter sound. Less is a passing effect.
MIN_APART_S, MIN_APART_SHARE = 3, 0.3


class Channel(NamedTuple):
    number: int | None  # None for all of them, mixed.
    sound: Floats
    windows: list[SpeechWindow]


@dataclass(frozen=True)
class Speech:
    channels: list[Channel] = field(default_factory=list)  # Those in which someone speaks, the most spoken first.
    reason: str | None = None  # Why there are none.
    unread_channels: int = 0


def speech_in(sound: Floats) -> Speech:
    if np.ptp(sound) < SILENCE:
        return Speech(reason="the sound track is silent")
    return _of_channels([Channel(None, sound, speech_windows(sound))])


def read_speech(path: Path, coverage: Coverage) -> Speech:
    mixed, channels = read_sound(path, coverage), list[Channel]()
    least_s = min(MIN_APART_S, MIN_APART_SHARE * coverage.decoded_s.get("sound", 0))
    apart = [number for number, apart_s in coverage.channels_apart_s.most_common() if apart_s >= least_s]
    if len(apart) < 2:
        return speech_in(mixed)
    for number in sorted(apart[:MAX_CHANNELS]):
        sound = read_sound(path, channel=number)
        own = [window for window in speech_windows(sound) if not any(_is_heard(window, c) for c in channels)]
        channels.append(Channel(number, sound, own))
    return _of_channels(channels, len(apart[MAX_CHANNELS:]))


def _is_heard(window: SpeechWindow, channel: Channel) -> bool:
    """Speech in the middle of a stereo mix lies in both channels, and need be judged only once."""
    is_spoken = any(w.start_s <= (window.start_s + window.end_s) / 2 <= w.end_s for w in channel.windows)
    return is_spoken and are_alike(window.samples, sound_between(channel.sound, window.start_s, window.end_s))


def _of_channels(channels: list[Channel], unread: int = 0) -> Speech:
    spoken = sorted((channel for channel in channels if channel.windows), key=lambda channel: -len(channel.windows))
    return Speech(spoken, None if spoken else "no speech found, or under a second of it", unread)
