"""A copy that any browser plays, on the same clock as the analysis. The original is never changed."""

import shutil
from pathlib import Path

from detector.errors import MediaError
from detector.media.container import open_container, picture_stream, sound_stream, start_s
from detector.media.embedding import data_uri
from detector.media.image import read_image
from detector.media.probe import probe
from detector.media.sound import stream_sound
from detector.media.video import read_frames, thin
from detector.media.writing import write_mp4
from detector.progress import Progress, silent
from detector.storage import replacing

MAX_SIDE_PX = 854
MAX_RATE_HZ = 31.0
SOUND_RATE = 32_000


def thumbnail(path: Path) -> str:
    """A still picture as a data URI, since browsers can't show every format that can be analysed."""
    return data_uri(read_image(path), MAX_SIDE_PX)


def write_preview(path: Path, target: Path, progress: Progress = silent) -> None:
    """`target` becomes an MP4 with H.264 and AAC."""
    media = probe(path)
    with replacing(target) as scratch:
        if _plays_in_browsers(path):
            shutil.copyfile(path, scratch)
        else:
            frames = thin(read_frames(path), MAX_RATE_HZ) if media.kind == "video" else iter(())
            pictures = ((frame.time_s, frame.pixels(MAX_SIDE_PX)) for frame in frames)
            sound = stream_sound(path, SOUND_RATE) if media.has_sound else None
            write_mp4(scratch, pictures, sound, SOUND_RATE, lambda time_s: progress("Encoding", media.fraction(time_s)))
            if not scratch.exists():
                raise MediaError("Nothing in the file could be decoded: it is cut off or damaged.")


def _plays_in_browsers(path: Path) -> bool:
    with open_container(path) as container:
        picture, sound = picture_stream(container), sound_stream(container)
        return (
            container.metadata.get("major_brand", "").startswith(("iso", "mp4", "M4"))
            and len(container.streams.audio) <= 1
            and abs(start_s(container)) < 0.1
            and (picture is None or (picture.codec_context.name == "h264" and picture.pix_fmt == "yuv420p"))
            and (sound is None or (sound.codec_context is not None and sound.codec_context.name == "aac"))
        )
