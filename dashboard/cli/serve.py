"""`unseam serve`."""

from argparse import Namespace

from dashboard.app import build, launch


def run(arguments: Namespace) -> int:
    launch(build(), server_port=arguments.port)
    return 0
