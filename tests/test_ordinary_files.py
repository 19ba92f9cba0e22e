"""Whatever saved it, a file decodes to the pixels, samples and times of a clean copy."""

import functools
import json
import struct

import av
import cv2
import numpy as np
import pytest
from made_media import EXAMPLES, convert, hopper, moved, notes_of, speech, write_heic, write_image, write_sound
from PIL import Image, PngImagePlugin

from detector.media.image import read_image
from detector.media.preview import write_preview
from detector.media.probe import probe
from detector.media.sound import SAMPLE_RATE, read_sound
from detector.media.video import frame_at, read_frames, thin

SIDE = 96
H264 = "-c:v libx264 -crf 8 -preset veryfast -pix_fmt yuv420p"
FROM_ORDINARY = "-vf zscale=pin=bt709:tin=bt709:r=tv"
TO_HDR = f"{FROM_ORDINARY}:p=2020:t=smpte2084:m=2020_ncl:npl=203"


@functools.cache
def picture(time_s=0.0):
    small = cv2.GaussianBlur(cv2.resize(hopper(), (SIDE, SIDE), interpolation=cv2.INTER_AREA), (0, 0), 1.5)
    return moved(small, right=50 * time_s)


def voice():
    return speech()[4000 : 4000 + SAMPLE_RATE]


def difference(first, second):
    assert first.shape == second.shape
    return np.abs(first.astype(float) - second).mean()


def likeness(sound, expected):
    """The correlation at the best delay of up to 100 ms, which codecs add."""
    padded = np.pad(sound, (1600, len(expected)))[: len(expected) + 3200]
    return np.correlate(padded, expected).max() / np.linalg.norm(expected) / np.linalg.norm(padded)


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    return write_sound(tmp_path_factory.mktemp("sound") / "clean.wav", voice())


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    """One second, with the picture stored without loss."""
    with av.open(str(path := tmp_path_factory.mktemp("video") / "clean.mkv"), "w") as output:
        video = output.add_stream("ffv1", 25, width=SIDE, height=SIDE, pix_fmt="bgr0")
        audio = output.add_stream("pcm_f32le", SAMPLE_RATE, layout="mono")
        sound = av.AudioFrame.from_ndarray(voice()[None], "flt", "mono")
        sound.sample_rate = SAMPLE_RATE
        frames = [av.VideoFrame.from_ndarray(picture(index / 25), "rgb24") for index in range(25)]
        output.mux([*audio.encode(sound), *(packet for frame in [*frames, None] for packet in video.encode(frame))])
    return path


VIDEOS = {
    "h264.mp4": H264,
    "h264.3gp": f"{H264} -c:a aac",
    "h264.flv": f"{H264} -c:a aac",
    "h264.m2ts": f"{H264} -c:a aac",
    "hevc 10-bit.mov": "-c:v libx265 -crf 8 -preset ultrafast -pix_fmt yuv420p10le",
    "prores.mov": "-c:v prores -c:a pcm_s24le",
    "vp9.webm": "-c:v libvpx-vp9 -deadline realtime -b:v 1M -pix_fmt yuv420p",
    "browser recorder.webm": "-c:v libvpx -deadline realtime -b:v 1M -pix_fmt yuv420p -live 1",
    "av1.mkv": "-c:v libaom-av1 -usage realtime -cpu-used 8 -crf 8 -pix_fmt yuv420p",
    "mpeg4.avi": "-c:v mpeg4 -q:v 2 -bf 2 -c:a pcm_s16le",
    "mpeg2.mpg": "-c:v mpeg2video -q:v 2",
    "windows.wmv": "-q:v 2",
    "full range.mp4": f"{H264} -pix_fmt yuvj420p",
    "bt709.mp4": f"{H264} -vf scale=out_color_matrix=bt709 -colorspace bt709",
    "display p3.mp4": f"{H264} {FROM_ORDINARY}:p=smpte432:t=bt709:m=bt709,format=yuv420p",
    "hdr10.mp4": f"{H264} -pix_fmt yuv420p10le {TO_HDR},format=yuv420p10le",
    "wide pixels.mp4": f"{H264} -s 64x96 -aspect 1",
    "tall pixels.ts": f"{H264} -s 96x64 -aspect 1",
    "odd size.webm": "-c:v libvpx -deadline realtime -b:v 1M -pix_fmt yuv420p -s 95x96 -aspect 1",
    "starts after five hours.mkv": f"{H264} -c:a flac -output_ts_offset 18000",
    "starts late.mp4": f"{H264} -output_ts_offset 100",
    "clock wraps around.ts": f"{H264} -output_ts_offset 95442",
    "120 fps.mp4": f"{H264} -vf fps=120",
}


@pytest.mark.parametrize("name", VIDEOS)
def test_a_video_gives_the_clean_pictures_times_and_sound(tmp_path, clip, name):
    path = convert(clip, tmp_path / name, VIDEOS[name]).rename(tmp_path / "без расширения")
    frames = list(thin(read_frames(path), 3))[:3]
    start_s = frames[0].time_s  # Sound codecs delay the picture a little.
    assert [frame.time_s for frame in frames] == pytest.approx([0, 1 / 3, 2 / 3], abs=0.07)
    assert difference(frames[0].pixels(), picture()) < 3.5
    assert difference(frame_at(path, start_s + 0.61).pixels(), picture(0.6)) < 3.5
    assert likeness(read_sound(path), voice()) > 0.9
    assert probe(path).declared_duration_s == pytest.approx(1, abs=0.2) and notes_of(path) == []


def test_an_animation_is_timed_and_its_transparent_parts_are_white(tmp_path):
    half_hidden = np.dstack([picture(), np.repeat([0, 255], SIDE * SIDE // 2).reshape(SIDE, SIDE).astype(np.uint8)])
    still = read_image(write_image(tmp_path / "still.png", half_hidden))
    assert still[: SIDE // 2].min() == 255 and difference(still[SIDE // 2 :], picture()[SIDE // 2 :]) == 0
    for name in ("a.gif", "a.png"):
        more = [Image.fromarray(half_hidden[:, ::-1])]
        frames = list(read_frames(write_image(tmp_path / name, half_hidden, append_images=more, duration=200)))
        assert [frame.time_s for frame in frames] == pytest.approx([0, 0.2])
        assert difference(frames[0].pixels(), still) < 2


def test_repeated_frames_that_are_stored_empty_are_not_damage(tmp_path, clip):
    path = convert(clip, tmp_path / "slides.ogv", "-vf fps=2,fps=25 -q:v 8 -pix_fmt yuv420p")
    assert notes_of(path) == [] and list(read_frames(path))[-1].time_s > 0.4


def test_of_two_video_tracks_the_main_one_is_examined(tmp_path, clip):
    options = f"-map 0:v -map 0:v {H264} -filter:v:0 scale=32:32 -disposition:v:0 0 -disposition:v:1 default"
    path = convert(clip, tmp_path / "two.mp4", options)
    assert difference(frame_at(path, 0).pixels(), picture()) < 3 and "2 video tracks" in notes_of(path)[0]


@pytest.mark.parametrize("starts_s", [(0, 0), (0, 600), (0, 20_000), (20_000, 0)])
def test_joined_broadcasts_play_on_with_their_shape_and_their_sound_in_step(tmp_path, clip, starts_s):
    parts = [
        convert(clip, tmp_path / "part.ts", f"{H264} -s {size} -aspect 1 -output_ts_offset {start_s}").read_bytes()
        for size, start_s in zip(("64x96", "96x96"), starts_s, strict=True)
    ]
    (path := tmp_path / "joined.ts").write_bytes(b"".join(parts))
    frames = list(read_frames(path))
    assert probe(path).kind == "video" and len(frames) == 50 and frames[-1].time_s == pytest.approx(2, abs=0.2)
    assert max(difference(frames[index].pixels(), picture()) for index in (0, 25)) < 3
    assert likeness(read_sound(path)[round(frames[25].time_s * SAMPLE_RATE) :], voice()) > 0.9


def test_a_long_pause_in_the_sound_of_a_broadcast_is_kept(tmp_path, clip):
    options = f"{H264} -vf tpad=stop=400:stop_mode=clone -af asetnsamples=1152,asetpts=PTS+gte(T\\,0.5)*15/TB"
    sound = read_sound(convert(clip, tmp_path / "a.ts", f"{options} -pes_payload_size 0"))
    assert len(sound) / SAMPLE_RATE == pytest.approx(16, abs=0.3)


@pytest.mark.parametrize("name", ["mpeg4.avi", "hevc 10-bit.mov", "wide pixels.mp4", "starts after five hours.mkv"])
def test_the_preview_plays_in_a_browser_on_the_same_clock(tmp_path, clip, name):
    write_preview(convert(clip, tmp_path / name, VIDEOS[name]), preview := tmp_path / "preview.mp4")
    with av.open(str(preview)) as container:
        assert [stream.codec_context.name for stream in container.streams] == ["h264", "aac"]
    assert difference(frame_at(preview, 0.61).pixels(), picture(0.6)) < 6


SOUNDS = {
    "8 kHz.wav": "-ar 8000",
    "192 kHz.wav": "-ar 192000 -c:a pcm_s24le",
    "8-bit.wav": "-c:a pcm_u8",
    "telephone.wav": "-ar 8000 -c:a pcm_mulaw",
    "very quiet.wav": "-af volume=-70dB -c:a pcm_f32le",
    "a.flac": "-ar 44100 -ac 2",
    "a.mp3": "",
    "a.m4a": "",
    "lossless.m4a": "-c:a alac",
    "a.aac": "",
    "a.opus": "",
    "a.ogg": "",
    "a.amr": "-ar 8000",
    "a.aiff": "",
    "a.caf": "",
    "right only.wav": "-af pan=stereo|c1=c0",
    "surround.opus": "-af pan=5.1|FC=c0",
    "surround in opposite phase.wav": "-af pan=5.1|FL=c0|FR=-1*c0",
    "fourth of six microphones.wav": "-af pan=6C|c3=c0",
    "last of nine microphones.wav": "-af pan=9C|c8=c0",
}


@pytest.mark.parametrize("name", SOUNDS)
def test_a_recording_gives_the_clean_sound(tmp_path, recording, name):
    path = convert(recording, tmp_path / name, SOUNDS[name]).rename(tmp_path / "录音 1.jpg")
    sound = read_sound(path)
    assert len(sound) / SAMPLE_RATE == pytest.approx(1, abs=0.1)
    assert likeness(sound, voice()) > (0.8 if name == "a.amr" else 0.9)
    assert probe(path).kind == "audio" and notes_of(path) == []


def test_a_very_quiet_track_is_preferred_to_a_silent_one(tmp_path, recording):
    options = "-map 0 -map 0 -c:a pcm_f32le -filter:a:0 volume=0 -filter:a:1 volume=-70dB"
    assert likeness(read_sound(convert(recording, tmp_path / "a.mov", options)), voice()) > 0.99


@pytest.mark.parametrize(("name", "options"), [("a.aac", ""), ("a.mp3", "-q:a 0 -write_xing 0")])
def test_a_length_guessed_from_a_quiet_start_is_not_taken_for_a_cut(tmp_path, name, options):
    quiet_start = write_sound(tmp_path / "a.wav", np.pad(speech(), (12 * SAMPLE_RATE, 0)))
    path = convert(quiet_start, tmp_path / name, options)
    assert probe(path).declared_duration_s > 1.2 * len(read_sound(path)) / SAMPLE_RATE and notes_of(path) == []


@pytest.mark.parametrize(
    ("mode", "suffixes"),
    [("RGB", "jpg png webp avif tiff bmp jp2"), ("RGBA", "png webp avif tiff"), ("CMYK", "jpg tiff"), ("P", "png gif")],
)
def test_a_colour_picture_gives_the_clean_pixels(tmp_path, mode, suffixes):
    for suffix in suffixes.split():
        Image.fromarray(picture()).convert(mode, palette=Image.Palette.ADAPTIVE).save(path := tmp_path / f"a.{suffix}")
        assert difference(read_image(path.rename(tmp_path / "صورة.mp4")), picture()) < 3.5, suffix


@pytest.mark.parametrize(
    ("name", "kind", "white"),
    [("a.png", "u1", 255), ("a.tiff", ">u2", 65_535), ("a.tiff", "i4", 65_535), ("a.tiff", "f4", 1)],
)
def test_grey_of_any_depth_gives_the_clean_pixels(tmp_path, name, kind, white):
    grey = picture()[..., 1]
    assert difference(read_image(write_image(tmp_path / name, (grey * (white / 255)).astype(kind)))[..., 0], grey) == 0


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("16-bit.png", "-pix_fmt rgba64be"),
        ("16-bit.tiff", "-pix_fmt rgb48le"),
        ("hdr.avif", f"-crf 4 -cpu-used 8 {TO_HDR},format=yuv444p10le"),
    ],
)
def test_deep_colour_gives_the_clean_pixels(tmp_path, name, options):
    path = convert(write_image(tmp_path / "clean.png", picture()), tmp_path / name, options)
    assert difference(read_image(path), picture()) < 3


@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_orientation_gives_the_upright_picture(tmp_path, orientation):
    upright, exif = picture()[:, :64], Image.Exif()
    exif[0x0112] = orientation
    stored = upright[:: -1 if orientation in (3, 4, 7, 8) else 1, :: -1 if orientation in (2, 3, 6, 7) else 1]
    stored = stored.swapaxes(0, 1) if orientation > 4 else stored
    for suffix in ("jpg", "png", "webp", "avif", "tiff"):
        tags = {"tiffinfo": dict(exif)} if suffix == "tiff" else {"exif": exif.tobytes(), "quality": 90}
        assert difference(read_image(write_image(tmp_path / f"a.{suffix}", stored, **tags)), upright) < 3, suffix


def test_a_phone_s_heic_is_turned_once(tmp_path):
    path = write_heic(tmp_path / "phone.heic", np.rot90(picture()[:, :64], -1), quarter_turns=1)
    assert probe(path).kind == "image" and difference(read_image(path), picture()[:, :64]) < 3


def test_malformed_or_huge_metadata_does_not_cost_the_picture(tmp_path):
    turned_and_mistyped = b"Exif\0\0II*\0" + struct.pack("<IH HHII HHI4s I", 8, 2, 274, 3, 1, 6, 282, 2, 3, b"72", 0)
    history = PngImagePlugin.PngInfo()
    history.add_text("workflow", "x" * 2_000_000, zip=True)
    paths = [
        write_image(tmp_path / "a.jpg", np.rot90(picture()), exif=turned_and_mistyped, quality=90),
        write_image(tmp_path / "a.webp", picture(), exif=b"Exif\0\0not tags at all", lossless=True),
        write_image(tmp_path / "a.png", picture(), exif=b"Exif\0\0II*\0\x08"),
        write_image(tmp_path / "b.png", picture(), pnginfo=history),
    ]
    assert max(difference(read_image(path), picture()) for path in paths) < 3


def test_a_jpeg_may_lack_its_end_marker_or_have_a_video_after_it(tmp_path, clip):
    whole = (path := write_image(tmp_path / "a.jpg", picture())).read_bytes()
    clean = read_image(path)
    for content in (whole[:-2], whole + clip.read_bytes()):
        path.write_bytes(content)
        assert probe(path).kind == "image" and difference(read_image(path), clean) == 0


def test_a_raw_file_s_preview_is_named_as_one(tmp_path):
    assert "preview" in probe(write_image(tmp_path / "a.tiff", picture(), tiffinfo={254: 1})).notes[0]


def test_fifty_megapixels_are_read_in_full(tmp_path):
    pixels = read_image(write_image(tmp_path / "a.jpg", cv2.resize(picture(), (8160, 6144))))
    assert pixels.shape == (6144, 8160, 3) and difference(cv2.resize(pixels, (SIDE, SIDE)), picture()) < 3


@pytest.mark.slow
def test_a_scan_gives_each_copy_the_clean_score_whatever_its_name_and_neighbours(tmp_path, unseam):
    source = convert(EXAMPLES / "forged-video.mp4", tmp_path / "clean.mp4", "-t 2 -c copy")
    for name in ("-видео 100%d.mkv", "録画.mov", "it's \u202eflv.mp4"):
        convert(source, tmp_path / "copy.mov", "-c copy").rename(tmp_path / name)
    (tmp_path / "no extension").write_bytes(source.read_bytes())
    (tmp_path / "broken.mp4").write_bytes(source.read_bytes()[:2000])
    done = unseam("scan", "--json", tmp_path)
    records = [json.loads(line) for line in done.stdout.splitlines()]
    scores = [record["score"] for record in records if not record["error"]]
    assert done.returncode == 1 and len(records) == 6 and scores == pytest.approx([scores[0]] * 5, abs=0.01)
