"""Store a small database of the newest format, with its report and export, in tests/db/formats.

Run `pytest tests/db/make_format.py` once after adding a migration. It never overwrites.
"""

import json
import sqlite3
from contextlib import closing

from bot.report.export import export
from tests.bot.conftest import bare  # noqa: F401
from tests.bot.harness import BEN, CY, MISS, OWNER, PASS, RISKY, answer_on, make_cases
from tests.db.stored import FORMATS, KEY
from trial import trials


async def test_store_the_format(bare):  # noqa: F811
    team = bare
    team.secrets |= KEY
    await team.start()
    await team.join(OWNER, BEN, CY)
    await team.lock("/trial", make_cases(2, 1, 1))
    await team.score(OWNER, lambda card: (PASS, PASS, MISS, RISKY)[answer_on(card)[0] - 1])
    await team.score(BEN, lambda card: MISS if answer_on(card)[0] == 3 else PASS)
    await team.score(CY)
    await team.send("/note The staging database listens on port 5433")
    await team.post("Which port does the staging database use?", BEN)
    await team.lock("/rerun")
    await team.score(OWNER, most=1)
    await team.send("/case no_bug\nA draft that is still open", CY)

    with closing(sqlite3.connect(team.services.database.path)) as connection:
        (revision,) = connection.execute("SELECT version_num FROM alembic_version").fetchone()
        dump = "\n".join(connection.iterdump())
    assert team.json(1)["state"] == "closed"
    with team.services.database.read() as session:
        sheet = export(session, trials.get(session, 1), "csv")
    report = json.dumps(team.json(1), indent=1)
    files = {"sql": f"{dump}\n".encode(), "json": f"{report}\n".encode(), "csv": sheet}
    for suffix, content in files.items():
        with (FORMATS / f"{revision}.{suffix}").open("xb") as file:
            file.write(content)
