"""Walk the chunks of PNG, RIFF and MP4 files, for the tags that Pillow and FFmpeg skip or must decode to reach."""

import struct
import zlib
from collections.abc import Iterator
from typing import BinaryIO

MAX_CHUNKS = 100_000
MAX_TEXT_BYTES = 2**22  # Of one tag. The largest ComfyUI graphs take about a quarter of it.
XMP_UUID = bytes.fromhex("be7acfcb97a942e89c71999491e3afac")

Chunk = tuple[bytes, int]  # Its kind and the length of its content, at whose start the file then stands.


def png_chunks(file: BinaryIO) -> Iterator[Chunk]:
    position = 8
    for _ in range(MAX_CHUNKS):
        file.seek(position)
        if len(header := file.read(8)) < 8 or header.endswith(b"IEND"):
            return
        length, kind = struct.unpack(">I4s", header)
        yield kind, length
        position += 12 + length


def riff_chunks(file: BinaryIO) -> Iterator[Chunk]:
    position = 12
    for _ in range(MAX_CHUNKS):
        file.seek(position)
        if len(header := file.read(8)) < 8 or not any(header):
            return
        kind, length = struct.unpack("<4sI", header)
        yield kind, length
        position += 8 + length + length % 2


def mp4_boxes(file: BinaryIO) -> Iterator[Chunk]:
    """The top level, and the inside of the two boxes that describe the whole movie."""
    position, end = 0, file.seek(0, 2)
    for _ in range(MAX_CHUNKS):
        file.seek(min(position, end))
        if len(header := file.read(8)) < 8:
            return
        size, kind = struct.unpack(">I4s", header)
        if size == 1:
            size = int.from_bytes(file.read(8))
        elif size == 0 and not kind.isalnum():  # QuickTime may close a list of tags with four zero bytes.
            position += 4
            continue
        content = file.tell()
        if size < content - position:
            return
        yield kind, position + size - content
        position = content if kind in (b"moov", b"udta") else position + size


def content(file: BinaryIO, length: int) -> bytes:
    return file.read(min(length, MAX_TEXT_BYTES))


def inflated(data: bytes, limit: int = MAX_TEXT_BYTES) -> bytes:
    """The start of a zlib or gzip stream. Empty if it is damaged."""
    try:
        return zlib.decompressobj(32 + zlib.MAX_WBITS).decompress(data, limit)
    except zlib.error:
        return b""
