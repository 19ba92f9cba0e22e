"""`unseam scan` beside two stock pipelines, on the same twelve 10 s clips: eight at 720p and four at 1080p.

    python benchmarks/versus.py [FOLDER]

The clips are cut from the videos under FOLDER, or made from the example portrait. Each time is a whole process's.
"""

import itertools
import sys
import tempfile
from pathlib import Path

from timing import UNSEAM, whole_process, write_clip

from detector.media.suffixes import visible_files

HEIGHTS = [720] * 8 + [1080] * 4
STOCK = Path(__file__).with_name("stock_pipelines.py")

if __name__ == "__main__":
    sources = itertools.cycle(sorted(visible_files(Path(sys.argv[1]))) if sys.argv[1:] else [None])
    with tempfile.TemporaryDirectory() as folder:
        clips = [write_clip(Path(folder) / f"{n}.mp4", height, 10, next(sources)) for n, height in enumerate(HEIGHTS)]
        whole_process(UNSEAM, "scan", clips[0])  # The first scan on a machine compiles the networks.
        ours_s, memory = whole_process(UNSEAM, "scan", *clips)
        print(f"{'unseam scan':12}{ours_s:7.1f} s{memory:6.2f} GB", flush=True)
        for name in ("decoding", "lightest", "reference"):
            seconds, memory = whole_process(sys.executable, STOCK, name, *clips)
            print(f"{name:12}{seconds:7.1f} s{memory:6.2f} GB{seconds / ours_s:7.2f} times ours", flush=True)
