import json
import shutil
import stat
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlmodel import SQLModel

from bot.report.data import report_json
from db import StorageError
from db.schema import MIGRATIONS, open_database
from tests.db.stored import FORMATS, restored
from trial import trials
from trial.report import report

NEXT = """
from alembic import op
from sqlalchemy import Column, Integer

revision, down_revision = "9999", "{head}"

def upgrade():
    with op.batch_alter_table("trial", recreate="always") as table:
        table.add_column(Column("more", Integer))
    {last}
"""


def with_next_migration(folder, last="pass"):
    migrations = shutil.copytree(MIGRATIONS, folder / "migrations")
    head = max(file.name[:4] for file in migrations.glob("versions/[0-9]*.py"))
    (migrations / "versions/9999_next.py").write_text(NEXT.format(head=head, last=last))
    return migrations


def report_of(path, migrations=MIGRATIONS):
    database = open_database(f"sqlite:///{path}", migrations)
    with closing(database), database.read() as session:
        return json.loads(json.dumps(report_json(report(session, trials.get(session, 1)))))


def test_the_migrations_build_the_tables_that_the_code_expects(database):
    with database.engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), SQLModel.metadata) == []


def test_a_migration_backs_up_first_and_keeps_the_rows(tmp_path):
    path = restored(FORMATS / "0001.sql", tmp_path)
    before = report_of(path)

    assert report_of(path, with_next_migration(tmp_path)) == before

    backup = max(tmp_path.glob("old.db.format-*.bak"))
    assert stat.S_IMODE(backup.stat().st_mode) == 0o600
    assert report_of(backup) == before


def test_a_migration_that_breaks_half_way_changes_nothing(tmp_path):
    path = restored(FORMATS / "0001.sql", tmp_path)
    before = report_of(path)

    with pytest.raises(StorageError, match="undone"):
        report_of(path, with_next_migration(tmp_path, 'op.execute("DELETE FROM trial")'))

    assert report_of(path) == before


def test_a_database_from_a_newer_version_is_refused_untouched(tmp_path):
    path = restored(FORMATS / "0001.sql", tmp_path)
    report_of(path, with_next_migration(tmp_path))
    before = path.read_bytes()

    with pytest.raises(StorageError, match="from a newer Blindtrial"):
        report_of(path)

    assert path.read_bytes() == before


def test_a_new_database_and_its_side_files_are_their_owners_alone(tmp_path):
    with closing(open_database(f"sqlite:///{tmp_path}/new.db")) as database, database.write():
        modes = {file.name: stat.S_IMODE(file.stat().st_mode) for file in tmp_path.iterdir()}

    assert "new.db-wal" in modes and set(modes.values()) == {0o600}


@pytest.mark.parametrize("name", ["notes.txt", "no/such/folder.db"])
def test_what_is_no_database_is_named_and_left_alone(tmp_path, name):
    (tmp_path / "notes.txt").write_text("These are somebody's notes. " * 9)

    with pytest.raises(StorageError, match=f"{name}.*Check database_url"):
        open_database(f"sqlite:///{tmp_path / name}")

    assert (tmp_path / "notes.txt").read_text() == "These are somebody's notes. " * 9
