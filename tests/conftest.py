import os
import subprocess
import sys
from pathlib import Path

import pytest
from made_datasets import write_tiny_dataset
from made_media import EXAMPLES

import detector
from detector.storage import cache

LONGEST_FIRST = ["workflows", "recipes", "browser", "runs", "scale", "exports", "api", "live", "cli", "packaging"]


def pytest_collection_modifyitems(items):
    """So that neither process is left alone with a long file at the end."""
    places = {f"test_{name}": place for place, name in enumerate(LONGEST_FIRST)}
    items.sort(key=lambda item: places.get(item.path.stem, len(places)))


@pytest.fixture(scope="session", autouse=True)
def unseam_home(tmp_path_factory):
    """What the tests compute is never taken from an earlier run, but the downloaded models are."""
    own = tmp_path_factory.getbasetemp()
    shared = own.parent if "PYTEST_XDIST_WORKER" in os.environ else own
    os.environ.setdefault("UNSEAM_FACE_MODELS", str(cache() / "face-models"))
    os.environ["UNSEAM_CACHE"] = str(shared / "cache")
    os.environ["UNSEAM_TRUST"] = str(tmp_path_factory.mktemp("trust"))
    os.environ["UNSEAM_HOME"] = str(tmp_path_factory.mktemp("home"))
    return Path(os.environ["UNSEAM_HOME"])


@pytest.fixture
def own_home(tmp_path, monkeypatch):
    monkeypatch.setenv("UNSEAM_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture(scope="session")
def tiny_dataset(tmp_path_factory):
    return write_tiny_dataset(tmp_path_factory.mktemp("data"))


@pytest.fixture(scope="session")
def example_video():
    return detector.analyze(EXAMPLES / "forged-video.mp4")


@pytest.fixture(scope="session")
def unseam():
    """Run the installed command."""

    def run(*arguments, **options):
        command = [Path(sys.executable).with_name("unseam"), *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, timeout=600, **options)

    return run
