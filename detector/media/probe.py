"""What kind of media a file holds, from its headers alone."""

from dataclasses import dataclass
from pathlib import Path

import av

from detector.analysis import Kind
from detector.errors import MediaError
from detector.media import limits
from detector.media.container import open_container, picture_stream, sound_stream
from detector.media.image import open_image


@dataclass(frozen=True)
class Media:
    path: Path
    kind: Kind
    has_sound: bool = False
    declared_duration_s: float | None = None  # Headers lie or omit it: good for a progress bar, not for sizing.
    notes: tuple[str, ...] = ()  # What the file holds that will not be examined.
    shorter_side_px: int | None = None

    def fraction(self, time_s: float) -> float | None:
        return min(1.0, time_s / self.declared_duration_s) if self.declared_duration_s else None


def probe(path: Path) -> Media:
    _check_file(path)
    if image := open_image(path):
        with image:
            if not (image.format in ("GIF", "PNG") and getattr(image, "is_animated", False)):
                has_more = image.format != "MPO" and getattr(image, "is_animated", False)  # MPO adds only previews.
                notes = ("Only the first of the file's pictures was examined.",) * has_more
                return Media(path, "image", notes=notes, shorter_side_px=min(image.size))
    with open_container(path) as container:
        picture, sound = picture_stream(container), sound_stream(container)
        if picture is None and sound is None:
            raise MediaError("The file holds neither a picture nor a sound track: it may be cut off.")
        if picture is not None:
            if picture.codec_context is None:
                raise MediaError("The video uses a codec that Unseam can't decode.")
            limits.check_pixels(picture.width * picture.height)
        duration_s = container.duration / av.time_base if container.duration and container.duration > 0 else None
        limits.check_duration(duration_s or 0)
        tracks = len(container.streams.audio)
        notes = (f"Only one of the file's {tracks} sound tracks was examined.",) * (tracks > 1)
        side_px = min(picture.width, picture.height) if picture else None
        return Media(path, "audio" if picture is None else "video", sound is not None, duration_s, notes, side_px)


def _check_file(path: Path) -> None:
    try:
        if not path.is_file():
            raise MediaError("This is not a file." if path.exists() else "The file does not exist.")
        with path.open("rb") as file:
            if not file.read(1):
                raise MediaError("The file is empty.")
        limits.check_bytes(path.stat().st_size)
    except OSError as error:
        raise MediaError(f"The file could not be opened: {error.strerror}.") from error
