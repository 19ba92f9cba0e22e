"""Would a slightly different copy get the same answer? Score the file again re-encoded, resized and shifted."""

import functools
import itertools
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import soundfile
from PIL import Image

from detector.analysis import Analysis, Verdict
from detector.arrays import Pixels
from detector.faces.square import Square
from detector.media.embedding import fit_within
from detector.media.image import read_image
from detector.media.probe import probe
from detector.media.sound import SAMPLE_RATE, read_sound, sound_between
from detector.media.video import frames_from
from detector.media.writing import write_mp4
from detector.models.inputs import Inputs
from detector.progress import Progress, silent
from detector.record import Record
from detector.scorers.registry import load_scorer
from detector.scorers.scorer import Scorer
from detector.verdict.decision import decide

MAX_EXCERPT_S = 30.0
SHIFT = 0.04  # Of the crop's side.
CRISP, ROUGH = 17, 28  # H.264 constant rate factors.


class Rescore(Record):
    change: str
    score: float | None
    verdict: Verdict


class Stability(Record):
    rescores: list[Rescore]  # The first is the one to compare the others with.
    excerpt_s: tuple[float, float] | None = None  # Set when only part of a long file was used.


class _ShiftedInputs(Inputs):
    shift: float

    def face_view(self, square: Square) -> Square:
        view = super().face_view(square)
        return view._replace(x=view.x + self.shift * view.side, y=view.y + self.shift * view.side)

    def crop_picture(self, pixels: Pixels) -> Pixels:
        cut = round(2 * abs(self.shift) * min(pixels.shape[:2]))
        return super().crop_picture(pixels[cut:, cut:] if self.shift > 0 else pixels[:-cut, :-cut])


def check_stability(analysis: Analysis, model: str, progress: Progress = silent) -> Stability:
    loaded, excerpt_s = load_scorer(model), _excerpt(analysis)
    rescores = [] if excerpt_s else [Rescore(change="As it is", score=analysis.score, verdict=analysis.verdict)]

    def rescore(change: str, path: Path, scorer: Scorer) -> None:
        def report(_: str, fraction: float | None) -> None:
            progress(f"Scoring again: {change.lower()}", fraction)

        judged = decide(scorer.read_file(probe(path), report), scorer.card.calibration, analysis.provenance)
        rescores.append(Rescore(change=change, score=judged.score, verdict=judged.verdict))

    with tempfile.TemporaryDirectory() as folder:
        base = Path(analysis.path)
        for number, (change, write) in enumerate(_copies(analysis, excerpt_s, progress)):
            write(path := Path(folder) / str(number))
            rescore(change, path, loaded)
            base = path if excerpt_s and number == 0 else base
        shifts = {"Crops shifted down and right": SHIFT, "Crops shifted up and left": -SHIFT}
        for change, shift in shifts.items() if analysis.kind != "audio" else ():
            rescore(change, base, loaded.fed(functools.partial(_shifted, shift)))
    return Stability(rescores=rescores, excerpt_s=excerpt_s)


def _shifted(shift: float, inputs: Inputs) -> Inputs:
    return _ShiftedInputs(shift=shift, **inputs.model_dump())


def _excerpt(analysis: Analysis) -> tuple[float, float] | None:
    if (duration_s := analysis.duration_s or 0) <= MAX_EXCERPT_S:
        return None
    middle_s, speech = analysis.most_suspicious_moment()[0], analysis.most_suspicious_speech()
    if speech and (analysis.signals["voice"].score or 0) > (analysis.signals["face"].score or 0):
        middle_s = speech.middle_s
    start_s = float(int(np.clip(middle_s - MAX_EXCERPT_S / 2, 0, duration_s - MAX_EXCERPT_S)))
    return start_s, start_s + MAX_EXCERPT_S


def _copies(
    analysis: Analysis, excerpt_s: tuple[float, float] | None, progress: Progress
) -> Iterator[tuple[str, Callable[[Path], None]]]:
    """Each change, with a function that writes such a copy."""
    source, (start_s, end_s) = Path(analysis.path), excerpt_s or (0.0, MAX_EXCERPT_S)
    if analysis.kind == "image":
        pixels = read_image(source)
        smaller, _ = fit_within(pixels, round(0.7 * max(pixels.shape)))
        yield "Saved as JPEG at quality 70", lambda path: Image.fromarray(pixels).save(path, "JPEG", quality=70)
        yield "Resized to 70%", lambda path: Image.fromarray(smaller).save(path, "BMP")
        return
    has_speech = bool(analysis.voice_windows)
    sound = sound_between(read_sound(source), start_s, end_s) if has_speech else None

    def encoded(crf: int, scale: float) -> Callable[[Path], None]:
        frames = frames_from(source, start_s) if analysis.kind == "video" else iter(())
        inside = (f for f in itertools.takewhile(lambda f: f.time_s < end_s, frames) if f.time_s >= start_s)
        pictures = ((f.time_s - start_s, f.pixels(round(scale * f.longer_side))) for f in inside)
        chunks = None if sound is None else [sound]
        return lambda path: write_mp4(
            path, pictures, chunks, SAMPLE_RATE, lambda _: progress("Making a copy", None), crf
        )

    if excerpt_s:
        yield "The excerpt alone", encoded(CRISP, 1)
    yield "Re-encoded", encoded(ROUGH, 1)
    if analysis.kind == "video":
        yield "Resized to 70%", encoded(CRISP, 0.7)
    elif sound is not None:
        yield "Saved as MP3", lambda path: soundfile.write(path, sound.clip(-1, 1), SAMPLE_RATE, format="MP3")
        for skipped_s in (0.3, 0.7):
            later = sound[round(skipped_s * SAMPLE_RATE) :]
            yield (
                f"Starting {skipped_s} s later",
                functools.partial(soundfile.write, data=later, samplerate=SAMPLE_RATE, subtype="FLOAT", format="WAV"),
            )
