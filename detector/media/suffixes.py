"""Which files in a folder are worth opening. Once one is opened, its content decides what it is."""

from collections.abc import Iterator
from pathlib import Path

from detector.analysis import Kind

_SUFFIXES: dict[Kind, str] = {
    "video": ".mp4 .m4v .mov .mkv .webm .avi .ts .mts .m2ts .mpg .mpeg .3gp .3g2 .flv .wmv .ogv .mxf .gif .apng"
    " .qt .f4v .ismv .vob .m2v .m2t .dv .asf .divx .rm .rmvb .h264 .h265 .hevc",
    "image": ".jpg .jpeg .jpe .jfif .mpo .png .webp .heic .heif .hif .avif .tif .tiff .bmp .jp2",
    "audio": ".wav .flac .mp3 .m4a .aac .ogg .oga .opus .amr .aif .aiff .caf .wma .ac3"
    " .m4b .mka .weba .3ga .awb .mp2 .mpga .eac3 .dts .aifc .au .w64 .wv .ape",
}
KINDS_BY_SUFFIX = {suffix: kind for kind, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}


def visible_files(folder: Path) -> Iterator[Path]:
    """At any depth, in a fixed order."""
    for file in sorted(folder.rglob("*")):
        if not any(part.startswith(".") for part in file.relative_to(folder).parts) and not file.is_dir():
            yield file
