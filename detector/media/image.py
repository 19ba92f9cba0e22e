"""Decode a still picture to upright 8-bit RGB."""

import contextlib
import io
import math
from pathlib import Path

import numpy as np
import pi_heif
from PIL import Image, ImageCms, ImageOps

from detector.arrays import Pixels
from detector.errors import MediaError
from detector.media.limits import check_pixels

pi_heif.register_heif_opener()

FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "HEIF", "TIFF", "BMP", "GIF", "JPEG2000")
DAMAGED = "The picture is cut off or damaged."
# Pillow's plugins report damage through any of these.
_DECODER_ERRORS = (OSError, ValueError, SyntaxError, EOFError, RuntimeError)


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
        raise MediaError(DAMAGED) from error
    check_pixels(image.width * image.height)
    return image


def read_image(path: Path) -> Pixels:
    image = open_image(path)
    if image is None:
        raise MediaError("The file is not a picture.")
    with image:
        try:
            ImageOps.exif_transpose(image, in_place=True)
            return np.asarray(_to_rgb(image))
        except _DECODER_ERRORS as error:
            raise MediaError(DAMAGED) from error


def _to_rgb(image: Image.Image) -> Image.Image:
    if (profile := image.info.get("icc_profile")) and image.mode in ("RGB", "RGBA", "CMYK"):
        with contextlib.suppress(ImageCms.PyCMSError, OSError):  # Viewers ignore a damaged profile too.
            image = _in_srgb(image, ImageCms.ImageCmsProfile(io.BytesIO(profile)))
    if image.mode.startswith("I"):  # 16-bit grey, which Pillow's own conversion would clip.
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.has_transparency_data:  # What a viewer shows, not the colours hidden under the alpha.
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")


def _in_srgb(image: Image.Image, profile: ImageCms.ImageCmsProfile) -> Image.Image:
    """Phones save in Display P3, and print work in CMYK."""
    if (profile.profile.profile_description or "").startswith(("sRGB IEC", "sRGB built-in")):
        return image
    mode = "RGBA" if image.mode == "RGBA" else "RGB"
    return ImageCms.profileToProfile(image, profile, ImageCms.createProfile("sRGB"), outputMode=mode) or image
