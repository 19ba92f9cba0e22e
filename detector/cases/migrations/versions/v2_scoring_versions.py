"""Key cases by the scoring code too, record what decided them, and queue what format 1 let pass."""

from typing import Any

from alembic import op
from sqlalchemy import Boolean, Column, Float, ForeignKey, Integer, String, UniqueConstraint

revision, down_revision = "2", "1"

BATCH = 1000
KEPT = "id, sha256, model, model_sha256, origin, kind, verdict, score, created_at, took_s"
# Format 1 read declarations from intact credentials only.
DECLARED = """json_set(analysis, '$.provenance.declarations', json_array(json_object(
    'source', 'Content Credentials',
    'generator', json_extract(analysis, '$.provenance.made_with'),
    'verified', json(iif(json_extract(analysis, '$.provenance.signer_trusted'), 'true', 'false'))
)))"""


def _provenance(field: str) -> str:
    """One damaged record must not keep the others from opening."""
    return f"iif(json_valid(analysis), json_extract(analysis, '$.provenance.{field}'), NULL)"


def _basis() -> Column[Any]:
    return Column("basis", String, nullable=False, server_default="model")


def _grounds() -> list[Column[Any]]:
    return [_basis(), Column("leaning", String), Column("declares_ai", Boolean, nullable=False, server_default="0")]


def upgrade() -> None:
    _rebuild_cases()
    # These grow in place. Rebuilding `files` would delete the reviews, and rebuilding those would drop their triggers.
    op.add_column("reviews", _basis())
    for column in _grounds():
        op.add_column("files", column)
    op.execute("UPDATE files SET declares_ai = 1 WHERE case_id IN (SELECT id FROM cases WHERE declares_ai)")
    op.execute(f"""
        UPDATE files SET status = 'waiting'
        WHERE status = 'unqueued'
        AND (verdict = 'not_assessed' OR declares_ai
            OR (SELECT {_provenance("status")} FROM cases WHERE id = files.case_id) = 'invalid')
        AND EXISTS (SELECT 1 FROM cases WHERE sha256 = files.sha256 AND origin != 'comparison')
    """)


def _rebuild_cases() -> None:
    """SQLite can't change a constraint in place."""
    op.rename_table("cases", "old_cases")
    op.create_table(
        "cases",
        Column("id", Integer, primary_key=True),
        Column("sha256", String, ForeignKey("files.sha256", ondelete="CASCADE"), nullable=False),
        *(Column(name, String, nullable=False) for name in ("model", "model_sha256", "origin", "kind", "verdict")),
        *(Column(name, Float, nullable=False) for name in ("created_at", "took_s")),
        Column("score", Float),
        Column("scoring_version", String, nullable=False, server_default=""),
        Column("trust_lists_missing", Boolean, nullable=False, server_default="0"),
        *_grounds(),
        Column("analysis", String, nullable=False),
        UniqueConstraint("sha256", "model_sha256", "scoring_version", "trust_lists_missing"),
        sqlite_autoincrement=True,
    )
    # The count goes on from where it was, which is past the highest number left if that case was deleted.
    op.execute("INSERT INTO sqlite_sequence SELECT 'cases', seq FROM sqlite_sequence WHERE name = 'old_cases'")
    declares_ai = f"coalesce({_provenance('declares_ai')}, 0)"
    last_id = op.get_bind().exec_driver_sql("SELECT max(id) FROM old_cases").scalar() or 0
    # Each batch fills the pages that the one before it freed, or the file would double in size.
    for end in range(BATCH, last_id + BATCH, BATCH):
        op.execute(f"""
            INSERT INTO cases ({KEPT}, declares_ai, analysis)
            SELECT {KEPT}, {declares_ai}, iif({declares_ai}, {DECLARED}, analysis) FROM old_cases WHERE id <= {end}
        """)
        op.execute(f"DELETE FROM old_cases WHERE id <= {end}")
    op.drop_table("old_cases")
    op.create_index("ix_cases_sha256", "cases", ["sha256"])
    op.create_index(
        "ix_cases_figures", "cases", ["created_at", "origin", "model", "kind", "verdict", "score", "took_s"]
    )
