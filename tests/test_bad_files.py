"""What can't be read gets one sentence, what can partly be read says how far, and what is too large costs little."""

import gzip
import io
import re
import struct
import subprocess
import sys
import zipfile
import zlib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from made_media import convert, notes_of, speech, texture, write_heic, write_image, write_sound, write_video
from PIL import Image

from detector.errors import MediaError
from detector.media import limits
from detector.media.image import read_image
from detector.media.preview import write_preview
from detector.media.probe import probe
from detector.media.sound import SAMPLE_RATE, read_sound
from detector.media.video import frame_at, read_frames

COPIES = {
    "fast.mp4": "-c copy -movflags faststart",
    "fragments.mp4": "-c copy -movflags frag_keyframe+empty_moov",
    **dict.fromkeys(("a.mkv", "a.ts", "a.avi", "a.flv"), "-c copy"),
    "live.webm": "-c:v libvpx -deadline realtime -live 1",
    "a.gif": "-t 0.3",
    **dict.fromkeys(("a.wav", "a.flac", "a.mp3", "a.opus", "a.aiff"), "-vn"),
}
STILLS = ("a.jpg", "a.png", "a.webp", "a.avif", "a.tiff")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Whole files, of four seconds where they have a length."""
    folder, frames = tmp_path_factory.mktemp("whole"), [texture(48, 48, seed) for seed in range(40)]
    source = write_video(folder / "a.mp4", frames, 10, sound=speech()[: 4 * SAMPLE_RATE], g="5")
    for name, options in COPIES.items():
        convert(source, folder / name, options)
    for name in STILLS:
        write_image(folder / name, frames[0])
    write_heic(folder / "still.heic", texture(96, 96))
    return folder


def read_all(path):
    media = probe(path)
    if media.kind == "image":
        return [read_image(path)]
    pictures = [frame.pixels() for frame in read_frames(path)] if media.kind == "video" else []
    pictures += [frame_at(path, 1.0).pixels(32)] if media.kind == "video" else []
    return pictures + ([read_sound(path)] if media.has_sound else [])


def is_one_sentence(text):
    return re.fullmatch(r"[A-Z][^.\n]+\.", text) is not None


def cause_of(path, content):
    path.write_bytes(content)
    with pytest.raises(MediaError) as raised:
        read_all(path)
    assert is_one_sentence(str(raised.value))
    return str(raised.value)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (bytes(5000), "nothing but zeros"),
        (b"<!DOCTYPE html><title>404</title>", "web page"),
        (b"%PDF-1.7\n", "PDF"),
        (gzip.compress(b"clip", mtime=0), "archive"),
        ("Sehr geehrte Redaktion, anbei das Video".encode("utf-16"), "is text"),
        (b"\xff\x0a" + bytes(99), "format of picture"),
        (b"\0\0\0\x18stypmsdh" + bytes(99), "piece of a stream"),
        (np.random.default_rng(0).bytes(5000), "not a video, image or recording"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_not_media_is_named(tmp_path, content, cause):
    assert cause in cause_of(tmp_path / "upload.mp4", content)


def test_a_recording_inside_an_archive_is_not_taken_for_the_file(tmp_path, folder):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.write(folder / "a.mp3", "a.mp3")
    assert "archive" in cause_of(tmp_path / "a.zip", content.getvalue())


@pytest.mark.parametrize(
    "name", ["a.mp4", "a.mkv", "a.avi", "a.gif", "a.wav", "a.flac", "a.opus", "still.heic", *STILLS]
)
def test_a_file_cut_off_in_its_header_says_so(tmp_path, folder, name):
    assert "cut off" in cause_of(tmp_path / name, (folder / name).read_bytes()[:30])


@pytest.mark.parametrize("name", ["a.mp4", "still.heic", *STILLS])
def test_half_a_picture_and_a_video_without_its_index_are_refused(tmp_path, folder, name):
    whole = (folder / name).read_bytes()
    assert "cut off" in cause_of(tmp_path / name, whole[: len(whole) * 2 // 3])


def test_what_cannot_be_decoded_is_named(tmp_path, folder):
    def changed(options):
        return convert(folder / "a.mp4", tmp_path / "changed.mp4", f"-c copy {options}").read_bytes()

    encrypted = changed(f"-encryption_scheme cenc-aes-ctr -encryption_key {'1' * 32} -encryption_kid {'2' * 32}")
    assert "encrypted" in cause_of(tmp_path / "a", encrypted)
    assert "colours" in cause_of(tmp_path / "a", changed("-bsf:v h264_metadata=matrix_coefficients=8"))
    assert "codec" in cause_of(tmp_path / "a", (folder / "a.mkv").read_bytes().replace(b"V_MPEG4", b"V_OTHER"))


def test_a_file_with_nothing_to_decode_gets_no_preview(tmp_path, folder):
    (path := tmp_path / "a.wav").write_bytes((folder / "a.wav").read_bytes().partition(b"data")[0] + b"data\0\0\0\0")
    with pytest.raises(MediaError, match="cut off"):
        write_preview(path, tmp_path / "preview.mp4")


@pytest.mark.parametrize("name", ["fast.mp4", "fragments.mp4", "a.mkv", "a.avi", "a.flv", "a.wav", "a.flac", "a.mp3"])
def test_half_a_file_gives_its_first_half_and_says_how_far(tmp_path, folder, name):
    whole = (folder / name).read_bytes()
    (path := tmp_path / name).write_bytes(whole[: len(whole) // 2 + 1])
    sound, (note,) = read_sound(path), notes_of(path)
    assert 1 < len(sound) / SAMPLE_RATE < 3
    assert float(re.search(r"([\d.]+) s", note)[1]) == pytest.approx(len(sound) / SAMPLE_RATE, abs=0.6)
    assert sound[:SAMPLE_RATE] == pytest.approx(read_sound(folder / name)[:SAMPLE_RATE])


@pytest.mark.parametrize("name", ["fast.mp4", "a.ts", "a.mkv", "a.flac", "a.opus"])
def test_damage_in_the_middle_is_noted_and_the_rest_keeps_its_time(tmp_path, folder, name):
    content = bytearray((folder / name).read_bytes())
    start, size = len(content) // 2, len(content) // 8
    content[start : start + size] = bytes(size)
    (path := tmp_path / name).write_bytes(content)
    assert notes_of(path) and len(read_sound(path)) == pytest.approx(len(read_sound(folder / name)), rel=0.02)


def test_a_picture_that_fails_before_the_sound_does_says_where(tmp_path, folder):
    path = convert(folder / "a.mp4", tmp_path / "a.mp4", "-c copy -bsf:v noise=amount=gte(n\\,20)")
    assert re.search(r"picture up to [12]\.\d s and the sound up to 4\.\d s", notes_of(path)[0])


def test_a_movie_that_refers_to_another_file_is_never_followed(tmp_path, folder, monkeypatch):
    monkeypatch.chdir(tmp_path)
    movie = convert(folder / "a.mp4", tmp_path / "private.mov", "-c copy -an").read_bytes()
    # A QuickTime alias: a name, how many folders up and down it lies, and then its whole path.
    alias = struct.pack(">10x28p12x64p16xhh16xhh", b"", b"private.mov", 1, 1, 2, 12) + b"/private.mov\xff\xff\0\0"
    index = movie.rindex(b"moov") - 4
    head, tail = movie[:index], bytearray(movie[index:])
    for name in (b"moov", b"trak", b"mdia", b"minf", b"dinf", b"dref", b"url "):
        at = tail.rindex(name) - 4
        struct.pack_into(">I", tail, at, struct.unpack_from(">I", tail, at)[0] + len(alias))
    tail[at + 4 : at + 12] = b"alis" + bytes(4) + alias
    assert "No frame" in cause_of(tmp_path / "reference.mov", head + tail)


@pytest.mark.filterwarnings("ignore")
@settings(derandomize=True, deadline=None, max_examples=300, database=None)
@given(
    name=st.sampled_from([*COPIES, *STILLS, "still.heic"]),
    changes=st.lists(st.tuples(st.integers(-600, 600) | st.integers(0, 10**5), st.integers(0, 255)), max_size=8),
    kept=st.just(1.0) | st.floats(0, 1),
)
def test_any_damage_gives_usable_media_or_one_sentence(folder, name, changes, kept):
    content = bytearray((folder / name).read_bytes())
    for place, value in changes:
        content[place % len(content)] = value
    (path := folder / "damaged").write_bytes(content[: round(kept * len(content))])
    try:
        decoded = read_all(path)
    except MediaError as error:
        assert is_one_sentence(str(error))
    else:
        for array in decoded:
            assert (array.dtype, array.shape[2:]) in ((np.uint8, (3,)), (np.float32, ())) and np.isfinite(array).all()


def test_an_impossible_sample_rate_is_damage(tmp_path):
    content = bytearray(write_sound(tmp_path / "a.wav", speech()[:4000], "pcm_s16le").read_bytes())
    struct.pack_into("<I", content, 24, 1)
    assert "damaged" in cause_of(tmp_path / "a.wav", content)


def png_of_size(path, side):
    content = bytearray(write_image(path, np.zeros((1, 1, 3), np.uint8)).read_bytes())
    struct.pack_into(">II", content, 16, side, side)
    struct.pack_into(">I", content, 29, zlib.crc32(content[12:29]))
    path.write_bytes(content)
    return path


# The kernel ends the process if one file takes 2 s of processor time, and gives it only 512 MB more than it has.
UNDER_CAPS = """
import resource, signal, sys, psutil
from pathlib import Path
from detector.errors import MediaError
from detector.media.probe import probe
from detector.media.video import read_frames

resource.setrlimit(resource.RLIMIT_DATA, (psutil.Process().memory_info().data + 2**29,) * 2)
for path in map(Path, sys.argv[1:]):
    signal.setitimer(signal.ITIMER_PROF, 2)
    try:
        print(probe(path).kind, sum(1 for _ in read_frames(path)))
    except MediaError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces these caps")
def test_files_past_the_limits_are_refused_under_caps_on_memory_and_time(tmp_path, folder):
    with (heavy := tmp_path / "heavy.mp4").open("wb") as file:
        file.truncate(limits.MAX_BYTES + 1)
    side, hours = int(limits.MAX_FRAME_PIXELS**0.5) // 16 * 16 + 320, limits.MAX_DURATION_S + 60
    grey = f"color=size={side}x{side}"
    wide = convert(grey, tmp_path / "wide.ts", "-frames 1 -c:v libx264 -preset ultrafast", "-f lavfi")
    Image.new("L", (side, side)).save(tmp_path / "wide.jpg")
    long = convert(
        f"color=size=16x16:rate=1/5:duration={hours}", tmp_path / "long.mp4", "-preset ultrafast", "-f lavfi"
    )
    causes = {
        heavy: "GB",
        png_of_size(tmp_path / "a.png", int(limits.MAX_PIXELS**0.5) + 1): "megapixels",
        png_of_size(tmp_path / "b.png", 2**20): "megapixels",
        convert(wide, tmp_path / "wide.mp4", "-c copy", "-stream_loop 30"): "megapixels",
        convert(tmp_path / "wide.jpg", tmp_path / "wide.avi", "-c copy"): "megapixels",
        long: "hours",
        convert(long, tmp_path / "long.ts", "-c copy"): "hours",
        convert(long, tmp_path / "no length.mkv", "-c copy -live 1"): "hours",
    }
    small = convert(folder / "a.mp4", tmp_path / "small.ts", "-c copy -an", "-stream_loop 2")
    (growing := tmp_path / "growing.ts").write_bytes(small.read_bytes() + 30 * wide.read_bytes())
    causes[growing] = "megapixels"
    done = subprocess.run([sys.executable, "-c", UNDER_CAPS, *causes], capture_output=True, text=True, check=True)
    for (path, cause), line in zip(causes.items(), done.stdout.splitlines(), strict=True):
        assert "than the limit" in line and cause in line, path.name
