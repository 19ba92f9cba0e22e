"""One moment of a file: the frame, and a heatmap over the face or picture that was scored there."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from detector.analysis import NEVER_DECIDES, Analysis, Box, SignalName
from detector.arrays import Floats, Pixels
from detector.explain.drawing import draw_box, heat_in_picture, paint_heat
from detector.explain.methods import DEFAULT_METHOD, Method
from detector.explain.regions import face_region, hottest_spot, picture_region
from detector.faces.following import face_at
from detector.faces.mesh import Face
from detector.faces.square import Square
from detector.media.embedding import data_uri, fit_within
from detector.media.layout import cut
from detector.media.still import picture_at
from detector.models.calibration import log_ratios, probability
from detector.models.model import Model
from detector.progress import Progress, silent
from detector.record import Record
from detector.scorers.registry import load_scorer
from detector.scorers.scorer import Scorer

FRAME_PX = 960
UNFADED = 0.9
SAME_FRAME_S = 0.02


class Moment(Record):
    """The pictures are data URIs. With nothing scored at this moment, there is only `frame`."""

    time_s: float
    track: int | None
    method: Method
    frame: str
    score: float | None = None
    region: str | None = None  # Where the map is hottest, in words.
    fades: bool = True  # The map is fainter where the score is lower.
    crop: str | None = None
    heated_crop: str | None = None


@dataclass(frozen=True)
class Target:
    """What a network was shown."""

    model: Model
    signal: SignalName
    view: Square
    crop: Pixels
    score: float
    face: Face | None = None

    def heat(self, method: Method) -> Floats:
        from detector.explain.attribution import attribute

        return attribute(self.model.runners.with_torch(self.signal), self.signal, self.crop, method)

    def region_at(self, spot: tuple[int, int]) -> str:
        """The name of the place at (x, y) in the crop."""
        if self.face is None:
            return picture_region(spot[0] / len(self.crop), spot[1] / len(self.crop))
        return face_region(self.face, self.view.place(np.array(spot, float), len(self.crop)))


def explain_moment(
    analysis: Analysis,
    model: str,
    time_s: float,
    track: int | None,
    method: Method = DEFAULT_METHOD,
    progress: Progress = silent,
) -> Moment:
    """`track` is a person's number, or None for the whole picture."""
    progress("Drawing the heatmap", None)
    loaded, pixels = load_scorer(model), picture_at(analysis, time_s)
    frame, scale = fit_within(pixels, FRAME_PX)
    details: dict[str, Any] = {}
    if target := find_target(analysis, loaded, pixels, time_s, track):
        heat = target.heat(method)
        view = target.view.in_resized(scale)
        # A model that gives no verdicts scores near 0.5 always, and its maps would never show.
        fades = analysis.thresholds not in (None, NEVER_DECIDES)
        strength = target.score if fades else UNFADED
        frame = paint_heat(frame, heat_in_picture(heat, view, frame), strength)
        draw_box(frame, view, "" if track is None else f"Person {track + 1}")
        details = {
            "score": target.score,
            "region": target.region_at(hottest_spot(heat)),
            "crop": data_uri(target.crop),
            "heated_crop": data_uri(paint_heat(target.crop, heat, strength)),
            "fades": fades,
        }
    return Moment(time_s=time_s, track=track, method=method, frame=data_uri(frame), **details)


def find_target(analysis: Analysis, scorer: Scorer, pixels: Pixels, time_s: float, track: int | None) -> Target | None:
    model = scorer.lead("image" if track is None else "face")
    inputs = model.inputs
    if track is None:
        return None if analysis.signals["image"].score is None else _picture_target(analysis, model, pixels, time_s)
    person = analysis.tracks[track]
    score = person.score_at(time_s)
    face = None if score is None else face_at(pixels, person, time_s)
    if score is None or face is None:
        return None
    return Target(model, "face", inputs.face_view(face.square), inputs.crop_face(pixels, face.square), score, face)


def _picture_target(analysis: Analysis, model: Model, pixels: Pixels, time_s: float) -> Target:
    """The most suspicious square among those read nearest to this time."""
    box, score = Box(0, 0, *pixels.shape[1::-1]), analysis.signals["image"].score or 0
    if view := analysis.most_suspicious_view(time_s):
        side = min(round(view.side), box.width, box.height)  # A video's frames can change size.
        left, top = np.clip(np.array([view.x, view.y]) - (side - 1) / 2, 0, np.array(box[2:]) - side).round()
        box, score = Box(int(left), int(top), side, side), view.score
    part = cut(pixels, box)
    if view and abs(view.time_s - time_s) > SAME_FRAME_S:
        score = probability(float(log_ratios(model.look(part).logit, model.card.calibration.line("image", "video"))))
    seen = model.inputs.picture_view(part)
    in_frame = seen._replace(x=seen.x + box.left, y=seen.y + box.top)
    return Target(model, "image", in_frame, model.inputs.crop_picture(part), score)
