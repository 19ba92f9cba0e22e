"""Every tag of a picture, video or sound file as text, read without decoding it. Damage only ends the reading."""

import contextlib
import itertools
import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import av
from PIL import ExifTags, Image

from detector.errors import MediaError
from detector.measures.provenance import chunks, stealth, xmp
from detector.media.container import open_container
from detector.media.image import exif_of, open_image

PNG_START = b"\x89PNG\r\n\x1a\n"
PNG_TAG_CHUNKS = (b"eXIf", b"tEXt", b"zTXt", b"iTXt", b"comf")  # The last is ComfyUI's, in animations.
MAX_PNG_TAG_CHUNKS = 200
MAX_EXIF_BYTES = 2**16  # As in a JPEG. Every entry may point at all of it, and Pillow copies each.
MAX_TAGS = 5000
MAX_TOTAL_LENGTH = 2**23
MAX_KEY_LENGTH = 80
XMP_KEYS = ("xml:com.adobe.xmp", "xmp", "xmlpacket", "_pmx")
STEALTH_GROUP = "Alpha channel"
# Pillow's plugins report damage through any of the built-in ones.
_DAMAGE = (
    *(MediaError, av.FFmpegError, struct.error, ArithmeticError, EOFError, LookupError),
    *(OSError, RuntimeError, SyntaxError, TypeError, ValueError),
)

Raw = tuple[str, str, object]  # A tag's group, key and value, as the file has them.


@dataclass(frozen=True)
class Tag:
    group: str  # Such as "EXIF", "XMP", "PNG" or "Container".
    key: str
    text: str

    @property
    def name(self) -> str:
        return f"{self.group} {self.key}".strip()


def read_tags(path: Path) -> list[Tag]:
    """A name can occur more than once."""
    tags: list[Tag] = []
    length = 0
    for reader in _readers(path):
        with contextlib.suppress(*_DAMAGE):
            for group, key, value in reader:
                length += len(value) if isinstance(value, str | bytes) else 0
                tags += _unpacked(group, key, value)
                if length > MAX_TOTAL_LENGTH or len(tags) > MAX_TAGS:
                    return tags
    return tags


def _readers(path: Path) -> list[Iterator[Raw]]:
    with path.open("rb") as file:
        head = file.read(12)
    if head.startswith(PNG_START):
        return [_of_png(path), _of_alpha(path, is_png=True)]
    if head[8:] == b"WEBP":
        return [_of_picture_or_streams(path), _of_riff(path), _of_alpha(path, is_png=False)]
    if head.startswith((b"RIFF", b"RF64")):
        return [_of_streams(path), _of_riff(path)]
    if head[4:8] in (b"ftyp", b"moov", b"mdat", b"wide", b"free"):
        return [_of_picture_or_streams(path), _of_mp4(path)]
    return [_of_picture_or_streams(path)]


def _unpacked(group: str, key: str, value: object) -> list[Tag]:
    if key.lower() in XMP_KEYS:
        packet = value if isinstance(value, bytes) else str(value).encode(errors="replace")
        found = xmp.properties(packet[: chunks.MAX_TEXT_BYTES])
        return [Tag("XMP", name[:MAX_KEY_LENGTH], text) for name, text in found[:MAX_TAGS]]
    text = value[: chunks.MAX_TEXT_BYTES].decode("utf-8", "replace") if isinstance(value, bytes) else str(value)
    return [Tag(group, key[:MAX_KEY_LENGTH], text[: chunks.MAX_TEXT_BYTES].strip("\0 \t\r\n"))]


def _of_png(path: Path) -> Iterator[Raw]:
    with path.open("rb") as file:
        tagging = (chunk for chunk in chunks.png_chunks(file) if chunk[0] in PNG_TAG_CHUNKS)
        for kind, length in itertools.islice(tagging, MAX_PNG_TAG_CHUNKS):
            if kind == b"eXIf":
                yield from _of_exif_bytes(chunks.content(file, length))
            else:
                key, _, text = chunks.content(file, length).partition(b"\0")
                if kind == b"zTXt":
                    text = chunks.inflated(text[1:])
                elif kind == b"iTXt":
                    is_compressed, text = text.startswith(b"\1"), text[2:].split(b"\0", 2)[-1]
                    text = chunks.inflated(text) if is_compressed else text
                yield from _of_png_text(key.decode("latin-1"), text)


def _of_png_text(key: str, text: bytes) -> Iterator[Raw]:
    """ImageMagick keeps EXIF and XMP as hexadecimal text, under three lines of heading."""
    profile = key.lower().removeprefix("raw profile type ") if key.startswith("Raw") else None
    if profile in ("exif", "app1", "xmp"):
        with contextlib.suppress(ValueError):
            data = bytes.fromhex(text.split(b"\n", 3)[-1].decode())
            yield from [("", "xmp", data)] if profile == "xmp" else _of_exif_bytes(data)
            return
    yield "PNG", key, text


def _of_alpha(path: Path, is_png: bool) -> Iterator[Raw]:
    if (not is_png or stealth.png_may_hide_text(path)) and (text := stealth.hidden_text(path)):
        yield STEALTH_GROUP, "parameters", text


def _of_picture_or_streams(path: Path) -> Iterator[Raw]:
    if (image := open_image(path)) is None:
        yield from _of_streams(path)
        return
    with image:
        yield from (("", key, image.info[key.lower()]) for key in ("Comment", "XMP") if image.info.get(key.lower()))
        yield from (tag for tag in _of_exif(exif_of(image)) if tag[1] != "XMLPacket" or "xmp" not in image.info)


def _of_exif_bytes(data: bytes) -> Iterator[Raw]:
    with contextlib.suppress(*_DAMAGE):
        exif = Image.Exif()
        exif.load(data[:MAX_EXIF_BYTES])
        yield from _of_exif(exif)


def _of_exif(exif: Image.Exif) -> Iterator[Raw]:
    pointers = {*ExifTags.IFD}
    for pointer in (None, ExifTags.IFD.Exif, ExifTags.IFD.GPSInfo):
        names = ExifTags.GPSTAGS if pointer == ExifTags.IFD.GPSInfo else ExifTags.TAGS
        for number, value in (exif if pointer is None else exif.get_ifd(pointer)).items():
            if number not in pointers:
                key = names.get(number, str(number))
                yield "EXIF", key, _user_comment(value) if key == "UserComment" else value


def _user_comment(value: object) -> object:
    """Eight bytes name the encoding. Writers disagree on UTF-16's byte order, so the zeros of Latin letters tell."""
    data = value.encode("latin-1", "replace") if isinstance(value, str) else value
    if not isinstance(data, bytes):
        return value
    code, text = data[:8], data[8:]
    if code == b"UNICODE\0":
        return text.decode("utf-16-be" if text[::2].count(0) >= text[1::2].count(0) else "utf-16-le", "replace")
    return text if code in (b"ASCII\0\0\0", bytes(8)) else value


def _of_streams(path: Path) -> Iterator[Raw]:
    with open_container(path, headers_only=True) as container:
        groups = {f"Stream {stream.index} ({stream.type})": stream.metadata for stream in container.streams}
        for group, metadata in ({"Container": container.metadata} | groups).items():
            for key, text in metadata.items():
                yield (group, "xmp", _unescaped(text)) if key == "id3v2_priv.XMP" else (group, key, text)


def _unescaped(text: str) -> bytes:
    """FFmpeg spells out the bytes of a private ID3 frame."""
    return re.sub(rb"\\x([0-9a-f]{2})", lambda code: bytes([int(code[1], 16)]), text[: chunks.MAX_TEXT_BYTES].encode())


def _of_riff(path: Path) -> Iterator[Raw]:
    with path.open("rb") as file:
        for kind, length in chunks.riff_chunks(file):
            if kind in (b"_PMX", b"AIGC"):
                yield "Container", kind.decode(), chunks.content(file, length)


def _of_mp4(path: Path) -> Iterator[Raw]:
    with path.open("rb") as file:
        for kind, length in chunks.mp4_boxes(file):
            if kind == b"XMP_":
                yield "Container", "xmp", chunks.content(file, length)
            elif kind == b"uuid" and length > 16 and file.read(16) == chunks.XMP_UUID:
                yield "Container", "xmp", chunks.content(file, length - 16)
