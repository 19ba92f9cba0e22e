"""What lies outside the model's knowledge gets no verdict, and long or crowded files get no more false alarms."""

import cv2
import numpy as np
import pytest
from made_media import astronaut, hopper, speech, write_image, write_video

import detector
from detector.faces.quality import BLURRED, DRAWN, flaw_of
from detector.faces.tracking import find_faces
from detector.models.inputs import Inputs
from detector.models.registry import find_checkpoint
from detector.signals.readings import Readings
from detector.verdict.decision import decide
from trainer.evaluation.scores import examined_of, stored_scores


def cartoon():
    picture, ink = np.full((500, 500, 3), (110, 190, 240), np.uint8), (30, 20, 20)
    cv2.rectangle(picture, (0, 380), (500, 500), (90, 190, 80), -1)
    for centre, axes, colour in [
        ((250, 490), (150, 110), (220, 50, 50)),
        ((250, 205), (135, 140), (110, 60, 20)),
        ((250, 250), (115, 140), (255, 205, 160)),
        *(((x, 225), (26, 18), (255, 255, 255)) for x in (203, 297)),
        *(((x, 225), (9, 10), ink) for x in (203, 297)),
        ((250, 278), (13, 18), (245, 175, 135)),
        ((250, 332), (42, 15), (190, 50, 60)),
    ]:
        cv2.ellipse(picture, centre, axes, 0, 0, 360, colour, -1, cv2.LINE_AA)
        cv2.ellipse(picture, centre, axes, 0, 0, 360, ink, 3, cv2.LINE_AA)
    return picture


def chat():
    picture = np.full((640, 480, 3), (230, 221, 212), np.uint8)
    for line in range(6):
        left, top = 20 + 100 * (line % 2), 20 + 100 * line
        cv2.rectangle(picture, (left, top), (left + 340, top + 80), (150, 225, 130) if line % 2 else (255,) * 3, -1)
        for row, words in enumerate(["Did you see the video?", "It is all over the news"]):
            cv2.putText(picture, words, (left + 12, top + 32 + 32 * row), 0, 0.8, (0, 0, 0), 2)
    return picture


def blurred():
    return cv2.GaussianBlur(hopper(), (0, 0), 5)


@pytest.mark.parametrize(
    ("make", "flaw"),
    [(hopper, None), (astronaut, None), (lambda: astronaut() // 4, None), (blurred, BLURRED), (cartoon, DRAWN)],
)
def test_a_face_s_flaw_is_named(make, flaw):
    assert flaw_of(Inputs().crop_face(make(), find_faces(make())[0].square)) == flaw


@pytest.mark.parametrize(("make", "reason"), [(cartoon, "drawing"), (chat, "screenshot of text"), (blurred, "blurred")])
def test_such_a_picture_is_inconclusive_with_the_reason(tmp_path, make, reason):
    analysis = detector.analyze(write_image(tmp_path / "a.png", make()))
    assert analysis.verdict == "inconclusive" and reason in " ".join(analysis.notes)


def test_a_cartoon_film_is_not_assessed(tmp_path):
    analysis = detector.analyze(write_video(tmp_path / "a.mp4", [cartoon()] * 6, 3))
    assert (analysis.verdict, analysis.signals["face"].reason) == ("not_assessed", DRAWN)


def test_a_video_whose_face_was_not_examined_says_so(tmp_path):
    analysis = detector.analyze(write_video(tmp_path / "a.mp4", [blurred()] * 9, 3, sound=speech()[:48_000]))
    assert analysis.notes[0] == f"No face could be examined: {BLURRED}." and analysis.score is not None


@pytest.mark.parametrize(("kind", "joined"), [("video", 100), ("image", 8)], ids=["ten minutes", "a group photo"])
def test_genuine_files_joined_are_accused_no_more_often_than_alone(kind, joined):
    checkpoint, rng = find_checkpoint("default"), np.random.default_rng(0)
    table = stored_scores(checkpoint.folder).query("role == 'validation' and not fake and kind == @kind")
    files = [item.readings for item in examined_of(table[table["face"].notna()])]

    def accused(count):
        drawn = ([s for n in rng.integers(len(files), size=count) for s in files[n].subjects] for _ in range(40))
        wholes = (decide(Readings(kind=kind, subjects=own), checkpoint.card.calibration) for own in drawn)
        return np.mean([whole.verdict == "likely_fake" for whole in wholes])

    alone = np.mean([decide(readings, checkpoint.card.calibration).verdict == "likely_fake" for readings in files])
    assert accused(joined) <= alone <= 0.05
