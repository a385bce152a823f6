"""Whole-database work: a consistent copy, and purging deleted text from the files."""

import logging
import os
import sqlite3
import subprocess
import tempfile
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from sqlalchemy import Connection
from sqlalchemy.exc import DBAPIError
from sqlmodel import SQLModel

from db import StorageError
from db.engine import Database
from db.tables.secrets import is_structural_name

log = logging.getLogger(__name__)


def backup(database: Database, target: Path, *, replace: bool = False) -> None:
    """Write a copy that only its owner can read. It appears whole or not at all."""
    if target.exists() and not replace:
        raise StorageError(f"{target} already exists. Choose another name or delete it first.")
    try:
        with tempfile.TemporaryDirectory(dir=target.parent) as folder:
            copy = Path(folder, "copy")
            copy.touch(mode=0o600)
            if database.path:
                _copy_sqlite(database.path, copy)
            else:
                _dump_postgresql(database, copy)
            copy.replace(target)
    except (OSError, sqlite3.Error) as error:
        cause = getattr(error, "strerror", error)
        raise StorageError(f"Cannot write {target}: {cause}. Choose another place.") from None


def purge(database: Database) -> bool:
    """Remove old versions of rows from the files. False if a reader or a full disk prevents it."""
    tables = [f' FULL "{table}"' for table in SQLModel.metadata.tables]
    try:
        with _outside_a_transaction(database) as connection:
            for what in [""] if database.path else tables:
                connection.exec_driver_sql(f"VACUUM{what}")
    except DBAPIError:
        flush_log(database)  # which takes little room, and removes most old versions
        return False
    return flush_log(database)


def flush_log(database: Database) -> bool:
    """Empty SQLite's write-ahead log, which holds rows as they were. False if that failed."""
    if not database.path:
        return True
    try:
        with _outside_a_transaction(database) as connection:
            busy = connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar()
    except DBAPIError:
        return False
    return not busy


def copies_beside(database: Database) -> list[Path]:
    """The `.bak` files in the database's folder, such as those that an upgrade leaves."""
    return sorted(database.path.resolve().parent.glob("*.bak")) if database.path else []


def rewrite_copies(database: Database, cleared: Callable[[str], str]) -> None:
    """Pass the words in each copy that an upgrade made through `cleared`. They stay restorable."""
    for copy in filter(is_from_an_upgrade, copies_beside(database)):
        try:
            with closing(sqlite3.connect(copy)) as connection:
                tables = connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
                for (table,) in tables.fetchall():
                    _rewrite_table(connection, table, cleared)
                connection.commit()
                if connection.total_changes:
                    connection.execute("VACUUM")
        except sqlite3.Error as error:
            log.warning("%s may still hold a secret, so delete it: %s", copy.name, error)


def is_from_an_upgrade(copy: Path) -> bool:
    return copy.match("*.format-[0-9]*.bak")


def _rewrite_table(
    connection: sqlite3.Connection, table: str, cleared: Callable[[str], str]
) -> None:
    rows = connection.execute(f'SELECT rowid, * FROM "{table}"')
    names = [column[0] for column in rows.description[1:]]
    for rowid, *values in rows:
        for name, value in zip(names, values, strict=True):
            # Latin-1 gives every byte of a file back as it was.
            text = value.decode("latin-1") if isinstance(value, bytes) else value
            is_fixed = is_structural_name(name) or name == "plan"  # a plan's hash is on record
            if isinstance(text, str) and not is_fixed and (new := cleared(text)) != text:
                stored = new.encode("latin-1") if isinstance(value, bytes) else new
                change = f'UPDATE "{table}" SET "{name}" = ? WHERE rowid = ?'
                connection.execute(change, (stored, rowid))


def _outside_a_transaction(database: Database) -> Connection:
    return database.engine.connect().execution_options(isolation_level="AUTOCOMMIT")


def _copy_sqlite(source: Path, copy: Path) -> None:
    with closing(sqlite3.connect(source)) as live, closing(sqlite3.connect(copy)) as new:
        live.backup(new)
        new.execute("PRAGMA journal_mode = DELETE")  # one file, with no side files to forget


def _dump_postgresql(database: Database, copy: Path) -> None:
    # The password goes in the environment, since arguments show in the process list.
    url = database.url._replace(drivername="postgresql", password=None)
    password = {"PGPASSWORD": database.url.password} if database.url.password else {}
    try:
        subprocess.run(
            ["pg_dump", "--format=custom", f"--file={copy}", f"--dbname={url}"],
            env=os.environ | password,
            capture_output=True,
            text=True,
            check=True,
        )
    except FileNotFoundError:
        raise StorageError("pg_dump was not found. Install the PostgreSQL client tools.") from None
    except subprocess.CalledProcessError as error:
        raise StorageError(f"pg_dump failed: {error.stderr.strip()}") from None
