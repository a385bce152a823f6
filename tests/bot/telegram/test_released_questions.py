"""What people had open when format 0002 was stored goes on after the upgrade."""

import sqlite3
from contextlib import closing

import pytest

from db.tables.runs import Deal
from tests.bot.harness import CY, GROUP, OWNER
from tests.db.stored import FORMATS

MANUAL_TRIAL = """
UPDATE trial SET state = 'running',
    plan = json_set(plan, '$.tools[0].settings', json('{"kind": "manual"}')) WHERE id = 2;
UPDATE run SET state = 'waiting', answer_id = NULL WHERE id IN (10, 11);
INSERT INTO deal VALUES (1, 9, 1001, 'saved', '2026-12-01 12:00:00', 1, '', 'Saved before');
INSERT INTO deal VALUES (2, 10, 1001, 'open', '2026-12-01 12:00:00', 0, '', '');
INSERT INTO sentmessage VALUES (1001, 7, 'answer:2', '2026-12-01 12:00:00');
"""


async def upgraded(team, folder, change=""):
    with closing(sqlite3.connect(folder / "old.db")) as connection:
        connection.executescript((FORMATS / "0002.sql").read_text(encoding="utf-8") + change)
    await team.start(database_url=f"sqlite:///{folder}/old.db")


async def test_an_open_draft_takes_the_next_message(bare, tmp_path):
    await upgraded(bare, tmp_path)

    await bare.send("and goes on\nOutcome: harmless", CY)

    assert (await bare.save_draft(CY)).input == "A draft that is still open\nand goes on"


async def test_a_draft_in_a_group_stays_there(bare, tmp_path):
    await upgraded(bare, tmp_path, f"UPDATE draft SET chat_id = {GROUP};")

    offer = await bare.post("and goes on", CY)

    assert "I have 2 lines" in (await bare.tap(offer, "Add it after all", CY)).text


@pytest.mark.parametrize("until", ["2020-01-01", "2999-01-01"])
async def test_an_open_run_takes_its_reply(bare, tmp_path, until):
    asked = f"INSERT INTO expectation VALUES (1001, 'answer:2:1:6', 'f', '{until} 00:00:00');"
    await upgraded(bare, tmp_path, MANUAL_TRIAL + asked)

    await bare.tap(await bare.send("Brought after", OWNER), "Done")

    saved = [deal.text for deal in bare.rows(Deal) if deal.state == "saved"]
    assert saved == ["Saved before", "Brought after"]
