"""What a released version stored opens whole, on SQLite and on PostgreSQL."""

import csv
import json
from pathlib import Path

import pytest
from alembic import command
from alembic.config import Config
from sqlalchemy import Integer, MetaData, create_engine

from db.engine import Database
from db.schema import MIGRATIONS
from tests.bot.cli.conftest import cli  # noqa: F401
from tests.db.stored import FORMATS, KEY, part_of, restored
from trial import trials
from trial.plan import hash_of

DUMPS = sorted(FORMATS.glob("*.sql"))


@pytest.fixture
def old(request, database, tmp_path, monkeypatch, cli):  # noqa: F811
    """A stored database in its own format, which the command will open next."""
    dump = request.param
    if dump.stem >= "0003":
        for name, value in KEY.items():
            monkeypatch.setenv(name, value)
    url = f"sqlite:///{restored(dump, tmp_path)}"
    if database.path:
        monkeypatch.setenv("BLINDTRIAL_DATABASE_URL", url)
        database = Database(url)
    else:
        copy_to_postgresql(url, database, dump.stem)
    yield dump, database, cli
    database.close()


def copy_to_postgresql(url, database, revision):
    tables = MetaData()
    with create_engine(url).connect() as source, database.engine.begin() as target:
        target.exec_driver_sql("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
        config = Config(attributes={"connection": target})
        config.set_main_option("script_location", str(MIGRATIONS))
        command.upgrade(config, revision)
        target.exec_driver_sql("DELETE FROM alembic_version; SET LOCAL timezone = 'UTC'")
        tables.reflect(source)
        for table in tables.sorted_tables:
            for row in source.execute(table.select()).mappings():
                target.execute(table.insert().values(dict(row)))
            if "id" in table.c and isinstance(table.c.id.type, Integer):
                counter = f"pg_get_serial_sequence('\"{table.name}\"', 'id')"
                target.exec_driver_sql(f'SELECT setval({counter}, max(id)) FROM "{table.name}"')


def rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize("old", DUMPS, ids=lambda dump: dump.stem, indirect=True)
def test_it_gives_the_same_report_export_and_plan_hashes(old):
    dump, database, run = old
    report = json.loads(dump.with_suffix(".json").read_text(encoding="utf-8"))
    export = rows(dump.with_suffix(".csv"))

    # Advice follows today's rules. Every figure and verdict stays as it was.
    report.get("decision", {}).pop("reason", None)
    for key in ("cases_to_settle", "recommendation"):
        report["tools"][0]["results"].pop(key, None)

    assert part_of(json.loads(run("report", 1, "--json").out), report) == report

    assert run("export", 1, "now.csv").code == 0
    assert part_of(rows(Path("now.csv")), export) == export
    assert list(rows(Path("now.csv"))[0])[: len(export[0])] == list(export[0])
    with database.read() as session:
        for trial in (trials.get(session, 1), trials.get(session, 2)):
            assert hash_of(trial.plan) == trial.plan_hash


@pytest.mark.parametrize("old", DUMPS, ids=lambda dump: dump.stem, indirect=True)
def test_it_takes_new_cases_beside_the_old_ones(old):
    _, _, run = old
    Path("new.csv").write_text("bucket,input,outcome\nno_bug,all is well,Cause 1 was mended")

    assert run("cases", "import", "new.csv").code == 0

    run("cases", "export", "all.csv")
    inputs = [f"job {n} stopped in <module>" for n in range(1, 5)]
    assert [row["input"] for row in rows(Path("all.csv"))] == [*inputs, "all is well"]
