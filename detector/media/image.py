"""Decode a still picture to upright 8-bit RGB."""

import contextlib
import io
import math
import re
import struct
from pathlib import Path

import numpy as np
import pi_heif
from PIL import ExifTags, Image, ImageCms, PngImagePlugin

from detector.arrays import Pixels
from detector.errors import MediaError
from detector.media.causes import DAMAGED_PICTURE
from detector.media.limits import MAX_PIXELS, check_pixels

pi_heif.register_heif_opener()
Image.MAX_IMAGE_PIXELS = MAX_PIXELS
PngImagePlugin.MAX_TEXT_CHUNK = PngImagePlugin.MAX_TEXT_MEMORY  # Editors and generators store megabytes of history.

FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "HEIF", "TIFF", "BMP", "GIF", "JPEG2000")
# Pillow's plugins report damage through any of these.
_DECODER_ERRORS = (OSError, ValueError, SyntaxError, EOFError, RuntimeError, LookupError, TypeError, struct.error)
TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
JPEG_END = b"\xff\xd9"
HEIF_HEADER_BYTES = 2**14


def open_image(path: Path) -> Image.Image | None:
    """The picture's header, or None when the file is not a picture. The content decides, not the name."""
    try:
        image = Image.open(path, formats=FORMATS)
    except Image.UnidentifiedImageError:
        return None
    except Image.DecompressionBombError:
        check_pixels(math.inf)
        raise
    except _DECODER_ERRORS as error:
        raise MediaError(DAMAGED_PICTURE) from error
    check_pixels(image.width * image.height)
    return image


def has_more_pictures(image: Image.Image) -> bool:
    try:
        return image.format != "MPO" and getattr(image, "is_animated", False)  # MPO adds only previews.
    except (*_DECODER_ERRORS, Image.DecompressionBombError) as error:
        raise MediaError(DAMAGED_PICTURE) from error


def is_preview(image: Image.Image) -> bool:
    """Raw camera files are TIFFs whose first picture is a small copy."""
    return getattr(image, "tag_v2", {}).get(ExifTags.Base.NewSubfileType) == 1


def exif_of(image: Image.Image) -> Image.Exif:
    """Empty where the tags are damaged: viewers ignore those too."""
    with contextlib.suppress(*_DECODER_ERRORS):
        return image.getexif()
    return Image.Exif()


def read_image(path: Path) -> Pixels:
    opened = open_image(path)
    if opened is None:
        raise MediaError("The file is not a picture.")
    with opened:
        try:
            image = _loaded(opened, path)
            # Pillow's own helper also writes the tags again, and fails on any that is malformed.
            turn, rgb = TURNS.get(exif_of(image).get(ExifTags.Base.Orientation, 1)), _to_rgb(image)
            pixels = np.asarray(rgb if turn is None else rgb.transpose(turn))
        except _DECODER_ERRORS as error:
            raise MediaError(DAMAGED_PICTURE) from error
    is_described_by_codes = opened.format in ("AVIF", "HEIF") and not opened.info.get("icc_profile")
    return _by_colour_codes(pixels, path) if is_described_by_codes else pixels


def _loaded(image: Image.Image, path: Path) -> Image.Image:
    try:
        image.load()
    except OSError:
        if image.format != "JPEG" or image.info.get("progressive"):
            raise
        # Some phones leave out the end marker. Where more than that is missing, the decoder fills in flat grey.
        image = Image.open(io.BytesIO(path.read_bytes() + JPEG_END), formats=["JPEG"])
        last_row = np.asarray(image.crop((0, image.height - 1, image.width, image.height)))
        if not np.ptp(last_row, axis=1).any():
            raise
    return image


def _to_rgb(image: Image.Image) -> Image.Image:
    if profile := image.info.get("icc_profile"):
        image = image.convert("RGBA") if image.mode in ("P", "PA") else image
        if image.mode in ("RGB", "RGBA", "CMYK"):
            with contextlib.suppress(ImageCms.PyCMSError, OSError):  # Viewers ignore a damaged profile too.
                image = _in_srgb(image, ImageCms.ImageCmsProfile(io.BytesIO(profile)))
    if image.mode.startswith(("I", "F")):
        image = _in_eight_bits(image)
    if image.has_transparency_data:  # What a viewer shows, not the colours hidden under the alpha.
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image if image.mode == "RGB" else image.convert("RGB")


def _in_eight_bits(image: Image.Image) -> Image.Image:
    """Deep grey, which Pillow's own conversion would clip."""
    grey = np.asarray(image)
    if image.mode.startswith("I;16"):
        return Image.fromarray((grey >> 8).astype(np.uint8))
    grey = np.nan_to_num(grey.astype(np.float32), posinf=0).clip(0)
    white = next((white for white in (1, 255, 65_535) if grey.max() < 2 * white), 2**31)  # These formats don't say.
    return Image.fromarray((grey * (255 / white) + 0.5).clip(0, 255).astype(np.uint8))


def _in_srgb(image: Image.Image, profile: ImageCms.ImageCmsProfile) -> Image.Image:
    """Phones save in Display P3, and print work in CMYK."""
    if (profile.profile.profile_description or "").startswith(("sRGB IEC", "sRGB built-in")):
        return image
    mode = "RGBA" if image.mode == "RGBA" else "RGB"
    return ImageCms.profileToProfile(image, profile, ImageCms.createProfile("sRGB"), outputMode=mode) or image


def _by_colour_codes(pixels: Pixels, path: Path) -> Pixels:
    """AVIF and HEIF may name HDR or a wide gamut as video does, which Pillow doesn't pass on."""
    from detector.media import colours  # Probing would otherwise wait for OpenCV.

    with path.open("rb") as file:
        codes = set(re.findall(rb"colrnclx\x00(.)\x00(.)", file.read(HEIF_HEADER_BYTES), re.DOTALL))
    if len(codes) != 1:  # Beside a gain map there are several, and the picture itself is ordinary.
        return pixels
    primaries, transfer = map(ord, codes.pop())
    if transfer in colours.HDR_TRANSFERS:
        return colours.tone_mapped(pixels * np.uint16(257), transfer, primaries)
    return colours.in_ordinary_gamut(pixels, primaries)
