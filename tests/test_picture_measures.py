import io

import cv2
import numpy as np
import pytest
from made_media import hopper, moved, texture, write_image, write_video
from PIL import Image
from planted import tracked

from detector.measures.error_levels import QUALITY, measure_error_levels
from detector.measures.motion import measure_motion
from detector.measures.noise import measure_noise
from detector.measures.spectrum import measure_spectrum


def still(folder, pixels):
    return tracked(write_image(folder / "a.png", np.clip(pixels, 0, 255).round().astype(np.uint8)))


def motion_of(folder, frames):
    return measure_motion(tracked(write_video(folder / "a.mp4", frames)))


def test_a_pasted_patch_has_the_highest_error_level(tmp_path):
    saved = io.BytesIO()
    Image.fromarray(texture()).save(saved, "JPEG", quality=QUALITY)
    picture = np.array(Image.open(saved))
    picture[200:270, 60:140] = texture(seed=1)[3:73, 5:85]
    levels = measure_error_levels(still(tmp_path, picture))
    assert levels.highest_at == pytest.approx((100, 235), abs=42) and levels.highest > 2 * levels.median


@pytest.mark.parametrize("period", [None, 2, 4])
def test_an_upsampling_pattern_is_read_back(tmp_path, period):
    picture = cv2.resize(hopper()[3:, 5:], (300, 300), interpolation=cv2.INTER_AREA).astype(float)
    if period:  # The uneven overlap of a transposed convolution.
        picture[::period, ::period] *= 1.1
    assert max(measure_spectrum(still(tmp_path, picture)).repeating_px, default=None) == period


def test_known_noise_is_read_back_and_a_smoothed_part_stands_out(tmp_path):
    noise = np.random.default_rng(0).normal(0, 5, (360, 480, 1))
    noise[:120, :120] /= 5
    measured = measure_noise(still(tmp_path, np.linspace(60, 190, 480)[:, None] * np.ones(3) + noise))
    assert (measured.level, measured.quietest) == pytest.approx((5, 1), abs=0.4)


def test_a_steady_pan_has_its_speed_and_no_shake(tmp_path):
    motion = motion_of(tmp_path, (texture(240, 600)[:, 2 * step : 2 * step + 384] for step in range(40)))
    assert motion.flow_per_s == pytest.approx(100 * 2 * 25 / 384, rel=0.05)
    assert motion.shake < 0.03 and motion.readout_share is None


def test_known_shake_is_read_back(tmp_path):
    shifts = np.random.default_rng(0).normal(0, 2, (75, 2))
    motion = motion_of(tmp_path, (moved(texture(240, 384), *shift) for shift in shifts))
    assert motion.shake == pytest.approx(100 * 2 * 2**0.5 / 384, rel=0.2)


@pytest.mark.parametrize("readout_share", [0.0, 0.7])
def test_a_known_rolling_shutter_is_read_back(tmp_path, readout_share):
    columns, rows = np.meshgrid(np.arange(384, dtype=np.float32), np.arange(240, dtype=np.float32))
    exposed = (index + readout_share * (rows / 240 - 0.5) for index in range(60))  # In frames, for each row.
    frames = (
        cv2.remap(texture(240, 480), columns + 40 + 12 * np.sin(0.5 * when), rows, cv2.INTER_CUBIC) for when in exposed
    )
    assert motion_of(tmp_path, frames).readout_share == pytest.approx(readout_share, abs=0.1)


def test_a_blank_video_is_not_measurable(tmp_path):
    assert "too little detail" in motion_of(tmp_path, [np.zeros((120, 160, 3), np.uint8)] * 12).reason


def test_a_nodding_head_before_a_plain_wall_is_not_camera_shake(tmp_path):
    scene = np.pad(hopper()[40:330, 100:310], ((30, 0), (120, 120), (0, 0)), constant_values=128)
    motion = motion_of(tmp_path, (moved(scene, down=4 * np.sin(step)) for step in range(30)))
    assert motion.flow_per_s > 5 and motion.shake is None and "background" in motion.shake_reason
