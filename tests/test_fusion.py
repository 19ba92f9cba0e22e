import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import beta

from detector.analysis import NEVER_DECIDES, SIGNALS, Place, Thresholds
from detector.models.card import Calibration, Line
from detector.models.inputs import Inputs
from detector.signals.people import face_windows
from detector.signals.readings import Reading, Readings, Subject
from detector.verdict.fusion import fuse
from trainer.evaluation.calibration import CAUTIONING, calibrate, choose_thresholds
from trainer.evaluation.examining import Examined, Facts

CALIBRATION = Calibration(
    lines=dict.fromkeys(["face_video", "voice"], Line()), thresholds={"video": Thresholds(lower=0.3, upper=0.8)}
)
PLACES = [Place(time_s=0, x=0, y=0, side=100, angle=0)]


def person(logits):
    return Subject(signal="face", readings=[Reading(s, s + 1, logit) for s, logit in enumerate(logits)], places=PLACES)


def fused(*subjects, calibration=CALIBRATION):
    return fuse(Readings(kind="video", duration_s=1e4, subjects=list(subjects)), calibration)


@pytest.mark.parametrize(("logit", "verdict"), [(3, "likely_fake"), (0, "inconclusive"), (-3, "little_evidence")])
def test_the_thresholds_decide_the_verdict(logit, verdict):
    assert fused(person([logit] * 3))["verdict"] == verdict


def test_nothing_to_judge_gives_no_score():
    result = fused(Subject(signal="face", reason="no face found"))
    assert (result["verdict"], result["score"], result["signals"]["face"].reason) == (
        "not_assessed",
        None,
        "no face found",
    )


def test_a_signal_that_does_not_apply_drops_out():
    assert fused(person([2]), Subject(signal="voice", reason="no sound track"))["score"] == fused(person([2]))["score"]


def test_an_uncalibrated_model_is_always_inconclusive():
    assert fused(person([9]), calibration=Calibration())["verdict"] == "inconclusive"


def test_one_fake_face_among_genuine_ones_is_named():
    result = fused(person([-3] * 4), person([-3, 5, 5, -3]))
    assert result["verdict"] == "likely_fake"
    assert [(s.track, s.start_s, s.end_s) for s in result["segments"]] == [(1, 1, 3)]


def test_more_minutes_and_more_people_do_not_raise_false_alarms():
    rng = np.random.default_rng(0)

    def alarms(people, seconds):  # A calibrated genuine log ratio is normal, with a mean of minus half its variance.
        files = ([person(rng.normal(-2, 2, seconds)) for _ in range(people)] for _ in range(150))
        return sum(fused(*subjects)["verdict"] == "likely_fake" for subjects in files)

    assert max(alarms(1, 300), alarms(12, 3)) <= alarms(1, 3)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.floats(-50, 50), min_size=1, max_size=40))
def test_segments_cover_exactly_the_suspicious_windows(logits):
    result = fused(person(logits))
    segments, windows = result["segments"], result["tracks"][0].windows
    assert all(first.end_s < second.start_s for first, second in itertools.pairwise(segments))
    for window in windows:
        assert any(s.start_s <= window.start_s < s.end_s for s in segments) == (window.score > 0.8)
    assert 0 < min(w.score for w in windows) <= result["score"] <= max(w.score for w in windows) < 1


@settings(derandomize=True, deadline=None)
@given(st.sets(st.integers(0, 60), min_size=1))
def test_face_windows_do_not_overlap_and_leave_no_frame_out(ticks):
    times_s = [tick / 3 + 0.02 for tick in sorted(ticks)]
    windows = list(face_windows(times_s, [0.04] * len(ticks), Inputs()))
    assert all(first[1] <= second[0] + 1e-9 for first, second in itertools.pairwise(windows))
    for index, time_s in enumerate(times_s):
        assert any(start <= time_s < end and frames.start <= index < frames.stop for start, end, frames in windows)


def test_thresholds_keep_their_promise_on_new_files():
    rng = np.random.default_rng(1)
    chosen = [choose_thresholds(rng.beta(2, 3.3, 400).tolist(), rng.beta(2.9, 2, 400).tolist()) for _ in range(200)]
    false_alarms = beta.sf([limits.upper for limits in chosen], 2, 3.3)
    misses = beta.cdf([limits.lower for limits in chosen], 2.9, 2)
    assert (false_alarms <= 0.05).mean() > 0.85 and false_alarms.mean() > 0.025
    assert (misses <= 0.1).mean() > 0.85 and misses.mean() > 0.07


def test_too_few_files_give_no_thresholds():
    assert choose_thresholds([0.1] * 20, [0.9] * 20) is None


def examined(fake, logits, role="validation"):
    known = dict.fromkeys(Facts.model_fields, "") | {f"{signal}_fake": fake for signal in SIGNALS}
    facts = Facts.model_validate(known | {"collection": "audio", "fake": fake, "role": role})
    subjects = [[Subject(signal="voice", readings=[Reading(0, 1, logit)])] for logit in logits]
    return [Examined(facts, Readings(kind="audio", subjects=own)) for own in subjects]


def test_forwarded_files_raise_the_upper_threshold_and_test_files_change_nothing():
    rng = np.random.default_rng(0)
    clean = examined(False, rng.normal(-1, 1, 200)) + examined(True, rng.normal(1, 1, 200))
    passed_on = examined(False, rng.normal(0, 1, 200), CAUTIONING)
    before, after = calibrate(clean), calibrate(clean + passed_on)
    alarms = [sum(fuse(item.readings, c)["verdict"] == "likely_fake" for item in passed_on) for c in (before, after)]
    assert alarms[0] > 20 and alarms[1] <= 10 and after.lone_uppers == {"voice": after.thresholds["audio"].upper}
    assert (after.lines, after.thresholds["audio"].lower) == (before.lines, before.thresholds["audio"].lower)
    assert calibrate(clean + examined(False, [5] * 50, "test")) == before


def test_a_video_with_one_signal_is_held_to_that_signal_s_threshold():
    voice = Subject(signal="voice", readings=[Reading(0, 1, 2)])
    calibration = CALIBRATION.model_copy(update={"lone_uppers": {"voice": 0.9}})
    alone, both = fused(voice, calibration=calibration), fused(voice, person([2]), calibration=calibration)
    assert alone["score"] == both["score"] and alone["thresholds"].upper == 0.9
    assert (alone["verdict"], both["verdict"]) == ("inconclusive", "likely_fake")


def test_reviews_of_high_scoring_fakes_never_raise_the_share_of_misses():
    rng = np.random.default_rng(0)
    genuine, fakes = examined(False, rng.normal(-0.7, 1, 200)), examined(True, rng.normal(0.7, 1, 200))
    calibration = calibrate(genuine + fakes, examined(True, rng.normal(2, 0.5, 250)) + examined(False, [0.5] * 10))
    assert [fuse(item.readings, calibration)["verdict"] for item in fakes].count("little_evidence") <= 20


def test_a_signal_that_was_never_calibrated_cannot_accuse():
    readings = Readings(kind="video", duration_s=1, subjects=[Subject(signal="voice", readings=[Reading(0, 1, 9)])])
    calibration = Calibration(lines={"face_video": Line()}, thresholds={"video": Thresholds(lower=0.2, upper=0.8)})
    assert fuse(readings, calibration)["verdict"] == "inconclusive"


def test_a_model_near_chance_never_decides():
    rng = np.random.default_rng(0)
    assert choose_thresholds(rng.beta(3, 3, 400).tolist(), rng.beta(3.4, 3, 400).tolist()) == NEVER_DECIDES
