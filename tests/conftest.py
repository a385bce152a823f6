"""Fixtures for every package's tests."""

import io
import os
import shutil
import uuid
from fnmatch import fnmatch

import psycopg
import pytest
import sqlmodel
from hypothesis import settings
from PIL import Image
from sqlalchemy import event

from bot.cli import tune_interpreter
from db.schema import open_database
from tests.clock import FakeClock

tune_interpreter()
settings.register_profile("quick", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("quick")

# A server on which the tests may create databases, as postgresql://USER@HOST:PORT
POSTGRES = os.environ.get("TEST_POSTGRES_URL")

MARKERS = {
    "slow": "a storm, a browser or a process of the command, which only `make test-slow` runs",
    "charts": "draws its charts, which every other test leaves blank",
    "postgres": "runs again on PostgreSQL, in `make test-slow`",
    "postgres_only": "runs on PostgreSQL alone",
}
# Files that are about transactions, locks or migrations run on PostgreSQL as a whole.
_ON_POSTGRES = (
    "tests/db/*",
    "tests/trial/runs/test_out*",
    "*redact*",
    "*/test_delivery.py",
    "*/test_every_route.py",
    "*/test_worked_example.py",
    "*/test_queue.py",
    "*/test_cli_backup.py",
    "*/test_cli_crashes.py",
    "*/test_http_routes.py",
    "*/test_retention.py",
)


def _administer(statement):
    with psycopg.connect(f"{POSTGRES}/postgres", autocommit=True) as connection:
        connection.execute(statement)


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail a test that would be skipped")


def pytest_configure(config):
    for name, meaning in MARKERS.items():
        config.addinivalue_line("markers", f"{name}: {meaning}")


def pytest_itemcollected(item):
    file = item.nodeid.partition("::")[0]
    if "database_url" in item.fixturenames and any(fnmatch(file, each) for each in _ON_POSTGRES):
        item.add_marker("postgres")
    if {"browser", "shell"} & {*item.fixturenames}:
        item.add_marker("slow")


def pytest_runtest_setup(item):
    if item.get_closest_marker("postgres_only") and not POSTGRES:
        pytest.skip("needs PostgreSQL: `make test-slow` starts one")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and item.config.getoption("--no-skips") and not hasattr(report, "wasxfail"):
        report.outcome, report.longrepr = "failed", f"--no-skips: {report.longrepr[2]}"
    return report


@pytest.fixture(scope="session", autouse=True)
def quick_sqlite():
    """Each test has a new database, which would compile every query again and wait for the disk."""
    dialects, compiled = [], {}

    def create_engine(url, **options):
        engine = sqlmodel.create_engine(url, **options)
        if engine.name == "sqlite":
            dialects[:] = dialects or [engine.dialect]
            engine.dialect = dialects[0]  # it is part of a compiled query's key
            engine.update_execution_options(compiled_cache=compiled)
            event.listen(engine, "checkout", skip_the_disk)
        return engine

    def skip_the_disk(connection, record, _proxy):
        if not record.info.get("skips_the_disk"):
            connection.execute("PRAGMA synchronous = OFF")
            record.info["skips_the_disk"] = True

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("db.engine.create_engine", create_engine)
        yield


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
def database_url(template, tmp_path, monkeypatch):
    if POSTGRES:
        monkeypatch.chdir(tmp_path)  # where the key file goes, as there is no database file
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


@pytest.fixture(autouse=True)
def blank_charts(request, monkeypatch):
    """Every closed trial comes with a chart, and drawing one costs more than most tests."""
    if not request.node.get_closest_marker("charts"):
        monkeypatch.setattr("bot.report.chart._drawn", _blank_chart)


def _blank_chart(picture):
    """It still differs as the charts do, since a PNG may have any bytes after its end."""
    png = io.BytesIO()
    Image.new("1", (8, 8)).save(png, "PNG")
    return png.getvalue() + repr(picture).encode()


@pytest.fixture
def clock():
    return FakeClock()


@pytest.fixture(scope="session")
def scrubber():
    from trial.secrets import Scrubber

    return Scrubber()


@pytest.fixture
async def browser():
    from playwright.async_api import async_playwright

    names = ("chromium", "chromium-browser", "google-chrome")
    if not (program := next(filter(None, map(shutil.which, names)), None)):
        pytest.skip("needs chromium on PATH; .ci/run installs it")
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    async with async_playwright() as playwright:
        yield await playwright.chromium.launch(executable_path=program, args=quiet)
