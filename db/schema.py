"""Opening a database: create it, migrate it, or refuse it untouched."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path

from filelock import FileLock
from sqlalchemy import Connection, inspect
from sqlalchemy.exc import DBAPIError

from db import StorageError
from db.backup import backup
from db.engine import Database

MIGRATIONS = Path(__file__).with_name("migrations")


def open_database(url: str, migrations: Path = MIGRATIONS) -> Database:
    database = Database(url)
    # Files are named for their revision, which spares most starts the import of Alembic.
    known = sorted(file.name[:4] for file in migrations.glob("versions/[0-9]*.py"))
    try:
        if database.path and not database.path.exists():
            database.path.touch(mode=0o600)  # SQLite gives its side files the same mode
        with database.engine.connect() as connection:
            revision = _revision(connection)
        if revision is not None and revision not in known:
            raise StorageError(
                f"The database has format {revision}, from a newer Blindtrial; this one reads up "
                f"to {known[-1]}. Nothing was changed. Upgrade Blindtrial."
            )
        if revision != known[-1]:
            _migrate(database, migrations, known[-1])
        if database.path:
            with database.engine.connect() as connection:
                connection.exec_driver_sql("PRAGMA journal_mode = WAL")
    except (DBAPIError, OSError) as error:
        cause = str(getattr(error, "orig", error)).splitlines()[0]
        raise StorageError(
            f"Cannot open the database {database.path or database.url.set(query={})}: {cause}. "
            "Check database_url."
        ) from None
    return database


def _revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    return connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()


def _migrate(database: Database, migrations: Path, head: str) -> None:
    from alembic import command
    from alembic.config import Config

    path = database.path
    alone: AbstractContextManager[object] = (
        FileLock(f"{path}.migrating", mode=0o600) if path else nullcontext()
    )
    with alone, database.engine.connect() as connection:
        if path:
            revision = _revision(connection)
            if revision not in (None, head):
                backup(database, Path(f"{path}.format-{revision}.bak"), replace=True)
            # With foreign keys on, rebuilding a table would delete its children.
            connection.exec_driver_sql("PRAGMA foreign_keys = OFF")
            connection.exec_driver_sql("BEGIN IMMEDIATE")
        else:
            connection.exec_driver_sql("SELECT pg_advisory_xact_lock(1)")
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(migrations).replace("%", "%%"))
        with _keeping_id_counters(connection) if path else nullcontext():
            command.upgrade(config, "head")
        if path and connection.exec_driver_sql("PRAGMA foreign_key_check").first():
            raise StorageError("The migration would break the data, so it was undone. Report this.")
        connection.commit()
        if path:
            with suppress(DBAPIError):  # on a full disk the file only stays larger
                connection.exec_driver_sql("VACUUM")
    database.close()  # no connection with foreign keys off stays in the pool


@contextmanager
def _keeping_id_counters(connection: Connection) -> Iterator[None]:
    """SQLite restarts a rebuilt table's ids after its last row, and would reuse a deleted one's."""
    has_counters = inspect(connection).get_table_names(sqlite_include_internal=True)
    query = "SELECT name, seq FROM sqlite_sequence"
    before = connection.exec_driver_sql(query).all() if "sqlite_sequence" in has_counters else []
    yield
    for name, counter in before:
        run = connection.exec_driver_sql
        run("DELETE FROM sqlite_sequence WHERE name = ? AND seq <= ?", (name, counter))
        if not run(f"{query} WHERE name = ?", (name,)).first():
            run("INSERT INTO sqlite_sequence VALUES (?, ?)", (name, counter))
