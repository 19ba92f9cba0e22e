import cv2
import numpy as np
import pytest
from made_media import CORPUS, astronaut, hopper, needs_corpus, speech, write_video
from planted import tracked
from scipy.ndimage import gaussian_filter1d

from detector.faces.tracking import find_faces
from detector.measures.face_series import face_series
from detector.measures.lip_sync import lip_sync_of, measure_lip_sync
from detector.measures.spectrogram import band_levels
from detector.media.sound import SAMPLE_RATE, read_sound

SECONDS = 6


def delayed(sound, milliseconds):
    return np.roll(sound, milliseconds * SAMPLE_RATE // 1000)


def talking(pixels, sound):
    """The jaw drops with the loudness, a frame ahead of it as a real one does."""
    loudness = gaussian_filter1d(band_levels(sound)[:, 2:7].mean(1), 2)[4::4]
    nose_row, lip_row = find_faces(pixels)[0].landmarks[[2, 17], 1]
    columns, rows = np.meshgrid(*[np.arange(400, dtype=np.float32)] * 2)
    for drop in np.interp(loudness, np.percentile(loudness, [5, 95]), (0, 12)):
        yield cv2.remap(
            pixels, columns, rows - np.interp(rows, (nose_row, lip_row), (0, drop)).astype("f"), cv2.INTER_LINEAR
        )


@pytest.mark.parametrize("delay_ms", [-200, 200])
def test_a_planted_offset_is_read_back_and_the_speaker_is_named(tmp_path, delay_ms):
    sound = speech()[: SECONDS * SAMPLE_RATE]
    frames = (np.hstack([hopper(), frame]) for frame in talking(astronaut(), sound))
    listener, speaker = measure_lip_sync(
        tracked(write_video(tmp_path / "a.mp4", frames, sound=delayed(sound, delay_ms)))
    )
    assert speaker.offset_ms == pytest.approx(delay_ms, abs=40) and speaker.speaking_s
    assert listener.offset_ms is None and listener.speaking_s == []


def test_a_voice_over_is_not_measurable(tmp_path):
    sound = speech()[: SECONDS * SAMPLE_RATE]
    (person,) = measure_lip_sync(
        tracked(write_video(tmp_path / "a.mp4", talking(astronaut(), sound), sound=sound[::-1].copy()))
    )
    assert person.offset_ms is None and "voice-over" in person.reason


@needs_corpus
def test_a_shift_of_200_ms_is_read_within_80_on_genuine_clips():
    errors_ms = []
    for path in [*sorted(CORPUS.glob("video/interviews/real/*"))[:5], *sorted(CORPUS.glob("video/lrs3/real/*"))[:5]]:
        series, sound = face_series(tracked(path))[0], read_sound(path)
        for delay_ms in (-200, 200):
            if (offset_ms := lip_sync_of(series, band_levels(delayed(sound, delay_ms))).offset_ms) is not None:
                errors_ms.append(abs(offset_ms - delay_ms))
    assert len(errors_ms) >= 12 and np.mean(np.array(errors_ms) <= 80) >= 0.9
