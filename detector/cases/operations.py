"""The rows from which the dashboard works out how the service is doing."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Integer, Row, Select, cast, func, select

from detector.cases.database import reading
from detector.cases.tables import cases, files, reviews

Rows = Sequence[Row[*tuple[Any, ...]]]

DAY_S = 86_400
SCORE_BINS = 10
LATENCY_STEPS_PER_S = 20


def case_counts(since: float) -> Rows:
    """By day, model, verdict and tenth of the score, with the scores' sum. Comparisons of models are left out."""
    tenth = func.min(cast(cases.c.score * SCORE_BINS, Integer), SCORE_BINS - 1).label("tenth")
    keys = (_day(), cases.c.model, cases.c.verdict, tenth)
    return _rows(
        _recent(select(*keys, func.count().label("count"), func.total(cases.c.score).label("sum")), since).group_by(
            *keys
        )
    )


def latency_counts(since: float) -> Rows:
    """How many analyses of each kind took each time."""
    took_s = (func.round(cases.c.took_s * LATENCY_STEPS_PER_S) / LATENCY_STEPS_PER_S).label("seconds")
    return _rows(
        _recent(select(cases.c.kind, took_s, func.count().label("count")), since).group_by(cases.c.kind, took_s)
    )


def backlog() -> Rows:
    query = select(files.c.status, func.count().label("files"), func.min(files.c.added_at).label("oldest"))
    return _rows(query.group_by(files.c.status))


def settled_counts(since: float) -> Rows:
    """What the model said, against the decision that stands. A verdict by a declaration is not the model's."""
    keys = (reviews.c.verdict, reviews.c.picture, reviews.c.sound)
    query = select(*keys, func.count().label("count")).join_from(files, reviews, files.c.settled_by == reviews.c.id)
    return _rows(query.where(reviews.c.created_at >= since, reviews.c.basis == "model").group_by(*keys))


def opinion_pairs(since: float) -> Rows:
    """The findings of each two people on one file. A correction replaces its review, and a final decision is none."""
    latest = select(func.max(reviews.c.id)).where(~reviews.c.final)
    latest = latest.group_by(reviews.c.sha256, func.casefold(reviews.c.reviewer))
    opinions = select(reviews).where(reviews.c.id.in_(latest)).cte()
    first, second = opinions.alias(), opinions.alias()
    keys = (
        first.c.picture,
        first.c.sound,
        second.c.picture.label("other_picture"),
        second.c.sound.label("other_sound"),
    )
    pairs = select(*keys, func.count().label("count")).join_from(first, second, first.c.sha256 == second.c.sha256)
    return _rows(pairs.where(first.c.id < second.c.id, second.c.created_at >= since).group_by(*keys))


def _day() -> Any:
    return (cast(cases.c.created_at / DAY_S, Integer) * DAY_S).label("day")


def _recent(query: Select[*tuple[Any, ...]], since: float) -> Select[*tuple[Any, ...]]:
    return query.where(cases.c.created_at >= since, cases.c.origin != "comparison")


def _rows(query: Select[*tuple[Any, ...]]) -> Rows:
    with reading() as connection:
        return connection.execute(query).all()
