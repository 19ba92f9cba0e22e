import numpy as np
import pytest
from made_media import astronaut, hopper, moved, with_eyes_shut, with_pulse, write_video
from planted import tracked

from detector.measures.blinks import measure_blinks
from detector.measures.pulse import measure_pulse


@pytest.mark.parametrize(("bpm", "fps"), [(55, 25), (60, 25), (84, 15), (120, 30)])
def test_a_planted_pulse_is_read_back(tmp_path, bpm, fps):
    frames = with_pulse(hopper(), bpm, np.arange(8 * fps) / fps)
    swaying = (moved(frame, right=4 * np.sin(index / fps)) for index, frame in enumerate(frames))
    (pulse,) = measure_pulse(tracked(write_video(tmp_path / "a.mp4", swaying, fps, g=str(fps))))
    assert pulse.bpm == pytest.approx(bpm, abs=3)


def test_a_pulse_survives_a_variable_frame_rate(tmp_path):
    times_s = np.cumsum([0] + [1 / 30] * 120 + [1 / 12] * 48)
    (pulse,) = measure_pulse(
        tracked(write_video(tmp_path / "a.mp4", with_pulse(hopper(), 72, times_s), times_s=times_s))
    )
    assert pulse.bpm == pytest.approx(72, abs=3)


def test_each_person_has_their_own_pulse(tmp_path):
    times_s = np.arange(120) / 15
    frames = map(np.hstack, zip(with_pulse(hopper(), 64, times_s), with_pulse(astronaut(), 100, times_s), strict=True))
    pulses = measure_pulse(tracked(write_video(tmp_path / "a.mp4", frames, 15)))
    assert [pulse.bpm for pulse in pulses] == pytest.approx([64, 100], abs=3)


@pytest.mark.parametrize("noisy", [False, True])
def test_a_frozen_face_has_no_pulse_and_no_blinks_despite_a_key_frame_each_second(tmp_path, noisy):
    frames = with_pulse(astronaut(), 0, range(200)) if noisy else [astronaut()] * 200
    analysis = tracked(write_video(tmp_path / "a.mp4", frames, g="25", crf="28"))
    (pulse,), (blinks,) = measure_pulse(analysis), measure_blinks(analysis)
    assert pulse.bpm is None and pulse.reason
    assert blinks.times_s == [] and blinks.per_minute == 0


@pytest.mark.parametrize("cause", ["lamp", "nodding"])
def test_a_flickering_lamp_or_a_nodding_head_is_no_pulse(tmp_path, cause):
    swings = np.sin(2 * np.pi * 1.2 * np.arange(120) / 15)
    lit_from_above = np.linspace(1, 0.4, 400)[:, None, None]
    frames = (
        astronaut() * (0.9 + 0.02 * swing) if cause == "lamp" else moved(astronaut(), down=6 * swing) * lit_from_above
        for swing in swings
    )
    (pulse,) = measure_pulse(tracked(write_video(tmp_path / "a.mp4", (frame.astype(np.uint8) for frame in frames), 15)))
    assert pulse.bpm is None


def test_planted_blinks_are_found_and_a_long_closure_is_not_one(tmp_path):
    shut, closed = with_eyes_shut(astronaut()), {*range(24, 28), *range(62, 65), *range(90, 125)}
    path = write_video(tmp_path / "a.mp4", (shut if index in closed else astronaut() for index in range(160)))
    (blinks,) = measure_blinks(tracked(path))
    assert blinks.times_s == pytest.approx([1.02, 2.52], abs=0.1)


def test_a_slide_show_is_not_measurable(tmp_path):
    analysis = tracked(write_video(tmp_path / "a.mp4", [hopper()] * 25, 5))
    assert "frames a second" in measure_pulse(analysis)[0].reason
    assert "frames a second" in measure_blinks(analysis)[0].reason
