"""`unseam audit`."""

from argparse import Namespace

from dashboard.cli import printable
from trainer.data.readers import read_dataset
from trainer.data.splits import assign_roles
from trainer.evaluation.audit import audit, audit_text


def run(arguments: Namespace) -> int:
    found = audit(assign_roles(read_dataset(arguments.data)))
    print(found.model_dump_json() if arguments.json else "\n".join(map(printable, audit_text(found).split("\n"))))
    return 0
