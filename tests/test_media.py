import av
import numpy as np
import pytest
from made_media import CORPUS, hopper, moved, needs_corpus, speech, texture, write_image, write_sound, write_video
from PIL import Image

from detector.errors import MediaError
from detector.media import limits
from detector.media.container import Coverage
from detector.media.image import read_image
from detector.media.preview import write_preview
from detector.media.probe import probe
from detector.media.sound import SAMPLE_RATE, read_sound
from detector.media.speech import WINDOW_S, speech_windows
from detector.media.video import frame_at, read_frames, thin


def difference(first, second):
    return np.abs(first.astype(float) - second).mean()


def numbered(count):
    return [np.full((64, 64, 3), 4 * index, np.uint8) for index in range(count)]


@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_a_rotation_flag_gives_the_upright_picture(tmp_path, degrees):
    upright = hopper()[:, :300]
    path = write_video(tmp_path / "phone.mp4", [np.rot90(upright, -degrees // 90)] * 3, rotation=degrees)
    assert difference(next(read_frames(path)).pixels(), upright) < 6


def test_non_square_pixels_are_stretched_as_a_player_would(tmp_path):
    path = write_video(tmp_path / "wide.mp4", [hopper()[:, ::2]] * 3, aspect=2)
    assert next(read_frames(path)).pixels().shape == hopper().shape


@pytest.mark.parametrize("name", ["clip.mp4", "clip.mkv", "clip.ts"])
def test_variable_frame_rate_keeps_true_times_and_seeks_to_the_right_frame(tmp_path, name):
    times_s = np.cumsum([0] + [0.02] * 25 + [0.1] * 24)
    path = write_video(tmp_path / name, numbered(50), times_s=times_s, g="10")
    assert [frame.time_s for frame in read_frames(path)] == pytest.approx(times_s, abs=0.002)
    for index in (0, 13, 38, 49):
        assert frame_at(path, times_s[index] + 0.005).pixels().mean() == pytest.approx(4 * index, abs=2)


@pytest.mark.parametrize("fps", [5, 24, 60])
def test_sampling_does_not_depend_on_the_frame_rate(tmp_path, fps):
    path = write_video(tmp_path / "clip.mp4", numbered(1) * 2 * fps, fps)
    assert [int(frame.time_s * 3 + 0.01) for frame in thin(read_frames(path), 3)] == list(range(6))


def test_sound_that_starts_late_stays_on_the_picture_s_clock(tmp_path):
    tone = 0.5 * np.sin(np.arange(SAMPLE_RATE) / 4)
    sound = read_sound(write_video(tmp_path / "late.mkv", numbered(50), sound=tone, sound_start_s=0.5))
    assert np.flatnonzero(np.abs(sound) > 0.2)[0] / SAMPLE_RATE == pytest.approx(0.5, abs=0.02)


@pytest.mark.parametrize(
    ("name", "codec", "rate", "layout"),
    [("a.flac", "flac", 96_000, "stereo"), ("a.m4a", "aac", 44_100, "5.1"), ("a.opus", "libopus", 48_000, "mono")],
)
def test_any_sound_format_gives_the_same_speech(tmp_path, name, codec, rate, layout):
    windows = speech_windows(read_sound(write_sound(tmp_path / name, speech(), codec, rate, layout)))
    expected = speech_windows(speech())
    assert [w.start_s for w in windows] == pytest.approx([w.start_s for w in expected], abs=0.1)


def test_speech_windows_skip_silence_whatever_the_level():
    padded = np.pad(speech(), 3 * SAMPLE_RATE)
    loud, quiet = speech_windows(padded), speech_windows(padded / 300)
    assert loud[0].start_s == pytest.approx(3, abs=0.2)
    assert all(window.end_s - window.start_s <= WINDOW_S + 0.04 for window in loud)
    assert [(w.start_s, w.end_s) for w in loud] == [(w.start_s, w.end_s) for w in quiet]


def test_exif_orientation_is_applied(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    path = write_image(tmp_path / "phone.jpg", np.rot90(hopper()[:, :300]), exif=exif, quality=95)
    assert difference(read_image(path), hopper()[:, :300]) < 4


@pytest.mark.parametrize(("mode", "suffix"), [("RGBA", "png"), ("CMYK", "tiff"), ("P", "gif"), ("RGB", "avif")])
def test_any_colour_mode_gives_the_same_picture(tmp_path, mode, suffix):
    path = tmp_path / f"picture.{suffix}"
    Image.fromarray(hopper()).convert(mode, palette=Image.Palette.ADAPTIVE).save(path)
    assert probe(path).kind == "image"
    assert difference(read_image(path), hopper()) < 5


def test_sixteen_bit_grey_is_scaled_and_not_clipped(tmp_path):
    grey = hopper()[..., 1]
    assert (read_image(write_image(tmp_path / "deep.png", grey.astype(np.uint16) * 257))[..., 0] == grey).all()


def test_the_content_decides_the_kind_and_not_the_name(tmp_path):
    video = write_video(tmp_path / "a.mp4", numbered(5)).rename(tmp_path / "видео %d.jpg")
    picture = write_image(tmp_path / "a.png", hopper()).rename(tmp_path / "no extension")
    animation = write_video(tmp_path / "a.gif", numbered(5), codec="gif")
    assert [probe(path).kind for path in (video, picture, animation)] == ["video", "image", "video"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("list.m3u8", "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nprivate.ts\n#EXT-X-ENDLIST\n"),
        ("list.mp4", "ffconcat version 1.0\nfile private.ts\n"),
        ("list.mpd", '<?xml version="1.0"?><MPD profiles="dash:profile"><BaseURL>private.ts</BaseURL></MPD>'),
        ("list.pls", "[playlist]\nFile1=private.ts\n"),
    ],
)
def test_a_playlist_is_never_followed(tmp_path, monkeypatch, name, text):
    monkeypatch.chdir(tmp_path)
    write_video(tmp_path / "private.ts", numbered(25))
    (tmp_path / name).write_text(text)
    with pytest.raises(MediaError, match="playlist"):
        probe(tmp_path / name)


def test_a_cut_off_video_is_read_as_far_as_it_goes(tmp_path):
    path = write_video(tmp_path / "clip.mkv", [texture(seed=seed) for seed in range(50)])
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    coverage = Coverage()
    assert 15 < len(list(read_frames(path, coverage))) < 35
    assert coverage.end_s == pytest.approx(1, abs=0.4)


def test_a_picture_past_the_limit_is_refused_from_its_header(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_PIXELS", 1000)
    with pytest.raises(MediaError, match="megapixels"):
        probe(write_image(tmp_path / "large.png", hopper()))


def test_the_preview_is_upright_h264_with_sound(tmp_path):
    sound = speech()[: 2 * SAMPLE_RATE]
    original = write_video(
        tmp_path / "a.mov", [np.rot90(hopper()[:, :300], -1)] * 50, sound=sound, codec="mpeg4", rotation=90
    )
    write_preview(original, tmp_path / "preview.mp4")
    assert b"avc1" in (tmp_path / "preview.mp4").read_bytes()
    assert difference(frame_at(tmp_path / "preview.mp4", 1).pixels(), hopper()[:, :300]) < 10
    assert np.corrcoef(read_sound(tmp_path / "preview.mp4")[: len(sound)], sound)[0, 1] > 0.9


@needs_corpus
def test_public_format_files_decode_upright():
    upright = read_image(CORPUS / "formats/orientation/landscape_1.jpg")
    assert max(difference(read_image(path), upright) for path in CORPUS.glob("formats/orientation/*")) < 15
    assert {probe(path).kind for path in CORPUS.glob("formats/*/*.*")} == {"image"}
    assert all(read_image(path).std() > 10 for path in CORPUS.glob("formats/codecs/*"))


def test_a_selfie_s_mirror_flag_does_not_turn_it_upside_down(tmp_path):
    path = write_video(tmp_path / "selfie.mp4", [hopper()] * 3, mirrored=True)
    assert difference(next(read_frames(path)).pixels(), hopper()[:, ::-1]) < 6


def test_recordings_joined_end_to_end_are_read_in_full(tmp_path):
    halves = [
        write_video(tmp_path / "half.ts", frames).read_bytes() for frames in (numbered(50)[:25], numbered(50)[25:])
    ]
    (joined := tmp_path / "joined.ts").write_bytes(b"".join(halves))
    assert [frame.time_s for frame in read_frames(joined)] == pytest.approx(np.arange(50) / 25, abs=0.05)
    assert frame_at(joined, 1.61).pixels().mean() == pytest.approx(160, abs=5)


def test_speech_on_a_second_track_and_in_opposite_phase_is_heard(tmp_path):
    tracks = [np.zeros((2, SAMPLE_RATE), np.float32), np.stack([speech(), -speech()])]
    with av.open(str(path := tmp_path / "camera.mov"), "w") as output:
        streams = [output.add_stream("pcm_s16le", SAMPLE_RATE, layout="stereo") for _ in tracks]
        for stream, channels in zip(streams, tracks, strict=True):
            frame = av.AudioFrame.from_ndarray(channels, "fltp", "stereo")
            frame.sample_rate, frame.pts = SAMPLE_RATE, 0
            output.mux([*stream.encode(frame), *stream.encode(None)])
    assert read_sound(path) == pytest.approx(speech().clip(-1, 1), abs=1e-3)
    assert "2 sound tracks" in probe(path).notes[0]


def test_pictures_that_are_left_out_are_noted(tmp_path):
    path = write_image(tmp_path / "a.webp", hopper(), save_all=True, append_images=[Image.fromarray(255 - hopper())])
    assert "Only the first" in probe(path).notes[0]


@pytest.mark.parametrize("name", ["clip.avi", "clip.h264"])
def test_b_frames_in_a_format_without_picture_times_keep_their_order(tmp_path, name):
    path = write_video(tmp_path / name, [moved(hopper(), right=step) for step in range(30)], bf="3")
    times_s = [frame.time_s for frame in read_frames(path, references_only=True)]
    assert times_s == pytest.approx(np.arange(30) / 25, abs=0.002)
    assert difference(frame_at(path, 0.8).pixels(), moved(hopper(), right=20)) < 5
