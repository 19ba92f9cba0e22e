"""Give each file its role by source, and share training sources out into folds."""

import hashlib
import tomllib
from collections.abc import Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path

from trainer.data.sample import Role, Sample

SOURCES = tomllib.loads(Path(__file__).with_name("sources.toml").read_text(encoding="utf-8"))
HOLDOUT_ONE_IN = 6
FIXED_ROLES: tuple[Role, ...] = ("test", "validation")  # The more protected first.


def assign_roles(samples: Sequence[Sample]) -> list[Sample]:
    """A group that spans two roles keeps only its files in the more protected one."""
    assigned = [replace(sample, role=_role(sample)) for sample in samples]
    for role in FIXED_ROLES:
        taken = {sample.group for sample in assigned if sample.role == role}
        assigned = [sample for sample in assigned if sample.role == role or sample.group not in taken]
    return assigned


def _role(sample: Sample) -> Role:
    for role in FIXED_ROLES:
        patterns = SOURCES[sample.collection].get(role, ())
        if any(fnmatchcase(f"{sample.dataset}:{sample.origin}", pattern) for pattern in patterns):
            return role
    # Held-out groups of the training sources show how much better a model looks on familiar data.
    has_faces = sample.collection in ("video", "faces")
    return "holdout" if has_faces and stable_hash(sample.group) % HOLDOUT_ONE_IN == 0 else "train"


def stable_hash(text: str) -> int:
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:8])


def assign_folds(keys: Sequence[str], count: int) -> list[int]:
    """A fold for each item. Items with one key stay together, and the folds come out about equal in size."""
    from sklearn.model_selection import GroupKFold

    folds = [0] * len(keys)
    for fold, (_, left_out) in enumerate(GroupKFold(min(count, len(set(keys)))).split(keys, groups=keys)):
        for index in left_out:
            folds[index] = fold
    return folds
