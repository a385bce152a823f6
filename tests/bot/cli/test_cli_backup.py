import asyncio
import shutil
import stat
import subprocess
from pathlib import Path

from sqlalchemy import inspect

from tests.bot.harness import OWNER, PASS, make_cases
from tests.conftest import POSTGRES


def restore(backup, database_url):
    """As docs/operations.md says."""
    if POSTGRES:
        server, _, name = database_url.rpartition("/")
        for program in ("dropdb", "createdb"):
            subprocess.run([program, f"--maintenance-db={server}/postgres", name], check=True)
        restoring = ["pg_restore", "--single-transaction", "--no-owner", "--dbname", database_url]
        subprocess.run([*restoring, backup], check=True)
    else:
        for suffix in ("", "-wal", "-shm"):
            Path(f"blindtrial.db{suffix}").unlink(missing_ok=True)
        shutil.copy(backup, "blindtrial.db")


async def test_a_backup_made_while_the_bot_runs_restores_cards_and_marks(cli, team):
    await team.lock("/trial judges=1", make_cases(2))
    await team.score(OWNER, most=3)
    before = team.json()

    result = await asyncio.to_thread(cli, "backup", "copy")
    await team.tap(await team.post("/abandon"), "Yes")
    await team.stop()
    with team.services.database.write() as session:  # as a newer format would leave
        session.connection().exec_driver_sql("CREATE TABLE newer (id INTEGER REFERENCES trial)")
    team.services.database.close()
    restore("copy", team.database_url)
    await team.start()

    assert result.code == 0 and stat.S_IMODE(Path("copy").stat().st_mode) == 0o600
    assert team.json() == before
    assert not inspect(team.services.database.engine).has_table("newer")
    await team.mark(team.last(OWNER), PASS)
    await team.let_scores_count()
    assert team.results()["overall"]["correct"] == 2


def test_a_backup_overwrites_nothing(cli):
    Path("copy").write_text("earlier")

    assert "already exists" in cli("backup", "copy").err
    assert Path("copy").read_text() == "earlier"


def test_a_backup_in_the_wrong_folder_fails_instead_of_copying_nothing(cli, monkeypatch):
    monkeypatch.setenv("BLINDTRIAL_DATABASE_URL", "sqlite:///elsewhere.db")

    assert "There is no database" in cli("backup", "copy").err
    assert not Path("copy").exists() and not Path("elsewhere.db").exists()
