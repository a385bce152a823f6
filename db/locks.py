"""Making sure that one bot alone serves a database."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress

from filelock import FileLock, Timeout
from sqlalchemy import Connection
from sqlalchemy.exc import DBAPIError

from db import StorageError
from db.engine import Database

_TAKEN = "Another `blindtrial serve` or `chat` is already running on this database. Stop it first."
_TAKEN_OVER = "Another `blindtrial serve` took over while the database was away, so this one stops."
_HOLDER = """
    SELECT pid FROM pg_locks JOIN pg_database ON pg_database.oid = database
    WHERE datname = current_database() AND locktype = 'advisory' AND classid = 0 AND objid = 2
"""


@contextmanager
def sole_server(database: Database) -> Iterator[Callable[[], None]]:
    """The lock ends with the process, so a crash leaves nothing to clean up.

    Gives a function to call every few seconds, which raises StorageError if the lock is lost.
    """
    if database.path:
        try:
            held = FileLock(f"{database.path.resolve()}.serving", mode=0o600).acquire(timeout=0)
        except Timeout:
            raise StorageError(_TAKEN) from None
        with held:
            yield lambda: None
        return
    with closing(_SessionLock(database)) as lock:
        if not lock.take():
            raise StorageError(_TAKEN)
        yield lock.keep


class _SessionLock:
    """PostgreSQL drops it with its connection, at a restart for one."""

    def __init__(self, database: Database) -> None:
        self._engine = database.engine.execution_options(isolation_level="AUTOCOMMIT")
        self._connection: Connection | None = None
        self._backend: int | None = None  # the server's process that holds it for us

    def take(self) -> bool:
        self.close()
        self._connection = self._engine.connect()
        if self._ask("SELECT CAST(pg_try_advisory_lock(2) AS integer)"):
            self._backend = self._ask("SELECT pg_backend_pid()")
        # After a cut in the network, our old connection holds it until the server notices.
        return self._ask(_HOLDER) == self._backend

    def keep(self) -> None:
        with suppress(DBAPIError):
            if self._connection and self._ask(_HOLDER) == self._ask("SELECT pg_backend_pid()"):
                return
        with suppress(DBAPIError):  # while the database is away, nobody can take it
            if not self.take():
                raise StorageError(_TAKEN_OVER)

    def close(self) -> None:
        if connection := self._connection:
            self._connection = None
            connection.invalidate()  # back in the pool it would keep the lock
            connection.close()

    def _ask(self, query: str) -> int | None:
        assert self._connection
        with self._connection.begin():
            return self._connection.exec_driver_sql(query).scalar()
