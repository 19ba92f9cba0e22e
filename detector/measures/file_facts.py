"""What a file says about itself: container, codecs, encoder tags, EXIF, XMP and PNG text. Anyone can edit these."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import av
from PIL import ExifTags, Image

from detector.analysis import Analysis
from detector.media.container import open_container
from detector.media.image import exif_of, open_image
from detector.progress import Progress, silent
from detector.record import Record

MAX_TAGS = 200
MAX_VALUE_LENGTH = 1000
# Keys under which Stable Diffusion front ends and ComfyUI save their prompts.
GENERATOR_KEYS = {"parameters", "prompt", "workflow", "invokeai_metadata", "sd-metadata", "dream", "fooocus_scheme"}
GENERATOR_WORDS = re.compile(
    r"trainedAlgorithmicMedia|Stable ?Diffusion|Midjourney|\bDALL[-·]E\b|Adobe Firefly|NovelAI|ComfyUI"
    r"|Made with Google AI|Steps: \d+, Sampler:|ElevenLabs|HeyGen",
    re.IGNORECASE,
)


class FileFacts(Record):
    sha256: str | None
    size_bytes: int
    format: dict[str, str]
    tags: dict[str, str]
    generator_tags: list[str]  # The names of the tags that mention a generator.


def measure_file_facts(analysis: Analysis, progress: Progress = silent) -> FileFacts:
    path = Path(analysis.path)
    described, raw_tags = _of_image(path) if analysis.kind == "image" else _of_container(path)
    tags = {_printable(name)[:100]: text for name, value in raw_tags.items() if (text := _printable(value))}
    generated = [
        name
        for name, text in tags.items()
        if name.removeprefix("PNG ").lower() in GENERATOR_KEYS or GENERATOR_WORDS.search(text)
    ]
    shown = list(dict.fromkeys([*generated, *tags]))[:MAX_TAGS]
    return FileFacts(
        sha256=analysis.sha256,
        size_bytes=path.stat().st_size,
        format=described,
        tags={name: tags[name][:MAX_VALUE_LENGTH] for name in shown},
        generator_tags=generated[:MAX_TAGS],
    )


def _of_container(path: Path) -> tuple[dict[str, str], dict[str, Any]]:
    with open_container(path) as container:
        described = {"Container": container.format.long_name}
        tags: dict[str, Any] = {f"Container {name}": value for name, value in container.metadata.items()}
        for stream in container.streams:
            name = f"Stream {stream.index} ({stream.type})"
            described[name] = _describe_stream(stream)
            tags |= {f"{name} {key}": value for key, value in stream.metadata.items()}
    return described, tags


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


def _of_image(path: Path) -> tuple[dict[str, str], dict[str, Any]]:
    image = open_image(path)
    assert image is not None
    with image:
        described = {"Format": f"{image.format}, {image.width} × {image.height}, {image.mode}"}
        texts = {f"PNG {name}": text for name, text in getattr(image, "text", {}).items() if "xmp" not in name.lower()}
        comment = {"Comment": image.info.get("comment", "")}
        return described, texts | comment | dict(_exif(exif_of(image))) | dict(_xmp(image))


def _exif(exif: Image.Exif) -> Iterator[tuple[str, Any]]:
    pointers = {*ExifTags.IFD}
    sections = [(exif, ExifTags.TAGS), (exif.get_ifd(ExifTags.IFD.Exif), ExifTags.TAGS)]
    for section, names in [*sections, (exif.get_ifd(ExifTags.IFD.GPSInfo), ExifTags.GPSTAGS)]:
        yield from ((f"EXIF {names.get(tag, tag)}", value) for tag, value in section.items() if tag not in pointers)


def _xmp(image: Image.Image) -> Iterator[tuple[str, Any]]:
    def leaves(name: str, node: Any) -> Iterator[tuple[str, Any]]:
        if isinstance(node, Mapping):
            for key, child in node.items():
                yield from leaves(name if key in ("Seq", "Bag", "Alt", "li", "text") else key, child)
        elif isinstance(node, list):
            for child in node:
                yield from leaves(name, child)
        elif node and name != "lang":
            yield f"XMP {name}", node

    try:
        found: dict[str, list[str]] = {}
        for name, value in leaves("", image.getxmp()):
            found.setdefault(name, []).append(str(value))
    except (SyntaxError, ValueError, RecursionError):  # Malformed XML, or entities that the safe parser refuses.
        found = {"XMP": ["present, but not readable"]}
    return ((name, "; ".join(dict.fromkeys(values))) for name, values in found.items())


def _printable(value: Any) -> str:
    text = value.decode("utf-8", "replace") if isinstance(value, bytes) else str(value)
    return "".join(character for character in text if character.isprintable() or character == "\n").strip()
