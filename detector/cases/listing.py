"""The review queue, and any other list of files."""

from typing import Any, Literal

from pydantic import Field
from sqlalchemy import ColumnElement, exists, func, or_, select

from detector.analysis import Kind, Verdict
from detector.cases.database import reading
from detector.cases.records import Entry, Status
from detector.cases.tables import files, flags, reviews
from detector.record import Record

View = Literal["queue", "disputed", "settled", "all"]
Order = Literal["risk", "uncertainty", "oldest", "newest"]

STATUSES: dict[View, tuple[Status, ...]] = {
    "queue": ("waiting", "second_opinion"),
    "disputed": ("disputed",),
    "settled": ("settled",),
}
ORDERS: dict[Order, ColumnElement[Any]] = {
    "risk": files.c.score.desc().nulls_last(),
    "uncertainty": func.abs(func.coalesce(files.c.score, 0.5) - 0.5),
    "oldest": files.c.added_at,
    "newest": files.c.added_at.desc(),
}


class Query(Record):
    view: View = "all"
    order: Order = "newest"
    verdict: Verdict | None = None
    kind: Kind | None = None
    flagged: bool = Field(default=False, description="Only files that someone flagged.")
    search: str = Field(default="", description="In names, notes and reviewers' names, or the start of a SHA-256.")
    reviewer: str = Field(default="", description="Leaves out of the queue what this person has reviewed already.")
    offset: int = Field(default=0, ge=0, le=10**9)
    limit: int = Field(default=50, ge=1, le=1000)


def list_files(query: Query) -> tuple[list[Entry], int]:
    """A page, and how many files match in all."""
    conditions = [files.c[name] == value for name in ("verdict", "kind") if (value := getattr(query, name))]
    conditions += [files.c.status.in_(STATUSES[query.view])] if query.view in STATUSES else []
    conditions += [files.c.is_flagged] if query.flagged else []
    if query.view == "queue" and query.reviewer:
        flagged_since = exists().where(flags.c.sha256 == reviews.c.sha256, flags.c.created_at > reviews.c.created_at)
        is_own = func.casefold(reviews.c.reviewer) == query.reviewer.strip().casefold()
        own = select(reviews.c.sha256).where(is_own, ~flagged_since)
        conditions.append(files.c.sha256.not_in(own))
    if words := query.search.strip().casefold():
        conditions.append(_matching(words))
    page = select(files).where(*conditions).order_by(ORDERS[query.order], files.c.case_id)
    with reading() as connection:
        rows = connection.execute(page.offset(query.offset).limit(query.limit)).mappings()
        entries = [*map(Entry.model_validate, rows)]
        return entries, connection.scalar(select(func.count()).select_from(files).where(*conditions)) or 0


def _matching(words: str) -> ColumnElement[bool]:
    def found_in(text: ColumnElement[str]) -> ColumnElement[bool]:
        return func.instr(func.casefold(text), words) > 0

    return or_(
        found_in(files.c.name),
        func.instr(files.c.sha256, words) == 1,
        files.c.sha256.in_(select(reviews.c.sha256).where(found_in(reviews.c.reviewer + " " + reviews.c.note))),
        files.c.sha256.in_(select(flags.c.sha256).where(found_in(flags.c.note))),
    )
