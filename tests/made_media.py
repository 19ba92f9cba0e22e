"""Media made for the tests, with known contents."""

import functools
import struct
import subprocess
from fractions import Fraction
from pathlib import Path

import av
import cv2
import imageio_ffmpeg
import numpy as np
import pytest
from PIL import Image

from detector.faces.tracking import find_faces
from detector.media.container import Coverage
from detector.media.probe import probe
from detector.media.sound import SAMPLE_RATE, read_sound
from detector.media.video import read_frames
from detector.storage import ASSETS

ROOT = Path(__file__).parent.parent
EXAMPLES = ASSETS / "examples"
CORPUS = ROOT.parent / "shared" / "corpus"
needs_corpus = pytest.mark.skipif(not CORPUS.is_dir(), reason="the research corpus is not beside the checkout")

EYE_OUTLINES = ((33, 160, 159, 158, 133, 153, 145, 144), (362, 385, 386, 387, 263, 373, 374, 380))


@functools.cache
def hopper():
    return np.asarray(Image.open(EXAMPLES / "photo.jpg"))[60:460, 56:456].copy()


@functools.cache
def astronaut():
    head = np.asarray(Image.open(ROOT / "tests" / "data" / "astronaut.jpg"))[10:250, 105:345]
    return cv2.resize(head, (400, 400), interpolation=cv2.INTER_CUBIC)


@functools.cache
def speech():
    return read_sound(EXAMPLES / "synthetic-speech.mp3")


def texture(height=360, width=480, seed=0):
    noise = np.random.default_rng(seed).integers(0, 256, (height // 6, width // 6, 3), np.uint8)
    return cv2.resize(noise, (width, height), interpolation=cv2.INTER_CUBIC)


def moved(pixels, right=0.0, down=0.0, clockwise_degrees=0.0):
    height, width = pixels.shape[:2]
    matrix = cv2.getRotationMatrix2D((width / 2, height / 2), -clockwise_degrees, 1)
    matrix[:, 2] += (right, down)
    return cv2.warpAffine(pixels, matrix, (width, height), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)


def face_mask(pixels):
    mask = np.zeros(pixels.shape[:2], np.float32)
    cv2.fillConvexPoly(mask, cv2.convexHull(find_faces(pixels)[0].landmarks[:, :2].astype(np.int32)), 1)
    return cv2.GaussianBlur(mask, (0, 0), 3)


def with_pulse(pixels, bpm, times_s, mask=None):
    """Blood tints skin most in green, here by one per cent. The frames also get a sensor's noise."""
    tint = ((face_mask(pixels) if mask is None else mask)[..., None] * 0.013 * np.array([0.33, 0.77, 0.53])).astype("f")
    rng = np.random.default_rng(0)
    for time_s in times_s:
        tinted = pixels * (1 + tint * np.float32(np.sin(2 * np.pi * bpm / 60 * time_s)))
        yield np.clip(tinted + rng.standard_normal(pixels.shape, np.float32) + 0.5, 0, 255).astype(np.uint8)


def with_eyes_shut(pixels):
    landmarks, shut = find_faces(pixels)[0].landmarks[:, :2], pixels.copy()
    skin = pixels[tuple(landmarks[195, ::-1].astype(int))].tolist()
    for outline in (landmarks[list(numbers)] for numbers in EYE_OUTLINES):
        lid = outline.mean(0) + (outline - outline.mean(0)) * (1.25, 1.9)
        cv2.fillPoly(shut, [lid.round().astype(np.int32)], [0.9 * value for value in skin], cv2.LINE_AA)
        cv2.polylines(shut, [outline[[0, 7, 6, 5, 4]].round().astype(np.int32)], False, (50, 30, 25), 2, cv2.LINE_AA)
    return shut


def write_video(
    path,
    frames,
    fps=25,
    *,
    times_s=None,
    sound=None,
    sound_start_s=0,
    codec="libx264",
    rotation=0,
    mirrored=False,
    aspect=1,
    **options,
):
    frames = iter(frames)
    first = next(frames)
    with av.open(str(path), "w") as output:
        video = output.add_stream(codec, fps, options={"crf": "16", "preset": "veryfast"} | options)
        video.height, video.width = first.shape[:2]
        video.pix_fmt = "rgb8" if codec == "gif" else "yuv420p"
        video.codec_context.sample_aspect_ratio = Fraction(aspect)
        if times_s is not None:
            video.codec_context.time_base = Fraction(1, 1000)
        if rotation or mirrored:
            video.set_display_rotation(rotation, hflip=mirrored)
        if sound is not None:
            audio = output.add_stream("libopus" if path.suffix == ".webm" else "aac", SAMPLE_RATE, layout="mono")
            _encode_sound(output, audio, sound, sound_start_s)
        for index, pixels in enumerate([first, *frames]):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), "rgb24")
            if times_s is None:
                frame.pts, frame.time_base = index, Fraction(1, fps)
            else:
                frame.pts, frame.time_base = round(1000 * times_s[index]), Fraction(1, 1000)
            output.mux(video.encode(frame))
        output.mux(video.encode(None))
    return path


def write_sound(path, sound, codec="pcm_f32le", rate=SAMPLE_RATE, layout="mono"):
    with av.open(str(path), "w") as output:
        _encode_sound(output, output.add_stream(codec, rate, layout=layout), sound, 0)
    return path


def _encode_sound(output, stream, sound, start_s):
    frame = av.AudioFrame.from_ndarray(np.asarray(sound, np.float32)[None], "flt", "mono")
    frame.sample_rate, frame.time_base, frame.pts = SAMPLE_RATE, Fraction(1, SAMPLE_RATE), round(start_s * SAMPLE_RATE)
    output.mux([*stream.encode(frame), *stream.encode(None)])


def write_image(path, pixels, **options):
    Image.fromarray(pixels).save(path, **options)
    return path


def convert(source, target, options="", reading=""):
    """With the FFmpeg that MoviePy brings, so that no file is written by the library that reads it."""
    command = [imageio_ffmpeg.get_ffmpeg_exe(), "-v", "error", "-y", *reading.split(), "-i", source]
    subprocess.run([*command, "-threads", "1", *options.split(), target], check=True, capture_output=True)
    return target


def write_heic(path, pixels, quarter_turns=0):
    """No HEIC encoder is installed, so this wraps one HEVC frame in the fewest boxes that the format allows."""

    def box(name, *parts):
        return struct.pack(">I4s", 8 + sum(map(len, parts)), name) + b"".join(parts)

    options = {"crf": "8", "x265-params": "log-level=none:range=full"}
    with av.open(str(movie := path.with_suffix(".mp4")), "w") as output:
        stream = output.add_stream("libx265", options=options, pix_fmt="yuvj420p")
        stream.height, stream.width = pixels.shape[:2]
        output.mux([*stream.encode(av.VideoFrame.from_ndarray(pixels.copy(), "rgb24")), *stream.encode(None)])
    with av.open(str(movie)) as source:
        setup, coded = source.streams.video[0].codec_context.extradata, bytes(next(source.demux()))
    plain, brand = bytes(4), box(b"ftyp", b"heic", bytes(4), b"mif1heic")
    size = box(b"ispe", plain, struct.pack(">II", *pixels.shape[1::-1]))
    properties = box(b"ipco", box(b"hvcC", setup), size, box(b"irot", bytes([quarter_turns])))
    meta = box(
        b"meta",
        plain,
        box(b"hdlr", plain, bytes(4), b"pict", bytes(13)),
        box(b"pitm", plain, struct.pack(">H", 1)),
        box(b"iloc", plain, struct.pack(">BBHHHHII", 0x44, 0, 1, 1, 0, 1, len(brand) + 8, len(coded))),
        box(b"iinf", plain, struct.pack(">H", 1), box(b"infe", struct.pack(">B3xHH4sx", 2, 1, 0, b"hvc1"))),
        box(b"iprp", properties, box(b"ipma", plain, struct.pack(">IHBBBB", 1, 1, 3, 0x81, 2, 0x83))),
    )
    path.write_bytes(brand + box(b"mdat", coded) + meta)
    return path


def notes_of(path):
    """What a user is told once every stream has been read."""
    media, coverage = probe(path), Coverage()
    if media.kind == "video":
        list(read_frames(path, coverage))
    if media.has_sound:
        read_sound(path, coverage)
    return media.notes_after(coverage)
