"""The SQLite database, migrated when it is first opened. A write that has returned is on disk."""

import contextlib
import functools
import sqlite3
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from filelock import FileLock
from sqlalchemy import URL, Connection, Engine, create_engine, event
from sqlalchemy.exc import DatabaseError, IntegrityError

from detector.errors import UnseamError
from detector.storage import home

BUSY_TIMEOUT_S = 60
_opening = threading.Lock()


class StoreError(UnseamError):
    """The cases can't be read or written."""


def cases_folder() -> Path:
    """Only its owner can read it."""
    (folder := home() / "cases").mkdir(0o700, parents=True, exist_ok=True)
    return folder


def reading() -> contextlib.AbstractContextManager[Connection]:
    return _transaction("BEGIN")


def writing() -> contextlib.AbstractContextManager[Connection]:
    """Takes the write lock at once, so that what it reads still holds when it writes."""
    return _transaction("BEGIN IMMEDIATE")


def erase_deleted_rows() -> None:
    """Until a checkpoint they live on in the log."""
    with _transaction("PRAGMA wal_checkpoint(TRUNCATE)"):
        pass


@contextlib.contextmanager
def _transaction(opening: str) -> Iterator[Connection]:
    try:
        with _opening:
            engine = _engine(cases_folder() / "cases.db")
        with engine.begin() as connection:
            connection.exec_driver_sql(opening)
            yield connection
    except IntegrityError:
        raise
    except (DatabaseError, OSError) as error:
        cause = getattr(error, "orig", None) or getattr(error, "strerror", error)
        raise StoreError(f"The cases in {home()} can't be read or saved: {cause}.") from error


@functools.cache
def _engine(file: Path) -> Engine:
    from alembic import command, config, util

    options = {"timeout": BUSY_TIMEOUT_S, "isolation_level": None}
    engine = create_engine(URL.create("sqlite", database=str(file)), connect_args=options, max_overflow=-1)
    event.listen(engine, "connect", _configure)
    with FileLock(file.with_suffix(".lock")), engine.begin() as connection:
        connection.exec_driver_sql("PRAGMA journal_mode=WAL")
        connection.exec_driver_sql("BEGIN IMMEDIATE")
        settings = config.Config(attributes={"connection": connection})
        settings.set_main_option("script_location", "detector.cases:migrations")
        try:
            command.upgrade(settings, "head")
        except util.CommandError as error:
            raise StoreError(f"{file} was written by a newer version of Unseam: upgrade this one.") from error
    return engine


def _configure(connection: sqlite3.Connection, _: Any) -> None:
    connection.executescript("PRAGMA synchronous=FULL; PRAGMA foreign_keys=ON; PRAGMA secure_delete=ON")
    connection.create_function("casefold", 1, str.casefold, deterministic=True)  # SQLite's LIKE folds only ASCII.
