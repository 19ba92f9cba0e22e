import re

import numpy as np
from made_media import texture, write_video

import detector
from dashboard.rendering.figures import MAX_POINTS, line
from dashboard.rendering.templating import verdict_card
from dashboard.rendering.timeline import timeline_figure
from detector.measures.trace import trace_of
from detector.provenance import Provenance


def test_a_file_s_name_stays_text(example_video):
    assert "&lt;img src=x" in verdict_card(example_video, None, "<img src=x onerror=alert(1)>.mp4")


def test_a_file_with_nothing_to_judge_shows_reasons_and_no_number(tmp_path):
    html = verdict_card(detector.analyze(write_video(tmp_path / "a.mp4", [texture() // 255] * 4, 3)), None, "clip")
    assert "no sound track" in html and "no face" in html and not re.search(r"\b0\.\d\d\b", html)


def test_the_timeline_has_each_person_and_the_voice(example_video):
    assert {"Person 1", "Voice"} <= {trace.name for trace in timeline_figure(example_video).data}


def test_a_long_trace_is_thinned_without_losing_a_blink():
    openness = np.ones(100_000)
    openness[54_321] = 0
    drawn = line(trace_of([(np.arange(100_000) / 30, openness)]), "blue")
    assert len(drawn.y) <= MAX_POINTS and min(drawn.y) == 0


def test_a_declaration_of_ai_stands_above_the_verdict(example_video):
    provenance = Provenance(status="valid", declares_ai=True, signer="<b>Acme", declarations=[{"source": "C2PA"}])
    html = verdict_card(example_video.model_copy(update={"provenance": provenance}), None, "clip")
    assert html.index("The signature of &lt;b&gt;Acme is intact, but it is on no") < html.index("data-verdict")
    assert "Generative AI" not in verdict_card(example_video, None, "clip")
