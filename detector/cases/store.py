"""Cases, keyed by file and model, and the media behind them."""

import os
import re
import shutil
import time
import unicodedata
from pathlib import Path
from typing import BinaryIO

from sqlalchemy import ColumnElement, Connection, delete, insert, select, update

from detector.analysis import Analysis, Verdict
from detector.cases.database import cases_folder, erase_deleted_rows, reading, writing
from detector.cases.records import Case, NoSuchCaseError, Origin
from detector.cases.tables import cases, files, submissions
from detector.storage import replacing

NEEDS_REVIEW = ("inconclusive", "likely_fake")
MAX_NAME_LENGTH = 200
JOINERS = "\u200c\u200d"  # Invisible, but part of Persian and Indic spelling, and of emoji.
MAX_ID = 2**63 - 1


def media_path(sha256: str) -> Path:
    return cases_folder() / "media" / sha256


def keep_media(file: BinaryIO, sha256: str) -> None:
    """It is on disk, as the row that names it will be, and not only in the system's memory."""
    if not media_path(sha256).exists():
        with replacing(media_path(sha256)) as scratch, scratch.open("wb") as copy:
            file.seek(0)
            shutil.copyfileobj(file, copy)
            copy.flush()
            os.fsync(copy.fileno())


def plain_name(name: str) -> str:
    """Without a folder, and without what could not be stored or shown."""
    last = re.split(r"[/\\]", name)[-1][-MAX_NAME_LENGTH:] or "file"
    return "".join(c if c.isprintable() or c in JOINERS or unicodedata.category(c) == "Zs" else "\ufffd" for c in last)


def find_case(sha256: str, model_sha256: str) -> Case | None:
    with reading() as connection:
        return _case(connection, _is_case(sha256, model_sha256))


def _is_case(sha256: str, model_sha256: str) -> ColumnElement[bool]:
    return (cases.c.sha256 == sha256) & (cases.c.model_sha256 == model_sha256)


def get_case(case_id: int) -> Case:
    with reading() as connection:
        return case_in(connection, case_id)


def case_in(connection: Connection, case_id: int) -> Case:
    if not 0 < case_id <= MAX_ID or (case := _case(connection, cases.c.id == case_id)) is None:
        raise NoSuchCaseError(f"There is no case {case_id}. It may have been deleted.")
    return case


def _case(connection: Connection, condition: ColumnElement[bool]) -> Case | None:
    query = select(cases, files.c.name, files.c.status, files.c.is_flagged).join_from(cases, files).where(condition)
    if (row := connection.execute(query).mappings().first()) is None:
        return None
    analysis = Analysis.model_validate_json(row["analysis"]).model_copy(update={"path": str(media_path(row["sha256"]))})
    return Case.model_validate({**row, "analysis": analysis})


def save_case(analysis: Analysis, name: str, origin: Origin, took_s: float) -> int:
    """The number of the case, which may exist already. A file that needs review enters the queue."""
    assert analysis.sha256 and analysis.model
    with open(analysis.path, "rb") as file:
        keep_media(file, sha256 := analysis.sha256)
    if unchanged_id := _case_needing_no_write(sha256, analysis.model.sha256, origin, analysis.verdict):
        return unchanged_id
    now, outcome = time.time(), {"verdict": analysis.verdict, "score": analysis.score}
    with writing() as connection:
        status = connection.scalar(select(files.c.status).where(is_file := files.c.sha256 == sha256))
        if status is None:
            facts = {"name": plain_name(name), "kind": analysis.kind, "added_at": now, "is_flagged": False}
            connection.execute(insert(files).values(sha256=sha256, status="unqueued", **facts, **outcome))
        key = {"sha256": sha256, "model_sha256": analysis.model.sha256}
        case_id = connection.scalar(select(cases.c.id).filter_by(**key))
        if case_id is None:
            stored = analysis.model_copy(update={"path": "", "evidence": None}).model_dump_json()
            about = {"model": analysis.model.name, "origin": origin, "kind": analysis.kind, "created_at": now}
            new = insert(cases).values(analysis=stored, took_s=took_s, **key, **about, **outcome)
            case_id = connection.scalar(new.returning(cases.c.id))
        # Once queued, a file keeps the case that put it there.
        if status is None or (status == "unqueued" and origin != "comparison"):
            status = "waiting" if analysis.verdict in NEEDS_REVIEW and origin != "comparison" else "unqueued"
            connection.execute(update(files).where(is_file).values(case_id=case_id, status=status, **outcome))
    assert case_id is not None
    return case_id


def _case_needing_no_write(sha256: str, model_sha256: str, origin: Origin, verdict: Verdict) -> int | None:
    """Most repeats, which then wait for no writer."""
    query = (
        select(cases.c.id, files.c.case_id, files.c.status)
        .join_from(cases, files)
        .where(_is_case(sha256, model_sha256))
    )
    with reading() as connection:
        if (row := connection.execute(query).first()) is None:
            return None
    is_listed_rightly = row.id == row.case_id and verdict not in NEEDS_REVIEW
    return row.id if is_listed_rightly or row.status != "unqueued" or origin == "comparison" else None


def delete_file(sha256: str) -> None:
    """With its media, its case for every model, and its reviews."""
    media_path(sha256).unlink(missing_ok=True)
    with writing() as connection:
        for table in (files, submissions):
            connection.execute(delete(table).where(table.c.sha256 == sha256))
    erase_deleted_rows()
