"""The largest input that is analysed. Past these, a file is refused before it is decoded."""

from detector.errors import MediaError

MAX_BYTES = 8 * 2**30
MAX_DURATION_S = 3 * 3600
MAX_PIXELS = 210_000_000  # Phones take up to 200 megapixels.
MAX_FRAME_PIXELS = 40_000_000  # 8K has 35 megapixels, and a decoder holds a dozen frames.


def check_bytes(size: int) -> None:
    if size > MAX_BYTES:
        raise MediaError(f"The file is larger than the limit of {MAX_BYTES // 2**30} GB.")


def check_duration(seconds: float) -> None:
    if seconds > MAX_DURATION_S:
        raise MediaError(f"The recording is longer than the limit of {MAX_DURATION_S // 3600} hours.")


def check_pixels(count: float) -> None:
    if count > MAX_PIXELS:
        raise MediaError(f"The picture is larger than the limit of {MAX_PIXELS // 10**6} megapixels.")


def check_frame_pixels(count: float) -> None:
    if count > MAX_FRAME_PIXELS:
        raise MediaError(f"The video's frames are larger than the limit of {MAX_FRAME_PIXELS // 10**6} megapixels.")
