"""Files, cases, reviews, flags and submissions."""

from typing import Any

from alembic import op
from sqlalchemy import JSON, Boolean, Column, Float, ForeignKey, Integer, String, UniqueConstraint

revision, down_revision = "1", None


def _columns(required: bool, **types: Any) -> list[Column[Any]]:
    return [Column(name, kind, nullable=not required) for name, kind in types.items()]


def _of_file() -> list[Column[Any]]:
    return [
        Column("id", Integer, primary_key=True),
        Column("sha256", String, ForeignKey("files.sha256", ondelete="CASCADE"), nullable=False, index=True),
        Column("created_at", Float, nullable=False),
    ]


def upgrade() -> None:
    op.create_table(
        "files",
        Column("sha256", String, primary_key=True),
        *_columns(True, name=String, kind=String, added_at=Float, verdict=String, status=String, is_flagged=Boolean),
        *_columns(False, case_id=Integer, score=Float, settled_by=Integer),
    )
    op.create_table(
        "cases",
        *_of_file(),
        *_columns(False, score=Float),
        *_columns(True, model=String, model_sha256=String, origin=String, kind=String, verdict=String, took_s=Float),
        *_columns(True, analysis=String),
        UniqueConstraint("sha256", "model_sha256"),
        sqlite_autoincrement=True,
    )
    op.create_index(
        "ix_cases_figures", "cases", ["created_at", "origin", "model", "kind", "verdict", "score", "took_s"]
    )
    op.create_table(
        "reviews",
        *_of_file(),
        *_columns(True, case_id=Integer, model=String, verdict=String, reviewer=String),
        *_columns(True, blind=Boolean, wants_second_opinion=Boolean, final=Boolean),
        *_columns(False, score=Float, picture=String, sound=String),
        *_columns(True, ranges_s=JSON, manipulation=String, note=String),
        sqlite_autoincrement=True,
    )
    op.create_table("flags", *_of_file(), *_columns(True, by=String, note=String))
    op.create_table(
        "submissions",
        Column("id", Integer, primary_key=True),
        *(Column(name, String, nullable=False, index=True) for name in ("sha256", "status")),
        *_columns(True, name=String, model=String, origin=String, is_awaited=Boolean, created_at=Float),
        *_columns(False, error=String, case_id=Integer),
        sqlite_autoincrement=True,
    )
    for table in ("reviews", "flags"):
        refuse = f"BEGIN SELECT RAISE(ABORT, '{table} are append-only'); END"
        op.execute(f"CREATE TRIGGER keep_{table} BEFORE UPDATE ON {table} {refuse}")
        while_kept = "WHEN EXISTS (SELECT 1 FROM files WHERE sha256 = OLD.sha256)"
        op.execute(f"CREATE TRIGGER keep_all_{table} BEFORE DELETE ON {table} {while_kept} {refuse}")
