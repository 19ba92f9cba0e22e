"""What kind of media a file holds, from its headers alone."""

from dataclasses import dataclass
from pathlib import Path

from av.container import InputContainer

from detector.analysis import Kind
from detector.errors import MediaError
from detector.media import limits
from detector.media.container import Coverage, moving_pictures, open_container, picture_stream
from detector.media.image import has_more_pictures, is_preview, open_image
from detector.media.length import length_s, states_its_length

SHORTFALL_S = 1.0  # Streams often end a little before the length that the header declares.
MAX_UNNOTED_GAPS_S = 0.25


@dataclass(frozen=True)
class Media:
    path: Path
    kind: Kind
    has_sound: bool = False
    declared_duration_s: float | None = None  # Headers lie or omit it: good for a progress bar, not for sizing.
    notes: tuple[str, ...] = ()  # What the file holds that will not be examined.
    shorter_side_px: int | None = None
    states_its_length: bool = False  # Otherwise the duration is an estimate, and falling short of it means nothing.

    def fraction(self, time_s: float) -> float | None:
        return min(1.0, time_s / self.declared_duration_s) if self.declared_duration_s else None

    def notes_after(self, coverage: Coverage) -> list[str]:
        """All that was left out, once the file has been read."""
        stated_s = (self.declared_duration_s or 0) if self.states_its_length else 0
        if 0 < coverage.end_s < min(stated_s - SHORTFALL_S, 0.95 * stated_s):
            return [*self.notes, f"Only the first {coverage.end_s:.1f} s of a declared {stated_s:.1f} s could be read."]
        if coverage.damaged and coverage.decoded_s:
            reached = " and ".join(f"the {name} up to {end_s:.1f} s" for name, end_s in coverage.decoded_s.items())
            return [*self.notes, f"The file is damaged or ends abruptly: what was intact was read, {reached}."]
        if coverage.missing_sound_s > MAX_UNNOTED_GAPS_S:
            return [*self.notes, f"{coverage.missing_sound_s:.1f} s are missing from the middle of the sound track."]
        return list(self.notes)


def probe(path: Path) -> Media:
    _check_file(path)
    if image := open_image(path):
        with image:
            has_more = has_more_pictures(image)
            if not (has_more and image.format in ("GIF", "PNG")):
                notes = ("Only the first of the file's pictures was examined.",) * has_more
                notes += ("Only the preview of this raw camera file was examined.",) * is_preview(image)
                return Media(path, "image", notes=notes, shorter_side_px=min(image.size))
            limits.check_frame_pixels(image.width * image.height)
    with open_container(path) as container:
        return _probe_streams(path, container)


def _probe_streams(path: Path, container: InputContainer) -> Media:
    picture = picture_stream(container)
    tracks = {"video": len(moving_pictures(container)), "sound": len(container.streams.audio)}
    if not any(tracks.values()):
        raise MediaError("The file holds neither a picture nor a sound track: it may be cut off.")
    if picture is not None:
        if picture.codec_context is None:
            raise MediaError("The video uses a codec that Unseam can't decode.")
        limits.check_frame_pixels(picture.width * picture.height or _declared_pixels(path))
    duration_s = length_s(container)
    limits.check_duration(duration_s or 0)
    return Media(
        path,
        "audio" if picture is None else "video",
        has_sound=tracks["sound"] > 0,
        declared_duration_s=duration_s,
        notes=tuple(f"Only one of the file's {n} {name} tracks was examined." for name, n in tracks.items() if n > 1),
        shorter_side_px=min(picture.width, picture.height) if picture else None,
        states_its_length=states_its_length(container),
    )


def _declared_pixels(path: Path) -> int:
    """Some decoders forget the size of a frame that they refused."""
    with open_container(path, headers_only=True) as container:
        return max((s.width * s.height for s in moving_pictures(container) if s.codec_context), default=0)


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
