"""What a file says about itself: container, codecs, encoder tags, EXIF, XMP and PNG text. Anyone can edit these."""

from pathlib import Path
from typing import Any

import av

from detector.analysis import Analysis
from detector.measures.provenance.labels import labels_in
from detector.measures.provenance.tags import read_tags
from detector.media.container import open_container
from detector.media.image import open_image
from detector.progress import Progress, silent
from detector.record import Record

MAX_TAGS = 200
MAX_VALUE_LENGTH = 1000


class FileFacts(Record):
    sha256: str | None
    size_bytes: int
    format: dict[str, str]
    tags: dict[str, str]
    generator_tags: list[str]  # The names of the tags that declare AI.


def measure_file_facts(analysis: Analysis, progress: Progress = silent) -> FileFacts:
    path = Path(analysis.path)
    tags = read_tags(path)
    values: dict[str, list[str]] = {_printable(name): [] for name in labels_in(tags)}
    declaring = list(values)
    for tag in tags:
        if text := _printable(tag.text[:MAX_VALUE_LENGTH]):
            values.setdefault(_printable(tag.name), []).append(text)
    return FileFacts(
        sha256=analysis.sha256,
        size_bytes=path.stat().st_size,
        format=_describe_image(path) if analysis.kind == "image" else _describe_container(path),
        tags={name: "; ".join(dict.fromkeys(values[name]))[:MAX_VALUE_LENGTH] for name in list(values)[:MAX_TAGS]},
        generator_tags=declaring[:MAX_TAGS],
    )


def _describe_container(path: Path) -> dict[str, str]:
    with open_container(path) as container:
        streams = {f"Stream {stream.index} ({stream.type})": _describe_stream(stream) for stream in container.streams}
        return {"Container": container.format.long_name} | streams


def _describe_stream(stream: Any) -> str:
    codec = stream.codec_context
    if codec is None:
        return "no decoder"
    parts = [codec.codec.canonical_name, stream.profile]
    if isinstance(stream, av.VideoStream):
        rate = stream.average_rate
        parts += [f"{codec.width} × {codec.height}", codec.pix_fmt, rate and f"{float(rate):.4g} frames a second"]
    elif isinstance(stream, av.AudioStream):
        parts += [f"{codec.sample_rate} Hz", codec.layout.name]
    return ", ".join(filter(None, [*parts, codec.bit_rate and f"{codec.bit_rate // 1000} kbit/s"]))


def _describe_image(path: Path) -> dict[str, str]:
    image = open_image(path)
    assert image is not None
    with image:
        return {"Format": f"{image.format}, {image.width} × {image.height}, {image.mode}"}


def _printable(text: str) -> str:
    return "".join(character for character in text if character.isprintable() or character == "\n").strip()
