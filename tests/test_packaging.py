import json
import os
import shutil
import subprocess
import sys

from made_media import EXAMPLES, ROOT

import detector


def test_an_installed_wheel_scans_outside_the_checkout(tmp_path):
    ignored = shutil.ignore_patterns(".git", ".venv", ".*_cache", "build", "*.egg-info", "__pycache__")
    source, site = shutil.copytree(ROOT, tmp_path / "source", ignore=ignored), tmp_path / "site"
    subprocess.run(
        [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target", site, source], check=True
    )
    script = "import sys, dashboard.app.main, dashboard.cli, trainer.data.splits; dashboard.app.main.build(); " + (
        "assert 'torch' not in sys.modules; print(dashboard.__file__, file=sys.stderr); sys.exit(dashboard.cli.main())"
    )
    command = [sys.executable, "-c", script, "scan", "--json", "--save", site / "assets" / "examples" / "photo.jpg"]
    environment = os.environ | {"PYTHONPATH": str(site)}
    finished = subprocess.run(command, capture_output=True, text=True, check=True, cwd=tmp_path, env=environment)
    assert (site / "dashboard" / "metrics" / ".streamlit" / "config.toml").exists()
    assert (site / "assets" / "models" / "default" / "scores.parquet").exists()
    assert str(site) in finished.stderr
    assert json.loads(finished.stdout)["score"] == detector.analyze(EXAMPLES / "photo.jpg").score
    assert json.loads(finished.stdout)["notes"] == []
