"""What credentials and tags have in common: a statement about AI, and the IPTC vocabulary for it."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

Use = Literal["generated", "edited"]

# IPTC's other source types describe cameras, ordinary editing and graphics that no trained model made.
AI_SOURCE_TYPES: dict[str, Use] = {
    "trainedalgorithmicmedia": "generated",
    "compositewithtrainedalgorithmicmedia": "edited",
    "compositesynthetic": "edited",
}
MAX_NAME_LENGTH = 120


@dataclass(frozen=True)
class Statement:
    source: str
    generator: str | None = None
    use: Use | None = None
    verified: bool = False


def source_type(value: object) -> str:
    """The term in lower case, whether it came as an address, with a prefix or bare."""
    return str(value).strip().rpartition("/")[2].rpartition(":")[2].lower()


def overall_use(statements: Iterable[Statement]) -> Use | None:
    """A generated picture that was then edited with AI is still generated."""
    uses = {statement.use for statement in statements}
    return "generated" if "generated" in uses else "edited" if "edited" in uses else None


def one_line(value: object, limit: int = MAX_NAME_LENGTH) -> str | None:
    """Text from a file, without the line breaks, terminal codes and direction marks that could disguise it."""
    if not isinstance(value, str):
        return None
    text = "".join(character if character.isprintable() else " " for character in value[:limit])
    return " ".join(text.split()) or None
