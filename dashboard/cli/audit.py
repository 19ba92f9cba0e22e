"""`unseam audit`."""

from argparse import Namespace

from dashboard.cli import printable
from trainer.audit import audit, audit_text
from trainer.data.readers import read_dataset
from trainer.data.splits import assign_roles


def run(arguments: Namespace) -> int:
    found = audit(assign_roles(read_dataset(arguments.data)))
    print(found.model_dump_json() if arguments.json else "\n".join(map(printable, audit_text(found).split("\n"))))
    return 0
