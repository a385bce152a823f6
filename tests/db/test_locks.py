import pytest

from db import StorageError
from db.locks import sole_server

needs_postgresql = pytest.mark.postgres_only  # a file's lock cannot be lost


def end_connections(database):
    """What a restart of the server does."""
    with database.engine.connect() as connection:
        connection.exec_driver_sql(
            "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity "
            "WHERE datname = current_database() AND pid != pg_backend_pid()"
        )


def is_free(database):
    try:
        with sole_server(database):
            return True
    except StorageError:
        return False


def test_a_second_server_is_refused(database):
    with sole_server(database) as keep:
        keep()
        assert not is_free(database)


@needs_postgresql
def test_the_lock_is_taken_again_after_a_restart(database):
    with sole_server(database) as keep:
        end_connections(database)
        keep()
        assert not is_free(database)


@needs_postgresql
def test_a_server_that_lost_the_lock_to_another_stops(database):
    with sole_server(database) as keep:
        end_connections(database)
        with sole_server(database), pytest.raises(StorageError, match="took over"):
            keep()
