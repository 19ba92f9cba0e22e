"""`unseam dashboard`."""

from argparse import Namespace
from pathlib import Path

from dashboard.server.access import check_binding

SCRIPT = Path(__file__).parent.parent / "metrics" / "app.py"


def run(arguments: Namespace) -> int:
    check_binding(arguments.host)
    from streamlit.web import cli

    cli.main(["run", str(SCRIPT), f"--server.address={arguments.host}", f"--server.port={arguments.port}"])
    return 0
