"""Making sure that one bot alone serves a database."""

from collections.abc import Iterator
from contextlib import contextmanager

from filelock import FileLock, Timeout

from db.engine import Database
from db.errors import StorageError

_TAKEN = "Another `blindtrial serve` is already running on this database. Stop that one first."


@contextmanager
def sole_server(database: Database) -> Iterator[None]:
    """The lock ends with the process, so a crash leaves nothing to clean up."""
    if database.path:
        try:
            held = FileLock(f"{database.path.resolve()}.serving", mode=0o600).acquire(timeout=0)
        except Timeout:
            raise StorageError(_TAKEN) from None
        with held:
            yield
        return
    with database.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
        if not connection.exec_driver_sql("SELECT pg_try_advisory_lock(2)").scalar():
            raise StorageError(_TAKEN)
        try:
            yield
        finally:
            connection.invalidate()  # back in the pool it would keep the lock
