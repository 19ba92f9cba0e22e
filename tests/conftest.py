import os
import subprocess
import sys
from pathlib import Path

import pytest
from made_media import EXAMPLES

import detector


@pytest.fixture(scope="session", autouse=True)
def unseam_home(tmp_path_factory):
    os.environ["UNSEAM_HOME"] = str(tmp_path_factory.mktemp("home"))
    return Path(os.environ["UNSEAM_HOME"])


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
