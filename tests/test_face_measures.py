"""Each test plants a known value in a made video, and reads it back."""

import cv2
import numpy as np
import pytest
from made_media import astronaut, face_mask, hopper, moved, texture, with_pulse, write_video
from planted import tracked
from scipy.spatial.transform import Rotation

from detector.faces.mesh import OUTLINE
from detector.faces.tracking import find_faces
from detector.measures.breathing import measure_breathing
from detector.measures.head_pose import measure_head_pose, pose_angles
from detector.measures.identity import measure_identity_drift
from detector.measures.jitter import measure_jitter
from detector.measures.pulse_agreement import measure_pulse_agreement
from detector.measures.skin_colour import measure_skin_colour


def measured(measure, folder, frames, fps=25, **encoding):
    (person,) = measure(tracked(write_video(folder / "a.mp4", frames, fps, **encoding)))
    return person


def test_a_known_lean_is_read_back(tmp_path):
    pose = measured(measure_head_pose, tmp_path, (moved(hopper(), clockwise_degrees=step) for step in range(21)))
    assert pose.roll.y[-1] - pose.roll.y[0] == pytest.approx(20, abs=2)
    assert np.ptp(pose.yaw.y) < 5


def test_a_known_turn_and_nod_are_read_back():
    points = find_faces(hopper())[0].landmarks[list(OUTLINE)]
    turned, raised = Rotation.from_euler("y", -30, degrees=True), Rotation.from_euler("x", -15, degrees=True)
    level, after_turn, after_nod = pose_angles(np.stack([points, turned.apply(points), raised.apply(points)]))
    assert np.abs(level).max() < 15
    assert turned.apply(points - points.mean(0))[30, 0] > 10  # The nose's tip went to the viewer's right.
    assert (after_turn[0] - level[0], after_nod[1] - level[1]) == pytest.approx((30, 15), abs=2)


@pytest.mark.parametrize("tremble_px", [0, 2])
def test_known_jitter_is_read_back_despite_smooth_movement(tmp_path, tremble_px):
    shifts = np.random.default_rng(0).normal(0, tremble_px, (60, 2)) + np.arange(60)[:, None] / 3
    jitter = measured(measure_jitter, tmp_path, (moved(hopper(), *shift) for shift in shifts))
    assert jitter.percent_of_face == pytest.approx(100 * tremble_px / find_faces(hopper())[0].square.side, abs=0.2)


def test_a_known_step_in_skin_colour_is_read_back(tmp_path):
    lab = cv2.cvtColor(astronaut().astype(np.float32) / 255, cv2.COLOR_RGB2LAB) + np.float32([0, 6, 0])
    redder = (255 * cv2.cvtColor(lab, cv2.COLOR_LAB2RGB)).round().astype(np.uint8)
    skin = measured(measure_skin_colour, tmp_path, [astronaut()] * 20 + [redder] * 10)
    assert (skin.largest_jump, skin.redness.y[-1]) == pytest.approx((6, 6), abs=1)
    assert skin.largest_jump_s == pytest.approx(0.8)


@pytest.mark.parametrize(("forehead_bpm", "agrees"), [(70, True), (110, False)])
def test_a_forehead_with_another_pulse_is_told_apart(tmp_path, forehead_bpm, agrees):
    times_s, brow_row = np.arange(150) / 15, int(find_faces(astronaut())[0].landmarks[168, 1])
    halves = zip(*(with_pulse(astronaut(), bpm, times_s) for bpm in (forehead_bpm, 70)), strict=True)
    frames = (np.vstack([upper[:brow_row], lower[brow_row:]]) for upper, lower in halves)
    agreement = measured(measure_pulse_agreement, tmp_path, frames, 15, crf="0")
    assert list(agreement.bpm.values()) == pytest.approx([forehead_bpm, 70, 70], abs=3)
    assert (agreement.correlation > 0.6) == agrees


def test_a_swap_in_mid_track_shows_as_identity_drift(tmp_path):
    own, other = (find_faces(pixels)[0].landmarks[:, :2].copy() for pixels in (astronaut(), hopper()))
    pasted = cv2.warpAffine(hopper(), cv2.estimateAffinePartial2D(other, own, method=cv2.LMEDS)[0], (400, 400))
    swapped = cv2.blendLinear(pasted, astronaut(), face_mask(astronaut()), 1 - face_mask(astronaut()))
    drift = measured(measure_identity_drift, tmp_path, [astronaut()] * 35 + [swapped] * 15 + [astronaut()] * 10, 15)
    assert 35 / 15 <= drift.largest_s < 50 / 15 and drift.largest > 0.3
    assert max(drift.trace.y[:30]) < 0.05


def breathing_frames(per_minute, camera_px=0):
    scene = texture(420, 420)
    scene[:200, 110:310] = cv2.resize(astronaut(), (200, 200), interpolation=cv2.INTER_AREA)
    for time_s in np.arange(0, 15, 1 / 6):
        chest = moved(scene, down=1.5 * np.sin(2 * np.pi * per_minute / 60 * time_s))
        yield moved(np.vstack([scene[:175], chest[175:]]), down=camera_px * np.sin(2 * np.pi * 0.45 * time_s))


def test_planted_breathing_is_read_back_under_a_bobbing_camera(tmp_path):
    assert measured(measure_breathing, tmp_path, breathing_frames(16, 3), 6).per_minute == pytest.approx(16, abs=1.5)


def test_a_still_chest_and_one_out_of_frame_are_not_measurable(tmp_path):
    assert "does not visibly move" in measured(measure_breathing, tmp_path, breathing_frames(0), 6).reason
    assert "never in view" in measured(measure_breathing, tmp_path, [hopper()[:260]] * 72, 6).reason
