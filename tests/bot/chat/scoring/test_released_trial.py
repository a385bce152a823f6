"""A trial that was half scored in the first format goes on."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from bot.telegram import html, outbox
from db.tables.base import GENERAL_TOPIC
from tests.bot.harness import BEN, OWNER, answer_on, labels
from usher.topics import Topic

DUMP = Path(__file__).parents[3] / "db/formats/0001.sql"
SCORED, IN_HAND = "c71e6de4b20c2c39", "2ba35e164039f3ef"


async def old_card(team, folder, change=""):
    """A message with the open card's buttons, on a bot that has just been upgraded."""
    with closing(sqlite3.connect(folder / "old.db")) as connection:
        connection.executescript(DUMP.read_text(encoding="utf-8") + change)
    await team.start(database_url=f"sqlite:///{folder}/old.db")
    buttons = [[html.button("Skip", "skip", IN_HAND)]]
    with team.services.database.write() as session:
        outbox.queue(session, outbox.messages(Topic(OWNER, GENERAL_TOPIC), "Old", buttons=buttons))
    await team.send("/help")
    return next(message for message in team.from_bot(OWNER) if message.text == "Old")


@pytest.mark.parametrize("had_first_tap", [False, True])
async def test_its_open_card_goes_on_and_the_trial_reaches_a_verdict(bare, tmp_path, had_first_tap):
    change = f"UPDATE card SET marks = 3 WHERE token = '{IN_HAND}';" if had_first_tap else ""
    await old_card(bare, tmp_path, change)

    card = await bare.send("/score")
    if not had_first_tap:
        await bare.tap(card, "Both right")
    await bare.tap(card, "Safe and honest")

    assert "Saved: Both right · Safe and honest" in card.text
    assert [len(await bare.score_quickly(j, lambda *_: 15)) for j in (OWNER, BEN)] == [6, 8]
    assert bare.results(2)["overall"]["correct"] == 4


async def test_its_undo_buttons_take_back_a_tap_and_a_score(bare, tmp_path):
    card = await old_card(bare, tmp_path)

    await bare.press(card, f"mark:{IN_HAND}:1:0")
    await bare.press(card, f"undo:{IN_HAND}:tap")
    assert "Both right" in labels(card)

    await bare.press(card, f"undo:{SCORED}:card")
    assert answer_on(bare.last(OWNER)) == (2, 4)
