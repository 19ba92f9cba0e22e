"""What a file says of its own making. It never moves the score, and its absence means nothing."""

from typing import Literal

from detector.record import Record


class Declaration(Record):
    """One statement that generative AI made or edited the file."""

    source: str  # Where it stands, such as "Content Credentials" or "IPTC digital source type".
    generator: str | None = None
    verified: bool = False  # In intact credentials from a signer on the trust lists. Anyone can add any other.


class Provenance(Record):
    status: Literal["none", "valid", "invalid"] = "none"  # Of the C2PA credentials. Valid means intact, whoever signed.
    declares_ai: bool = False  # There is a declaration.
    declarations: list[Declaration] = []
    ai_use: Literal["generated", "edited"] | None = None  # None too if the declarations don't say which.
    signer: str | None = None
    signer_trusted: bool = False
    signer_expired: bool = False
    trust_lists_missing: bool = False  # There are credentials, and their signer could not be looked up.
    made_with: str | None = None
    history: list[str] = []  # The signed steps in plain words, the oldest first.
    problems: list[str] = []
