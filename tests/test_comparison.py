import cv2
import numpy as np
import pytest
from made_media import EXAMPLES, hopper, moved, speech, texture, write_image, write_sound, write_video
from planted import tracked

from detector.measures.comparison import compare
from detector.media.sound import SAMPLE_RATE


def with_patch(pixels):
    patched = pixels.copy()
    patched[40:100, 280:340] = texture(60, 60)
    return patched


def test_a_trimmed_resized_and_edited_video_is_aligned_and_its_edits_are_found(tmp_path):
    path = np.random.default_rng(0).normal(0, 1, (150, 2)).cumsum(0)
    frames, sound = [moved(hopper(), *shift) for shift in path], speech()[: 6 * SAMPLE_RATE]
    edited = [with_patch(frame) if 80 <= index < 105 else frame for index, frame in enumerate(frames)][30:]
    dubbed = sound[round(1.2 * SAMPLE_RATE) :].copy()
    dubbed[56_000:72_000] = speech()[-30_000:-14_000]
    smaller = (cv2.resize(frame, (300, 300), interpolation=cv2.INTER_AREA) for frame in edited)
    suspect = write_video(tmp_path / "suspect.mp4", smaller, sound=0.5 * dubbed, crf="26")
    comparison = compare(tracked(suspect), write_video(tmp_path / "original.mkv", frames, sound=sound))
    assert comparison.offset_s == pytest.approx(1.2, abs=0.04)
    assert (comparison.unmatched_s, comparison.missing_s) == pytest.approx((0, 1.2), abs=0.15)
    assert np.array(comparison.picture_spans_s) == pytest.approx(np.array([(2, 3)]), abs=0.26)
    assert np.array(comparison.sound_spans_s) == pytest.approx(np.array([(3.5, 4.5)]), abs=0.3)
    assert comparison.largest_at == pytest.approx((310 / 400, 70 / 400), abs=0.08)


@pytest.mark.parametrize("edited", [False, True])
def test_a_cropped_copy_of_a_photo_differs_only_where_it_was_edited(tmp_path, edited):
    suspect = write_image(tmp_path / "a.jpg", (with_patch(hopper()) if edited else hopper())[:300, 100:], quality=70)
    comparison = compare(tracked(suspect), EXAMPLES / "photo.jpg")
    assert bool(comparison.picture_spans_s) == edited
    assert (comparison.unmatched_area, comparison.missing_area) == pytest.approx((0, 1 - 300**2 / 512 / 600), abs=0.02)
    assert not edited or comparison.largest_at == pytest.approx((210 / 300, 70 / 300), abs=0.1)


def test_unrelated_files_are_not_compared(tmp_path):
    backwards = tracked(write_sound(tmp_path / "a.wav", speech()[::-1].copy()))
    assert "can't be aligned" in compare(backwards, EXAMPLES / "synthetic-speech.mp3").reason
    assert (
        "nothing in common"
        in compare(tracked(write_image(tmp_path / "a.png", texture())), EXAMPLES / "photo.jpg").reason
    )
    assert "in common" in compare(backwards, EXAMPLES / "photo.jpg").reason
