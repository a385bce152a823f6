"""Connections and transactions, alike on SQLite and PostgreSQL."""

import asyncio
import sqlite3
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Concatenate, ParamSpec, TypeVar

from sqlalchemy import URL, event, make_url
from sqlalchemy.exc import ArgumentError
from sqlmodel import Session, create_engine

from db import StorageError

P = ParamSpec("P")
T = TypeVar("T")

BUSY_SECONDS = 10
# Telegram's ids have at most 52 bits, so the local page's are never those of a real chat.
FIRST_LOCAL_ID = 2**52
_LOG_BYTES = 4 * 2**20
_WRITE_LOCK = 0x626C696E64  # any number that no other user of the database locks


class Database:
    """Opens no connection and changes no schema by itself: see `db.schema.open_database`."""

    def __init__(self, url: str) -> None:
        self.url = _parse(url)
        self.path = None if self.url.drivername != "sqlite" else Path(self.url.database or "")
        self.engine = create_engine(
            self.url,
            hide_parameters=True,  # or a database error would put case text in the log
            pool_pre_ping=self.path is None,
            max_overflow=40,
            connect_args={"timeout": BUSY_SECONDS} if self.path else {"connect_timeout": 10},
        )
        self.is_local = False  # this process serves the local page, and not Telegram
        self._info = {"reaches": self.reaches}
        self.before_commit: list[Callable[[Session], None]] = []  # each may add to any write
        # SQLite makes waiting writers poll; a lock hands over at once.
        self._writer = threading.Lock() if self.path else nullcontext()
        if self.path:
            event.listen(self.engine, "connect", _configure_sqlite)
            self._reading = self.engine
        else:
            # A reader in a transaction would hold table locks, which a purge waits for.
            self._reading = self.engine.execution_options(isolation_level="AUTOCOMMIT")

    @contextmanager
    def read(self) -> Iterator[Session]:
        """A session that waits for no writer, and never stores a change to its rows."""
        with Session(self._reading, autoflush=False, info=self._info) as session:
            yield session

    @contextmanager
    def write(self, *, row_locks: bool = False) -> Iterator[Session]:
        """One transaction, committed on leaving. Never nest it or hold it across an `await`.

        Writers take turns, so a rule may read, decide and write without a race. With
        `row_locks` the caller locks its own rows instead, and PostgreSQL runs it beside others.
        """
        with self._writer, Session(self.engine, expire_on_commit=False, info=self._info) as session:
            if self.path:
                session.connection().exec_driver_sql("BEGIN IMMEDIATE")
            else:
                # Row lockers share the lock with each other, and still wait for a sole writer.
                mode = "_shared" if row_locks else ""
                session.connection().exec_driver_sql(
                    f"SELECT pg_advisory_xact_lock{mode}({_WRITE_LOCK})"
                )
            yield session
            for addition in self.before_commit:
                addition(session)
            session.commit()

    async def look(
        self, query: Callable[Concatenate[Session, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """`read` for the event loop: calls `query` with a session, in a thread."""

        def run() -> T:
            with self.read() as session:
                return query(session, *args, **kwargs)

        return await asyncio.to_thread(run)

    async def change(
        self, work: Callable[Concatenate[Session, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """`write` for the event loop: calls `work` with a transaction, in a thread."""

        def run() -> T:
            with self.write() as session:
                return work(session, *args, **kwargs)

        return await asyncio.to_thread(run)

    def reaches(self, chat_id: int) -> bool:
        """Whether a group or a person is on the side that this process serves.

        What belongs to the other side, Telegram or the local page, waits until that is served.
        """
        return (abs(chat_id) >= FIRST_LOCAL_ID) == self.is_local

    def close(self) -> None:
        self.engine.dispose()


def _parse(text: str) -> URL:
    try:
        url = make_url(text)
    except (ArgumentError, ValueError):
        url = URL.create("unknown")
    if url.get_backend_name() in ("postgresql", "postgres"):
        return url.set(drivername="postgresql+psycopg")
    if url.get_backend_name() == "sqlite" and url.database not in (None, "", ":memory:"):
        return url.set(drivername="sqlite")
    raise StorageError("database_url must be sqlite:///FILE or postgresql://USER@HOST/NAME.")


def _configure_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    connection.isolation_level = None  # `write` begins transactions itself
    connection.execute("PRAGMA foreign_keys = ON")
    connection.execute("PRAGMA synchronous = FULL")  # "Saved" must outlive a power cut
    connection.execute("PRAGMA secure_delete = ON")  # a redacted secret must leave the file
    # Without a limit the log file stays as large as the largest transaction made it.
    connection.execute(f"PRAGMA journal_size_limit = {_LOG_BYTES}")
