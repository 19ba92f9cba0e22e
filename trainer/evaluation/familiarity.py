"""How a file relates to what a model learnt from, so that no figure claims more than was measured."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from detector.models.card import FORWARDED, Card

TRAINED_ON_FILE = "trained_on.txt"
DIGEST_LENGTH = 16
TRAINED_ON = "trained on"


@dataclass(frozen=True)
class Familiarity:
    trained: frozenset[str]  # The starts of the files' SHA-256. Empty for a checkpoint of format 1.
    tuned: frozenset[str]
    sources: frozenset[str]  # The datasets and publishers of either.

    @classmethod
    def of(cls, card: Card, folder: Path, scores: pd.DataFrame) -> "Familiarity":
        tuned = scores[scores["role"] == "validation"]
        names = {source.name for source in card.sources} | {*tuned["dataset"], *tuned["source"]}
        return cls(
            trained_on(folder), frozenset(digest[:DIGEST_LENGTH] for digest in tuned["sha256"]), frozenset(names)
        )

    def with_roles(self, table: pd.DataFrame) -> pd.DataFrame:
        """Test and given files keep their role only if neither they nor their source trained or tuned the model."""
        is_seen = table["sha256"].map(lambda digest: digest[:DIGEST_LENGTH]).isin(self.trained | self.tuned)
        claims, suffixes = table["role"].map(_without_suffix), table["role"].map(_suffix)
        is_claimed = claims.isin(["test", "given"])
        known = self.sources | {*table.loc[is_seen & is_claimed, "dataset"]}
        is_familiar = is_claimed & (table["dataset"].isin(known) | table["source"].isin(known))
        # A forwarded copy has a hash of its own, so it goes by its group.
        is_seen |= (suffixes != "") & table["group"].isin(table.loc[is_seen, "group"])
        may_be_seen = is_seen | ((claims == "given") & (not self.trained))
        claims = claims.mask(is_familiar, "holdout").mask(is_familiar & may_be_seen, TRAINED_ON)
        return table.assign(role=[claim + suffix for claim, suffix in zip(claims, suffixes, strict=True)])


def trained_on(folder: Path) -> frozenset[str]:
    file = folder / TRAINED_ON_FILE
    return frozenset(file.read_text(encoding="ascii").split() if file.exists() else ())


def save_trained_on(digests: Iterable[str], folder: Path) -> None:
    lines = sorted({digest[:DIGEST_LENGTH] + "\n" for digest in digests})
    (folder / TRAINED_ON_FILE).write_bytes("".join(lines).encode())


def _without_suffix(role: str) -> str:
    return role.removesuffix(FORWARDED)


def _suffix(role: str) -> str:
    return FORWARDED * role.endswith(FORWARDED)
