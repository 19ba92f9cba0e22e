"""Score a camera and a microphone over their last seconds. Whatever arrives while a network is busy is dropped."""

import math
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import numpy as np
from scipy import signal

from detector.analysis import Signal, SignalName, Verdict
from detector.arrays import Floats, Pixels
from detector.faces.mesh import fit_mesh
from detector.faces.sampling import MIN_FACE_PX
from detector.faces.square import Square
from detector.faces.tracking import Sighting, Tracker
from detector.measures.blinks import Blinks, blinks_of
from detector.measures.face_series import frame_features, series_of
from detector.measures.pulse import Pulse, pulse_of
from detector.media.sound import SAMPLE_RATE
from detector.media.speech import WINDOW_S, speech_windows
from detector.models.model import Model, load_model
from detector.models.registry import DEFAULT_MODEL
from detector.record import Record
from detector.signals.people import MIN_FRAMES, face_windows
from detector.signals.readings import Reading, Readings, Subject
from detector.verdict.fusion import fuse

KEPT_S = 10.0
LISTEN_EVERY_S = 2.0


class Snapshot(Record):
    time_s: float
    model: str
    verdict: Verdict
    score: float | None
    signals: dict[SignalName, Signal]
    face: Square | None
    pulse: Pulse
    blinks: Blinks


def live_model() -> Model:
    """The active one, unless it needs a whole file or lacks a signal."""
    model = load_model()
    is_fit = not model.members and not model.inputs.cues and set(model.card.signals) - {"image"} == {"face", "voice"}
    return model if is_fit else load_model(DEFAULT_MODEL)


class Live:
    """Follows the largest face. Times are the sender's, in seconds."""

    def __init__(self, model: Model) -> None:
        self._model, self._tracker, self._threads = model, Tracker(), ThreadPoolExecutor(2)
        self._now_s, self._last_tick, self._listened_s = 0.0, -1, 0.0
        self._person: Sighting | None = None
        self._track: int | None = None
        self._frames: deque[tuple[Any, ...]] = deque()
        self._faces: deque[tuple[float, Future[Floats]]] = deque()
        self._voices: deque[tuple[float, Future[list[float]]]] = deque()
        self._sound = np.zeros(0, np.float32)

    def see(self, time_s: float, pixels: Pixels) -> None:
        if self._frames and time_s <= self._frames[-1][0]:
            return
        self._advance(time_s)
        if (tick := math.floor(time_s * self._model.inputs.face_rate_hz)) > self._last_tick:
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
        voices = [Reading(0, 0, logit) for _, heard in self._voices if heard.done() for logit in heard.result()]
        subjects = [self._face_subject(), Subject(signal="voice", readings=voices, reason="no speech")]
        fused = fuse(
            Readings(kind="video" if self._last_tick >= 0 else "audio", subjects=subjects), self._model.card.calibration
        )
        series = series_of(0, self._frames)
        return Snapshot(
            time_s=self._now_s,
            model=self._model.checkpoint.name,
            **{name: fused[name] for name in ("verdict", "score", "signals")},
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
            return
        if self._person.track != self._track:  # One person's past must not count against another.
            self._track = self._person.track
            self._frames.clear()
            self._faces.clear()
        if (square := self._person.face.square).side >= MIN_FACE_PX and _is_idle(self._faces):
            crop = self._model.inputs.crop_face(pixels, square)
            self._faces.append((time_s, self._threads.submit(self._model.encode_faces, [crop])))

    def _listen(self, sound: Floats, rate: int) -> list[float]:
        windows = speech_windows(signal.resample_poly(sound, SAMPLE_RATE, rate).astype(np.float32))
        return [self._model.listen(window.samples)[0] for window in windows]

    def _face_subject(self) -> Subject:
        done = [(time_s, encoded.result()[0]) for time_s, encoded in self._faces if encoded.done()]
        if len(done) < MIN_FRAMES:
            return Subject(signal="face", reason="no face, or a very small one")
        times_s, encoded = [time_s for time_s, _ in done], np.stack([row for _, row in done])
        windows = face_windows(times_s, [0.0] * len(done), self._model.inputs)
        return Subject(signal="face", readings=[Reading(0, 0, self._model.face_logit(encoded[f])) for *_, f in windows])


def _is_idle(work: "deque[tuple[float, Future[Any]]]") -> bool:
    return not work or work[-1][1].done()
