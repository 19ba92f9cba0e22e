"""Give each file its role by source, and share training sources out into folds."""

import functools
import hashlib
import tomllib
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path

from trainer.data.sample import Role, Sample

SOURCES = tomllib.loads(Path(__file__).with_name("sources.toml").read_text(encoding="utf-8"))
HOLDOUT_ONE_IN = 6
VALIDATION_ONE_IN = 5
MIN_FILES_TO_SPARE_A_GROUP = 100
MIN_SOURCES = 3  # With fewer, folds go by group.
FIXED_ROLES: tuple[Role, ...] = ("test", "validation")  # The more protected first.


def assign_roles(samples: Sequence[Sample]) -> list[Sample]:
    """A dataset's own split comes first, then the fixed sources. What neither provides is drawn from the groups."""
    assigned = [replace(sample, role=sample.split or fixed_role(sample) or "train") for sample in samples]
    has_fixed_sources = any(sample.role != "train" and not sample.split for sample in assigned)
    for role in FIXED_ROLES:
        taken = {sample.group for sample in assigned if sample.role == role}
        # A group that spans two roles keeps its files in the more protected one, unless the split is official.
        if taken:
            assigned = [s for s in assigned if s.role == role or s.split or s.group not in taken]
        else:
            training = [sample for sample in assigned if sample.role == "train"]
            by_source = role == "validation" and len({sample.source for sample in training}) >= VALIDATION_ONE_IN
            drawn = (_draw_fold(training) if by_source else None) or _draw_groups(training)
            assigned = [replace(s, role=role) if s.role == "train" and s.group in drawn else s for s in assigned]
    return [replace(s, role="holdout") if has_fixed_sources and _is_held_out(s) else s for s in assigned]


def fixed_role(sample: Sample) -> Role | None:
    return _fixed_role(sample.collection, f"{sample.dataset}:{sample.origin}")


@functools.cache
def _fixed_role(collection: str, source: str) -> Role | None:
    matches = (
        role for role in FIXED_ROLES for pattern in SOURCES[collection].get(role, ()) if fnmatchcase(source, pattern)
    )
    return next(matches, None)


def _is_held_out(sample: Sample) -> bool:
    """Held-out groups of the training sources show how much better a model looks on familiar data."""
    has_faces = sample.collection in ("video", "faces")
    return has_faces and sample.role == "train" and not sample.split and stable_hash(sample.group) % HOLDOUT_ONE_IN == 0


def _draw_groups(samples: Sequence[Sample]) -> set[str]:
    """The same share of the genuine, the fake and the mixed groups of each collection."""
    contents, strata, sizes = defaultdict(set), defaultdict(list), Counter(sample.group for sample in samples)
    for sample in samples:
        contents[sample.group].add((sample.collection, sample.fake))
    for group in sorted(contents, key=stable_hash):
        strata[frozenset(contents[group])].append(group)
    drawn: set[str] = set()
    for groups in strata.values():
        can_spare_one = len(groups) > 1 and sum(sizes[group] for group in groups) >= MIN_FILES_TO_SPARE_A_GROUP
        drawn.update(groups[: max(can_spare_one, len(groups) // HOLDOUT_ONE_IN)])
    return drawn


def _draw_fold(samples: Sequence[Sample]) -> set[str]:
    """The groups of a fifth of the sources, or none if that leaves either side with one class."""
    folds = assign_folds(samples, VALIDATION_ONE_IN)
    last = max(folds.values())  # It holds many small sources, where the first may hold one large one.
    drawn = {sample.group for sample, fold in folds.items() if fold == last}
    return drawn if len({(sample.group in drawn, sample.fake) for sample in samples}) == 4 else set()


def stable_hash(text: str) -> int:
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:8])


def with_validation(samples: Sequence[Sample]) -> list[Sample]:
    """Set a fold aside in each collection that has no validation files, for recipes that don't cross-validate."""
    drawn: set[str] = set()
    validated = {sample.collection for sample in samples if sample.role == "validation"}
    # Video frames stand for face stills.
    for collection in {sample.collection for sample in samples} - validated - {"faces"}:
        training = [sample for sample in samples if sample.collection == collection and sample.role == "train"]
        if len({sample.group for sample in training}) >= 2 * VALIDATION_ONE_IN:
            drawn |= _draw_fold(training) or _draw_groups(training)
    return [replace(s, role="validation") if s.role == "train" and s.group in drawn else s for s in samples]


def assign_folds(samples: Sequence[Sample], count: int, *, by_group: bool = False) -> dict[Sample, int]:
    """A fold for each sample. A source stays together, or with too few a group, and the folds come out about equal."""
    from sklearn.model_selection import GroupKFold

    by_group = by_group or len({sample.source for sample in samples}) < MIN_SOURCES
    keys = [sample.group if by_group else sample.source for sample in samples]
    splits = GroupKFold(min(count, len(set(keys)))).split(keys, groups=keys)
    return {samples[index]: fold for fold, (_, left_out) in enumerate(splits) for index in left_out}
