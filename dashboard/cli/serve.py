"""`unseam serve`."""

from argparse import Namespace

from dashboard.server.access import check_binding


def run(arguments: Namespace) -> int:
    check_binding(arguments.host)
    from dashboard.app.main import build, launch

    launch(build(), arguments.host, arguments.port)
    return 0
