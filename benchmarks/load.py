"""Twenty clients send 200 uploads, three times over. Each must get its own result or a 429, and memory stay level.

python benchmarks/load.py
"""

import hashlib
import os
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
from speed import family

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from browsing import running_app
from made_media import EXAMPLES, hopper, speech, write_sound, write_video

CLIENTS, UPLOADS, ROUNDS = 20, 200, 3
PAUSE_S = 1.0  # After a 429, before the same file is sent again.
MAX_GROWTH = 1.05


def send(client, content):
    """The statuses that it got, until one was not 429."""
    statuses, sha256 = Counter(), hashlib.sha256(content).hexdigest()
    while (response := client.post("/v1/analyses", files={"file": (sha256, content)})).status_code == 429:
        statuses[429] += 1
        time.sleep(PAUSE_S)
    record = response.raise_for_status().json()
    assert record["sha256"] == record["path"] == sha256 and record["score"] is not None
    return statuses + Counter([response.status_code])


def main():
    with tempfile.TemporaryDirectory() as name:
        folder, memory_gb = Path(name), []
        os.environ |= {"UNSEAM_HOME": str(folder / "home"), "TMPDIR": name}
        video = write_video(folder / "a.mp4", [hopper()] * 20, 10, sound=speech()[:32_000])
        files = [video, write_sound(folder / "a.wav", speech()[:32_000]), *[EXAMPLES / "photo.jpg"] * 3]
        with (
            running_app("serve") as (address, server),
            httpx.Client(base_url=address, timeout=600, trust_env=False) as client,
            ThreadPoolExecutor(CLIENTS) as clients,
        ):
            for first in range(0, ROUNDS * UPLOADS, UPLOADS):
                started, numbers = time.perf_counter(), range(first, first + UPLOADS)
                contents = (files[number % len(files)].read_bytes() + bytes(number) for number in numbers)
                statuses = sum(clients.map(lambda content: send(client, content), contents), Counter())
                memory_gb.append(sum(member.memory_info().rss for member in family(server)) / 1e9)
                left = sum(path.is_file() for path in folder.glob("unseam-*/*/**/*"))
                print(
                    f"{statuses[200]} results and {statuses[429]} refusals in {time.perf_counter() - started:.0f} s; "
                    f"then {memory_gb[-1]:.3f} GB and {left} temporary files"
                )
    assert memory_gb[-1] < MAX_GROWTH * memory_gb[0], "memory is not level"


if __name__ == "__main__":
    main()
