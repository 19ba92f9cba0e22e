import base64
import io

import numpy as np
import pytest
from made_media import EXAMPLES, hopper
from PIL import Image

import detector
from detector.explain.attention import explain_voice
from detector.explain.drawing import paint_heat
from detector.explain.methods import METHOD_NAMES
from detector.explain.moment import explain_moment


def pixels_of(uri):
    return np.asarray(Image.open(io.BytesIO(base64.b64decode(uri.partition(",")[2]))), float)


def glow(moment):
    return np.abs(pixels_of(moment.heated_crop) - pixels_of(moment.crop)).mean()


@pytest.mark.parametrize("method", METHOD_NAMES)
def test_every_method_paints_the_forged_moment(example_video, method):
    time_s, track = example_video.most_suspicious_moment()
    assert 3 <= time_s < 6
    assert glow(explain_moment(example_video, "default", time_s, track, method)) > 1.5


def test_an_untouched_moment_glows_less_than_a_forged_one(example_video):
    untouched, forged = (explain_moment(example_video, "default", time_s, 0) for time_s in (0.5, 4.5))
    assert glow(untouched) < glow(forged) / 1.5


def test_a_low_score_leaves_the_face_as_it_was():
    painted = paint_heat(hopper(), np.ones(hopper().shape[:2], np.float32), score=0.1)
    assert np.abs(painted.astype(int) - hopper()).max() <= 2


def test_a_whole_picture_has_a_heatmap():
    analysis = detector.analyze(EXAMPLES / "photo.jpg")
    moment = explain_moment(analysis, "default", 0, None)
    assert moment.score == analysis.signals["image"].score and pixels_of(moment.crop).shape == (160, 160, 3)


def test_attention_covers_the_scored_speech_and_averages_an_even_share(example_video):
    trace, windows = explain_voice(example_video, "default").trace, example_video.voice_windows
    assert (trace.x[0], trace.x[-1]) == pytest.approx((windows[0].start_s, windows[-1].end_s), abs=0.03)
    assert np.nanmean(np.array(trace.y, float)) == pytest.approx(1, abs=0.01)
