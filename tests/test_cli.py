import json
import os
import shutil
import subprocess
import sys

import pytest
from made_media import EXAMPLES

from dashboard.cli.scan import describe


def test_scan_prints_a_record_a_line_and_goes_on_past_a_bad_file(unseam, tmp_path, example_video):
    folder = tmp_path / "inbox"
    folder.mkdir()
    (folder / "a broken.mp4").write_bytes(b"not media")
    (folder / "notes.txt").write_text("not scanned")
    shutil.copy(example_video.path, folder / "b видео.mp4")
    finished = unseam("scan", folder, "--json", "--evidence", "--out", tmp_path / "out.jsonl")
    broken, video = map(json.loads, finished.stdout.splitlines())
    assert finished.returncode == 1 and "Traceback" not in finished.stderr
    assert (tmp_path / "out.jsonl").read_text() == finished.stdout
    assert broken["verdict"] == "not_assessed" and broken["error"]
    evidence = video.pop("evidence")
    assert video == example_video.to_record() | {"path": str(folder / "b видео.mp4")}
    assert (evidence["pulse"][0]["bpm"], evidence["blinks"][0]["times_s"]) == (None, [])
    assert (evidence["provenance"]["status"], evidence["provenance"]["declares_ai"]) == ("none", False)


@pytest.mark.parametrize(
    "arguments", [["scan"], ["scan", "a.mp4", "--model", "nonesuch"], ["scan", "a.mp4", "--out", "a.mp4"]]
)
def test_a_wrong_call_exits_with_2(unseam, arguments, tmp_path):
    finished = unseam(*arguments, cwd=tmp_path)
    assert (finished.returncode, finished.stdout) == (2, "") and "Traceback" not in finished.stderr


def test_a_file_s_name_cannot_drive_the_terminal(example_video):
    assert "\x1b" not in describe(example_video.model_copy(update={"path": "\x1b[2Jclip.mp4"}))


def test_models_lists_the_default(unseam):
    default = next(model for model in json.loads(unseam("models", "--json").stdout) if model["name"] == "default")
    assert default["trained"] and default["parameters"] > 1e7


def test_a_failed_download_says_what_to_do(unseam, tmp_path):
    nothing_cached = {
        "HF_HUB_OFFLINE": "1",
        "HF_HUB_CACHE": str(tmp_path),
        "UNSEAM_CACHE": str(tmp_path),
        "PIP_NO_INDEX": "1",
    }
    finished = unseam("scan", EXAMPLES / "synthetic-speech.mp3", env=os.environ | nothing_cached)
    assert finished.returncode == 2 and "check the connection" in finished.stderr and "Traceback" not in finished.stderr


def test_once_the_models_are_there_nothing_connects_anywhere(example_video):
    script = f"""
import sys
def refuse(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo"):
        print("CONNECTED", arguments)
        raise OSError("no network")
sys.addaudithook(refuse)
import detector
print(detector.analyze({example_video.path!r}, evidence=True).score)
"""
    finished = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert finished.stdout.split() == [str(example_video.score)]


def test_no_output_replaces_a_file_that_is_not_ours_or_drops_a_record(unseam, tmp_path):
    (letter := tmp_path / "letter.mp4").write_text("Dear editor")
    (notes := tmp_path / "notes.txt").write_text("My notes")
    report = ["report", letter, "--out", tmp_path / "report.html"]
    for call in (["scan", letter, "--out"], report[:-1], [*report, "--keyframes"], [*report, "--annotated"]):
        finished = unseam(*call, notes)
        assert finished.returncode == 2 and "name a new file" in finished.stderr and notes.read_text() == "My notes"
    for path in (letter, tmp_path / "mistyped"):
        unseam("scan", path, "--out", tmp_path / "out.jsonl")
    records = map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines())
    assert [record["path"] for record in records] == [str(letter), str(tmp_path / "mistyped")]
