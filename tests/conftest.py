"""Fixtures for every package's tests."""

import os
import shutil
import uuid

import psycopg
import pytest
from hypothesis import settings

from bot.cli import tune_interpreter
from db.schema import open_database
from tests.clock import FakeClock

tune_interpreter()
settings.register_profile("quick", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("quick")

# A server on which the tests may create databases, as postgresql://USER@HOST:PORT
POSTGRES = os.environ.get("TEST_POSTGRES_URL")


def _administer(statement):
    with psycopg.connect(f"{POSTGRES}/postgres", autocommit=True) as connection:
        connection.execute(statement)


@pytest.fixture(scope="session")
def template(tmp_path_factory):
    """A migrated database that each test copies."""
    if POSTGRES:
        name = f"template_{uuid.uuid4().hex}"
        _administer(f"CREATE DATABASE {name}")
        open_database(f"{POSTGRES}/{name}").close()
        yield name
        _administer(f"DROP DATABASE {name}")
    else:
        path = tmp_path_factory.mktemp("template") / "template.db"
        open_database(f"sqlite:///{path}").close()
        yield path


@pytest.fixture
def database_url(template, tmp_path):
    if POSTGRES:
        name = f"test_{uuid.uuid4().hex}"
        _administer(f"CREATE DATABASE {name} TEMPLATE {template}")
        yield f"{POSTGRES}/{name}"
        _administer(f"DROP DATABASE {name} WITH (FORCE)")
    else:
        yield f"sqlite:///{shutil.copy(template, tmp_path / 'blindtrial.db')}"


@pytest.fixture
def database(database_url):
    database = open_database(database_url)
    yield database
    database.close()


@pytest.fixture
def clock():
    return FakeClock()


@pytest.fixture(scope="session")
def scrubber():
    from trial.secrets import Scrubber

    return Scrubber()
