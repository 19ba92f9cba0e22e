"""Time the app in a real browser, the API and the command line, on a 10 s 1080p clip with sound. Linux only.

    python benchmarks/speed.py [CLIP]

Without a clip it makes one from the example portrait and speech.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import httpx
import numpy as np
import psutil
from timing import UNSEAM, write_clip

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from browsing import chromium, running_app, upload, wait_for_evidence
from made_media import EXAMPLES

REPEATS = 3
IDLE_S = 5


def distinct_copy(clip, folder, number):
    """Other bytes, so that nothing measured for the last upload is reused."""
    (copy := folder / f"clip{number}{clip.suffix}").write_bytes(clip.read_bytes() + bytes(8 * number))
    return copy


def family(process):
    return [psutil.Process(process.pid), *psutil.Process(process.pid).children(recursive=True)]


def time_app(clips):
    started = time.perf_counter()
    with running_app("serve"):  # The `gradio` command below imports Gradio, and then starts a process that does too.
        print(f"unseam serve listening: {time.perf_counter() - started:.1f} s")
    started = time.perf_counter()
    with running_app() as (address, process), chromium() as browser:
        print(f"App listening: {time.perf_counter() - started:.1f} s")
        page, timings = browser.new_page(), []
        page.goto(address)
        for clip in clips:
            started = time.perf_counter()
            upload(page, clip)
            verdict_s = time.perf_counter() - started
            wait_for_evidence(page)
            timings.append((verdict_s, time.perf_counter() - started))
        print("Warm verdict {:.1f} s, with all default evidence {:.1f} s".format(*np.median(timings[1:], axis=0)))
        for title in ("API, a new file", "API, a repeat"):
            started, files = time.perf_counter(), {"file": clips[0].read_bytes() + bytes(4)}
            httpx.post(f"{address}/v1/analyses", files=files, timeout=200, trust_env=False).raise_for_status()
            print(f"{title}: {time.perf_counter() - started:.2f} s")
        peaks = (
            Path(f"/proc/{member.pid}/status").read_text().split("VmHWM:")[1].split()[0] for member in family(process)
        )
        print(f"Peak memory, summed over the app's processes: {sum(map(int, peaks)) / 1e6:.2f} GB")
        before = sum(sum(member.cpu_times()[:2]) for member in family(process))
        time.sleep(IDLE_S)
        print(
            f"Idle: {(sum(sum(member.cpu_times()[:2]) for member in family(process)) - before) / IDLE_S:.1%} of a core"
        )


def time_command(title, *arguments):
    started = time.perf_counter()
    subprocess.run([UNSEAM, *arguments], check=True, capture_output=True)
    print(f"{title}: {time.perf_counter() - started:.1f} s")


def main():
    with tempfile.TemporaryDirectory() as name:
        os.environ["UNSEAM_HOME"] = name  # Or a stored case would answer.
        folder, numbers = Path(name), range(1 + REPEATS)
        clip = Path(sys.argv[1]) if sys.argv[1:] else write_clip(folder / "made.mp4", 1080, 10)
        clips = [distinct_copy(clip, folder, number) for number in numbers]
        time_app(clips)
        time_command("unseam --help", "--help")
        time_command("unseam scan, one photo", "scan", EXAMPLES / "photo.jpg")
        time_command("unseam scan, the clip", "scan", clips[0])
        time_command(f"unseam scan, {len(clips)} clips", "scan", *clips)
        time_command("unseam scan --evidence, the clip", "scan", "--evidence", clips[0])
        time_command("unseam report, the clip", "report", clips[0], "--out", folder / "report.html")
        time_command(
            "The same with --annotated",
            "report",
            clips[0],
            "--out",
            folder / "report.html",
            "--annotated",
            folder / "a.mp4",
        )


if __name__ == "__main__":
    main()
