"""Peak memory of a run as its dataset grows tenfold, and the time to open 136,000 LAV-DF entries.

python benchmarks/training_memory.py
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

from made_datasets import write_recordings

from trainer.data.readers import read_dataset
from trainer.data.splits import assign_roles

LAV_DF_ENTRIES = 136_000


def peak_megabytes(folder, files):
    data = write_recordings(folder / str(files), files, seconds=4)
    command = [Path(sys.executable).with_name("unseam"), "train", "lfcc-bilstm", "--data", data, "--set=epochs=1"]
    places = {"UNSEAM_HOME": str(folder), "UNSEAM_CACHE": str(folder / "cache"), "OMP_NUM_THREADS": "1"}
    process = subprocess.Popen(command, env=os.environ | places, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return usage.ru_maxrss / 1000  # Linux counts kilobytes.


def lav_df_seconds(folder):
    def entry(number):
        fake = {"n_fakes": number % 2, "modify_video": True, "modify_audio": False, "fake_periods": [[1, 2]]}
        return {"file": f"train/{number}.mp4", "split": ("train", "dev", "test")[number % 3], **fake}

    (folder / "metadata.json").write_text(json.dumps([*map(entry, range(LAV_DF_ENTRIES))]))
    started_at = time.perf_counter()
    assign_roles(read_dataset(folder))
    return time.perf_counter() - started_at


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        print(f"{LAV_DF_ENTRIES:,} LAV-DF entries, read and split: {lav_df_seconds(Path(scratch)):.1f} s")
        for count in (200, 2000):
            print(f"lfcc-bilstm on {count:,} recordings: {peak_megabytes(Path(scratch), count):,.0f} MB", flush=True)
