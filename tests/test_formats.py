"""The same content, saved as different devices save it, gets the same result."""

import functools

import av
import numpy as np
import pytest
from made_media import EXAMPLES, hopper, moved, speech, write_image, write_video
from PIL import ImageCms

import detector
from detector.downloads import hub_weights
from detector.errors import ModelError
from detector.media.image import read_image
from detector.media.sound import read_sound
from detector.media.video import read_frames
from trainer.data.readers import read_dataset
from trainer.data.sample import DataError

TO_WIDE_GAMUT = np.array([[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]])
HLG = 18


def encode(path, frames, codec, pixel_format, options=None, **settings):
    with av.open(str(path), "w") as output:
        stream = output.add_stream(codec, 25, options=options, bit_rate=8_000_000, pix_fmt=pixel_format, **settings)
        stream.width, stream.height = frames[0].width, frames[0].height
        output.mux([packet for frame in [*frames, None] for packet in stream.encode(frame)])
    return path


def as_frame(pixels):
    return av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), "rgb24")


def error_of(pixels, expected):
    return np.abs(pixels.astype(int) - expected).mean()


def footage():
    return [moved(hopper(), right=0.37 * number, down=0.2 * number) for number in range(60)]


@pytest.fixture(scope="module")
def clean_score(tmp_path_factory):
    return detector.analyze(write_video(tmp_path_factory.mktemp("clean") / "a.mp4", footage())).score


@pytest.mark.parametrize(
    ("name", "codec", "pixel_format", "options"),
    [
        ("a.mov", "libx265", "yuv420p10le", {"crf": "12", "preset": "ultrafast", "x265-params": "log-level=none"}),
        ("a.webm", "libvpx-vp9", "yuv420p", {"deadline": "realtime", "cpu-used": "8"}),
        ("a.mkv", "libsvtav1", "yuv420p", {"preset": "12"}),
        ("a.avi", "mjpeg", "yuvj420p", {}),
        ("a.ts", "mpeg2video", "yuv420p", {}),
        ("a.3gp", "mpeg4", "yuv420p", {}),
    ],
)
def test_any_codec_gives_about_the_clean_score(tmp_path, clean_score, name, codec, pixel_format, options):
    path = encode(tmp_path / name, [*map(as_frame, footage())], codec, pixel_format, options)
    assert detector.analyze(path).score == pytest.approx(clean_score, abs=0.15)


def test_hdr_is_tone_mapped(tmp_path):
    light = 0.203 * (hopper() / 255) ** 2.4 @ TO_WIDE_GAMUT.T  # White at 203 of 1000 nits, as in BT.2408.
    scene = light * np.maximum(light @ [0.2627, 0.678, 0.0593], 1e-9)[..., None] ** (-1 / 6)
    coded = np.where(
        scene <= 1 / 12, np.sqrt(3 * scene), 0.17883 * np.log(np.maximum(12 * scene - 0.28467, 1e-9)) + 0.55991
    )
    frame = av.VideoFrame.from_ndarray((65535 * coded).astype(np.uint16), "rgb48le")
    frame = frame.reformat(format="yuv420p10le", dst_colorspace=9, dst_color_range=1)
    tags = {"color_trc": HLG, "color_primaries": 9, "colorspace": 9}
    path = encode(tmp_path / "phone.mp4", [frame], "libx264", "yuv420p10le", {"crf": "8"}, **tags)
    assert error_of(next(read_frames(path)).pixels(), hopper()) < 3


def test_interlaced_video_loses_its_combs(tmp_path):
    at = functools.partial(moved, hopper())
    woven = [np.where(np.arange(400)[:, None, None] % 2, at(8 * step), at(8 * step + 4)) for step in range(6)]
    options = {"crf": "10", "flags": "+ildct", "x264-params": "bff=1"}
    frames = list(read_frames(encode(tmp_path / "a.ts", [*map(as_frame, woven)], "libx264", "yuv420p", options)))
    assert [frame.time_s for frame in frames] == pytest.approx(np.arange(6) / 25)
    assert frames[3].duration_s == pytest.approx(1 / 25)
    assert error_of(frames[3].pixels(), at(24)) < 0.6 * error_of(woven[3], at(24))


def test_a_size_change_in_mid_stream_keeps_both_halves(tmp_path):
    parts = [write_video(tmp_path / f"{n}.ts", [hopper()[n:, n:]] * 30).read_bytes() for n in (0, 40)]
    (tmp_path / "joined.ts").write_bytes(b"".join(parts))
    analysis = detector.analyze(tmp_path / "joined.ts")
    assert analysis.duration_s == pytest.approx(2.4, abs=0.1) and analysis.tracks[-1].end_s > 2


def test_a_colour_profile_is_applied_and_a_damaged_one_ignored(tmp_path):
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = srgb.replace(b"rXYZ", b"_XYZ").replace(b"bXYZ", b"rXYZ").replace(b"_XYZ", b"bXYZ")
    swapped = swapped.replace("sRGB".encode("utf-16-be"), "sBGR".encode("utf-16-be"))
    assert error_of(read_image(write_image(tmp_path / "a.png", hopper()[..., ::-1], icc_profile=swapped)), hopper()) < 1
    assert error_of(read_image(write_image(tmp_path / "b.png", hopper(), icc_profile=srgb[:90])), hopper()) == 0


def test_cover_art_does_not_make_a_recording_a_video(tmp_path):
    with av.open(str(tmp_path / "song.flac"), "w") as output:
        sound, cover = output.add_stream("flac", 16_000, layout="mono"), output.add_stream("png", pix_fmt="rgb24")
        cover.width, cover.height, cover.disposition = 400, 400, av.stream.Disposition.attached_pic.value
        frame = av.AudioFrame.from_ndarray(speech()[None, :32_000], "flt", "mono")
        frame.sample_rate = 16_000
        output.mux([*cover.encode(as_frame(hopper())), *cover.encode(None), *sound.encode(frame), *sound.encode(None)])
    assert (
        detector.analyze(tmp_path / "song.flac").kind == "audio" and len(read_sound(tmp_path / "song.flac")) == 32_000
    )


@pytest.mark.parametrize("above", ["My clips\n\n", "sep=;\n", "Exported;today\r\n"])
def test_a_manifest_may_have_title_rows_and_other_spellings(tmp_path, above):
    (tmp_path / "manifest.csv").write_text(f"{above}Path;Label\na.wav;Genuine\nb.wav;1.0\n", newline="")
    assert [sample.fake for sample in read_dataset(tmp_path)] == [False, True]
    (tmp_path / "manifest.csv").write_text(f"{above}Path;Label\na.wav;TRUE\n", newline="")
    with pytest.raises(DataError, match=f"line {above.count(chr(10)) + 2}: label is 'TRUE'"):
        read_dataset(tmp_path)


def test_a_damaged_download_says_what_to_delete(tmp_path, monkeypatch):
    (file := tmp_path / "snapshots" / "main" / "model.safetensors").parent.mkdir(parents=True)
    file.write_bytes((EXAMPLES / "photo.jpg").read_bytes())
    monkeypatch.setattr("detector.downloads.hub_file", lambda *_: file)
    with pytest.raises(ModelError, match="is damaged: delete"):
        hub_weights("some/model")
