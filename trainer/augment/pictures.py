"""What sharing does to a picture. Both classes get it alike, so that poor quality never means fake."""

import functools
from fractions import Fraction

import av
import cv2
import numpy as np
from av.video.reformatter import VideoReformatter
from numpy.random import Generator

from detector.arrays import Pixels

INTERPOLATIONS = (cv2.INTER_LINEAR, cv2.INTER_CUBIC, cv2.INTER_AREA, cv2.INTER_LANCZOS4)


def degrade(pixels: Pixels, rng: Generator) -> Pixels:
    """The same size as `pixels`."""
    size = pixels.shape[1::-1]
    if rng.random() < 0.5:
        pixels = shift_colour(pixels, rng, strength=3.0)
    if rng.random() < 0.3:
        pixels = shrink(pixels, rng.uniform(0.42, 0.9), rng)
    effect = rng.random()
    if effect < 0.08:
        pixels = cv2.GaussianBlur(pixels, (0, 0), rng.uniform(0.5, 1.4))
    elif effect < 0.16:
        pixels = sharpen(pixels, rng)
    elif effect < 0.24:
        pixels = add_noise(pixels, rng)
    elif effect < 0.32:
        pixels = motion_blur(pixels, rng)
    codec = rng.random()
    if codec < 0.35:
        pixels = compress(pixels, rng)
    elif codec < 0.6 and min(pixels.shape[:2]) >= 16:
        pixels = through_h264(pixels, int(rng.integers(22, 34)))
    return cv2.resize(pixels, size, interpolation=cv2.INTER_LINEAR)


def jostle(crops: Pixels, rng: Generator) -> Pixels:
    """A lighter touch for (frames, size, size, 3) crops, the same in each frame."""
    size, seed = crops.shape[1], int(rng.integers(2**63))
    turn = cv2.getRotationMatrix2D(((size - 1) / 2,) * 2, rng.uniform(-10, 10), 1)
    flipped, noisy, compressed = rng.random(3) < (0.5, 0.3, 0.5)

    def changed(crop: Pixels) -> Pixels:
        alike = np.random.default_rng(seed)
        crop = cv2.warpAffine(cv2.flip(crop, 1) if flipped else crop, turn, (size, size), borderMode=cv2.BORDER_REFLECT)
        crop = shift_colour(crop, alike, strength=2.0)
        crop = add_noise(crop, rng) if noisy else crop
        return through_codec(crop, ".jpg", int(alike.integers(70, 96))) if compressed else crop

    return np.stack([changed(crop) for crop in crops])


def shift_colour(pixels: Pixels, rng: Generator, strength: float) -> Pixels:
    """`strength` 1 is barely visible."""
    gain = 1 + strength * (rng.uniform(-0.05, 0.05) + rng.uniform(-0.015, 0.015, 3))
    saturation = 1 + strength * rng.uniform(-0.08, 0.08)
    mixing = (saturation * np.eye(3) + (1 - saturation) / 3) * gain[:, None]
    return cv2.transform(pixels, np.column_stack([mixing, np.full(3, strength * rng.uniform(-5, 5))]))


def shrink(pixels: Pixels, scale: float, rng: Generator) -> Pixels:
    interpolation = cv2.INTER_AREA if rng.random() < 0.7 else cv2.INTER_LINEAR
    return cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=interpolation)


def sharpen(pixels: Pixels, rng: Generator) -> Pixels:
    amount = rng.uniform(0.4, 1.3)
    return cv2.addWeighted(pixels, 1 + amount, cv2.GaussianBlur(pixels, (0, 0), rng.uniform(0.8, 2.0)), -amount, 0)


def motion_blur(pixels: Pixels, rng: Generator) -> Pixels:
    dx, dy = rng.integers(-2, 3, 2).tolist()
    streak = cv2.line(np.zeros((5, 5), np.float32), (2 - dx, 2 - dy), (2 + dx, 2 + dy), (1.0,))
    return cv2.filter2D(pixels, -1, streak / streak.sum())


def through_h264(pixels: Pixels, quantiser: int) -> Pixels:
    encoder = av.CodecContext.create("libx264", "w")
    encoder.height, encoder.width = (length // 2 * 2 for length in pixels.shape[:2])
    encoder.pix_fmt, encoder.time_base, encoder.thread_count = "yuv420p", Fraction(1, 25), 1
    encoder.options = {"qp": str(quantiser), "preset": "veryfast", "tune": "zerolatency"}
    # PyAV's shared converter has threads, and a forked loader would wait for them forever.
    convert = functools.partial(VideoReformatter().reformat, width=encoder.width, height=encoder.height, threads=1)
    frame = convert(av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), "rgb24"), format="yuv420p")
    decoder = av.CodecContext.create("h264", "r")
    decoder.thread_count = 1
    packets = [*encoder.encode(frame), *encoder.encode(None), None]
    decoded: Pixels = convert([f for p in packets for f in decoder.decode(p)][-1], format="rgb24").to_ndarray()
    return decoded


def add_noise(pixels: Pixels, rng: Generator) -> Pixels:
    noise = rng.standard_normal((*pixels.shape[:2], 1), np.float32) * rng.uniform(1.5, 6)
    return np.clip(pixels + noise, 0, 255).astype(np.uint8)


def compress(pixels: Pixels, rng: Generator) -> Pixels:
    """JPEG, or WebP, whose smoothing is that of a video codec."""
    return through_codec(pixels, ".jpg" if rng.random() < 0.6 else ".webp", int(rng.integers(45, 96)))


def through_codec(pixels: Pixels, extension: str, quality: int) -> Pixels:
    setting = cv2.IMWRITE_JPEG_QUALITY if extension == ".jpg" else cv2.IMWRITE_WEBP_QUALITY
    _, encoded = cv2.imencode(extension, pixels[..., ::-1], [setting, quality])
    return np.asarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR_RGB))
