"""Settings that NovelAI and some Stable Diffusion front ends hide in the lowest bit of the alpha channel."""

import struct
from pathlib import Path

import numpy as np

from detector.measures.provenance.chunks import MAX_TEXT_BYTES, inflated, png_chunks
from detector.media.image import open_image

PLAIN, COMPRESSED = b"stealth_pnginfo", b"stealth_pngcomp"
HEADER_BYTES = len(PLAIN) + 4  # Then the length in bits.
PEEKED_ROWS = 16
MAX_PEEKED_WIDTH = 2**14
MAX_PIXELS = 2**24
RGBA_HEADER = b"\x08\x06\x00\x00\x00"  # Eight bits, with alpha, not interlaced.


def png_may_hide_text(path: Path) -> bool:
    """The bits run down the first column, whose top can be read from a few rows without decoding the picture."""
    with path.open("rb") as file:
        header = file.read(29)
        if header[24:] != RGBA_HEADER or (width := struct.unpack(">I", header[16:20])[0]) > MAX_PEEKED_WIDTH:
            return False
        stride, packed = 1 + 4 * width, bytearray()
        enough = 2 * PEEKED_ROWS * stride + 1024
        for kind, length in png_chunks(file):
            if kind == b"IDAT":
                packed += file.read(min(length, enough - len(packed)))
            if len(packed) == enough:
                break
    rows = inflated(bytes(packed), PEEKED_ROWS * stride)
    alpha, bits = 0, []
    for row_filter, stored in zip(rows[::stride], rows[4::stride], strict=False):
        alpha = (stored + {2: alpha, 3: alpha // 2, 4: alpha}.get(row_filter, 0)) % 256  # Nothing lies to the left.
        bits.append(alpha & 1)
    return np.packbits(np.array(bits, np.uint8)).tobytes() == PLAIN[: PEEKED_ROWS // 8]


def hidden_text(path: Path) -> bytes:
    if (image := open_image(path)) is None:
        return b""
    with image:
        if image.mode != "RGBA" or image.width * image.height > MAX_PIXELS:
            return b""
        hidden = np.packbits(np.asarray(image.getchannel("A")).T & 1).tobytes()
    if not hidden.startswith((PLAIN, COMPRESSED)):
        return b""
    length = min(int.from_bytes(hidden[len(PLAIN) : HEADER_BYTES]) // 8, MAX_TEXT_BYTES)
    payload = hidden[HEADER_BYTES : HEADER_BYTES + length]
    return inflated(payload) if hidden.startswith(COMPRESSED) else payload
