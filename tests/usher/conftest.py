"""An usher on the real database, and short ways to look at what it did."""

from datetime import date

import pytest
from sqlalchemy import select
from sqlmodel import SQLModel

from db.tables.trials import Trial, TrialCase
from usher import UsherSettings
from usher.notes import add_note
from usher.precision import precision
from usher.signals import recent_signals
from usher.usher import Usher


@pytest.fixture
def make_usher(database, scrubber, clock):
    return lambda **settings: Usher(database, scrubber, clock, UsherSettings(**settings))


@pytest.fixture
def usher(make_usher):
    return make_usher()


@pytest.fixture
def figures(database, clock):
    def read(topic=None, **settings):
        with database.read() as session:
            return precision(session, UsherSettings(**settings), clock.now(), topic)

    return read


@pytest.fixture
def signals(database):
    def read(topic=None):
        with database.read() as session:
            return recent_signals(session, topic, 1000)

    return read


@pytest.fixture
def note(database, clock):
    def write(text, topic):
        with database.write() as session:
            return add_note(session, text, 7, topic, clock.now())[0]

    return write


@pytest.fixture
def stored(database):
    """Every value in the usher's tables, as one lower-case string."""

    def read():
        tables = [t for name, t in SQLModel.metadata.tables.items() if name.startswith("usher_")]
        with database.engine.connect() as connection:
            rows = [tuple(row) for table in tables for row in connection.execute(select(table))]
        return repr(rows).lower()

    return read


@pytest.fixture
def trial_with_case(database, clock):
    def create(state, title="Invoice export hangs", log=None):
        with database.write() as session:
            now = clock.now()
            trial = Trial(
                state=state, plan={}, plan_hash="p", set_hash="s", locked_at=now, started_at=now
            )
            session.add(trial)
            session.flush()
            case = TrialCase(
                trial_id=trial.id,
                case_id=12,
                bucket="fixed_bug",
                title=title,
                date=date(2026, 11, 1),
                digest="d" * 64,
                input=log
                or "The invoice export hangs. Worker heartbeat timeout after 300 seconds.",
                outcome="A mutex deadlock in the ledger renderer",
            )
            session.add(case)
            return trial.id

    return create
