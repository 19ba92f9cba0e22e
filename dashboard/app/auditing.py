"""A dataset's audit, as a job and on the page."""

from pathlib import Path

from dashboard.rendering.templating import render
from detector.progress import Progress
from trainer.data.readers import read_dataset
from trainer.data.splits import assign_roles
from trainer.evaluation.audit import WORRYING_AUC, Audit, audit, audit_text
from trainer.runs.progress import listener


def audit_dataset(data: Path, roots: list[Path], progress: Progress) -> Audit:
    listener.set(progress)
    return audit(assign_roles(read_dataset(data, roots)))


def audit_html(found: Audit) -> str:
    return render("audit", audit=found, text=audit_text(found), worrying_auc=WORRYING_AUC)
