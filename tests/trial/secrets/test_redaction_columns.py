"""Redaction reaches every column that can hold words, also one that is added later."""

from datetime import UTC, date, datetime

import pytest
from sqlalchemy import JSON, Enum, LargeBinary, UniqueConstraint
from sqlmodel import SQLModel

import db.tables  # noqa: F401
from db.tables.secrets import worded_columns
from trial.cases import store
from trial.secrets import redaction
from trial.secrets.memory import Memory
from trial.secrets.stored import Derived

SECRET = "plum-otter-walnut"
COLUMNS = [table.columns[name] for table, names in worded_columns().items() for name in names]
PLAIN = {int: 1, float: 1.0, bool: False, bytes: b"", date: date(2026, 1, 1)}


@pytest.mark.parametrize("column", COLUMNS, ids=str)
def test_a_column_that_code_looks_up_by_is_declared_structural(column):
    unique = [c for c in column.table.constraints if isinstance(c, UniqueConstraint)]
    looked_up = any(column.name in key.columns for key in (*unique, *column.table.indexes))

    assert not (column.primary_key or column.foreign_keys or looked_up), "see db/tables/secrets.py"
    assert not isinstance(column.type, Enum), "see db/tables/secrets.py"


def test_a_row_in_every_table_loses_the_secret_from_every_column(database):
    if not database.path:
        pytest.skip("made-up rows need SQLite's switch for constraints")
    worded, memory = set(COLUMNS), Memory(database)
    with database.write() as session:
        connection = session.connection()
        connection.exec_driver_sql("PRAGMA ignore_check_constraints = ON")
        for table in SQLModel.metadata.sorted_tables:
            if table.name in ("known_secret", "secret_key"):
                continue
            row = {c.name: secret_for(c) if c in worded else filler_for(c) for c in table.columns}
            connection.execute(table.insert().values(row))

    with database.write() as session:
        found = redaction.survey(session, SECRET, None, redaction.OPERATOR)
        redaction.apply(
            session, found, memory, Derived(store.describe, store.digest, lambda *_: None)
        )

    with database.read() as session:
        stored = {
            c: session.connection().execute(c.table.select()).mappings().all() for c in COLUMNS
        }
    assert [str(c) for c, rows in stored.items() if SECRET in repr([r[c] for r in rows])] == []


def secret_for(column):
    if column.name == "buttons":
        return [[[SECRET, "case:1", None]]]
    if column.name == "steps":
        return [{"action": f"login {SECRET}", "result": SECRET}]
    if isinstance(column.type, JSON):
        return {"texts": [SECRET]}
    return SECRET.encode() if isinstance(column.type, LargeBinary) else f"with {SECRET}"


def filler_for(column):
    """Every id is 1, so that each foreign key finds its row."""
    if isinstance(column.type, Enum):
        return column.type.enums[0]
    if column.name == "source":
        return "outside"
    kind = getattr(column.type, "impl", column.type).python_type
    return datetime(2026, 1, 1, tzinfo=UTC) if kind is datetime else PLAIN.get(kind, "x")
