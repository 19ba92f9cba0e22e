"""`unseam accounts`."""

import getpass
import sys
from argparse import Namespace

from dashboard.server.access import accounts, remove_account, set_account
from detector.errors import UnseamError


def run(arguments: Namespace) -> int:
    if arguments.action == "list":
        print(*accounts(), sep="\n")
    elif not arguments.name:
        raise UnseamError(f"Name the account to {arguments.action}.")
    elif arguments.action == "remove":
        remove_account(arguments.name)
    else:
        set_account(arguments.name, getpass.getpass() if sys.stdin.isatty() else sys.stdin.readline().rstrip("\r\n"))
    return 0
