"""Score a camera and a microphone over their last seconds. Whatever arrives while a network is busy is dropped.

Each second of faces and each few of sound are scored as a file's contents are, and decided on together.
"""

import math
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import numpy as np
from scipy import signal

from detector.analysis import Kind, Leaning, Signal, SignalName, Verdict
from detector.arrays import Floats, Pixels
from detector.faces.mesh import fit_mesh
from detector.faces.square import Square
from detector.faces.tracking import Sighting, Tracker
from detector.measures.blinks import Blinks, blinks_of
from detector.measures.face_series import frame_features, series_of
from detector.measures.pulse import Pulse, pulse_of
from detector.media.sound import SAMPLE_RATE
from detector.media.speech import WINDOW_S
from detector.models.registry import DEFAULT_MODEL
from detector.record import Record
from detector.scorers.registry import load_scorer
from detector.scorers.scorer import Scorer
from detector.signals import caveats
from detector.signals.contents import Contents
from detector.signals.people import MIN_FRAMES, Gathering
from detector.signals.readings import Readings, Subject
from detector.signals.speakers import speech_in
from detector.verdict.decision import decide

KEPT_S = 10.0
LISTEN_EVERY_S = 2.0

Stretches = deque[tuple[float, Future[Readings]]]


class Snapshot(Record):
    time_s: float
    model: str
    verdict: Verdict
    leaning: Leaning | None
    score: float | None
    signals: dict[SignalName, Signal]
    notes: list[str]
    face: Square | None
    pulse: Pulse
    blinks: Blinks


def live_model() -> Scorer:
    """The active one, unless it needs a whole file, lacks a signal or is too slow, as an ensemble is."""
    card = (scorer := load_scorer()).card
    is_fit = len(scorer.networks()) == 1 and not card.inputs.cues and set(card.signals) - {"image"} == {"face", "voice"}
    return scorer if is_fit else load_scorer(DEFAULT_MODEL)


class Live:
    """Follows the largest face. Times are the sender's, in seconds."""

    def __init__(self, scorer: Scorer) -> None:
        self._scorer, self._inputs = scorer, scorer.card.inputs
        self._tracker, self._gathering, self._threads = Tracker(), Gathering(self._inputs), ThreadPoolExecutor(2)
        self._now_s, self._last_tick, self._listened_s = 0.0, -1, 0.0
        self._person: Sighting | None = None
        self._track: int | None = None
        self._frames: deque[tuple[Any, ...]] = deque()
        self._faces, self._voices = Stretches(), Stretches()
        self._sound = np.zeros(0, np.float32)

    def see(self, time_s: float, pixels: Pixels) -> None:
        if self._frames and time_s <= self._frames[-1][0]:
            return
        self._advance(time_s)
        if (tick := math.floor(time_s * self._inputs.face_rate_hz)) > self._last_tick:
            self._last_tick = tick
            self._look_again(time_s, pixels)
        if self._person and (face := fit_mesh(pixels, self._person.face.square)):
            self._frames.append((time_s, False, *frame_features(pixels, face)))

    def hear(self, time_s: float, samples: Floats, rate: int) -> None:
        self._advance(time_s)
        self._sound = np.concatenate([self._sound, np.nan_to_num(samples)])[-round(WINDOW_S * rate) :]
        if time_s - self._listened_s >= LISTEN_EVERY_S and _is_idle(self._voices):
            self._listened_s = time_s
            self._voices.append((time_s, self._threads.submit(self._listen, self._sound, rate)))

    def snapshot(self) -> Snapshot:
        faces, voices = ([work.result() for _, work in own if work.done()] for own in (self._faces, self._voices))
        kind: Kind = "video" if self._last_tick >= 0 else "audio"
        subjects = [_joined("face", faces, "no face found"), _joined("voice", voices, "no speech")]
        found = list(dict.fromkeys(caveat for stretch in (*faces, *voices) for caveat in stretch.caveats))
        judged = decide(Readings(kind=kind, subjects=subjects, caveats=found), self._scorer.card.calibration)
        series = series_of(0, self._frames)
        return Snapshot(
            time_s=self._now_s,
            model=self._scorer.checkpoint.name,
            **judged.model_dump(include={"verdict", "leaning", "score", "signals", "notes"}),
            face=self._person.face.square if self._person else None,
            pulse=pulse_of(series),
            blinks=blinks_of(series),
        )

    def _advance(self, time_s: float) -> None:
        self._now_s = max(self._now_s, time_s)
        for kept in (self._frames, self._faces, self._voices):
            while kept and kept[0][0] < self._now_s - KEPT_S:
                kept.popleft()

    def _look_again(self, time_s: float, pixels: Pixels) -> None:
        self._person = next(iter(self._tracker.update(time_s, pixels)), None)
        if self._person is None:
            self._gathering = Gathering(self._inputs)
            return
        if self._person.track != self._track:  # One person's past must not count against another.
            self._track, self._gathering = self._person.track, Gathering(self._inputs)
            self._frames.clear()
            self._faces.clear()
        self._gathering.add(pixels, [self._person])
        if self._gathering.frames >= MIN_FRAMES:
            people, self._gathering = self._gathering.people(), Gathering(self._inputs)
            if _is_idle(self._faces):
                contents = Contents(
                    "video", people={self._inputs: people}, caveats=[*caveats.of_people("video", people)]
                )
                self._faces.append((time_s, self._threads.submit(self._scorer.read, contents)))

    def _listen(self, sound: Floats, rate: int) -> Readings:
        speech = speech_in(signal.resample_poly(sound, SAMPLE_RATE, rate).astype(np.float32))
        return self._scorer.read(Contents("audio", speech=speech))


def _joined(name: SignalName, stretches: list[Readings], otherwise: str) -> Subject:
    subjects = [subject for stretch in stretches for subject in stretch.subjects if subject.signal == name]
    readings = [reading for subject in subjects for reading in subject.readings]
    return Subject(signal=name, readings=readings, reason=subjects[-1].reason if subjects else otherwise)


def _is_idle(work: Stretches) -> bool:
    return not work or work[-1][1].done()
