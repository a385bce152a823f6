import pytest

from bot.report.data import usher_json
from tests.bot.chat.test_notes import store_note
from tests.bot.harness import BEN, CY, GROUP, completion, data_of
from usher.precision import precision
from usher.topics import Topic

FACT, QUESTION = "The frontend is built with pnpm", "how do I build the frontend?"


def judged(team):
    services = team.services
    with services.database.read() as session:
        audit = precision(session, services.settings.usher, team.clock.now()).audit
    return audit.correct, audit.total


@pytest.fixture
async def card(team):
    for number in range(3):
        team.services.usher.fire(Topic(GROUP, 1), f"service{number} needs a queue")
    return await team.send("/audit", CY)


async def ask(team, answer):
    store_note(team, FACT)
    team.tool.respond = lambda *_: completion(answer)
    await team.post(f"/ask {QUESTION}", BEN)


async def test_the_audit_hides_the_credit_and_feeds_the_report(team):
    await ask(team, FACT)
    assert usher_json(team.services)["acted"] == 1

    card = await team.send("/audit", CY)

    assert FACT in card.text and QUESTION in card.text and "redit" not in card.text
    assert "No signal is waiting" in (await team.tap(card, "Not useful")).text
    page = (await team.tap(await team.post("/report"), "Usher")).text
    assert "Audit: 0/1 (0%)" in page and "Credited but not useful: 1/1" in page


async def test_a_card_shows_all_that_followed_in_the_chat_or_else_in_a_file(team):
    await ask(team, "First some background. " * 250 + "So run pnpm.")

    await team.send("/audit", CY)

    assert "So run pnpm." in team.heard(CY)

    await team.post("/ask again?", BEN)

    card = await team.send("/audit", CY)

    assert "the file above has all" in card.text
    assert team.from_bot(CY)[-2].file.count(b"So run pnpm.") == 2


async def test_a_double_tap_does_not_judge_the_next_card(team, card):
    following = await team.tap(card, "Useful")

    await team.tap(following, "Useful")
    assert "double tap" in team.toast and judged(team) == (1, 1)

    team.clock.advance(seconds=2)
    await team.tap(following, "Useful")
    assert judged(team) == (2, 2)


async def test_undo_takes_the_mark_back_and_gives_the_same_card(team, card):
    shown = card.text
    following = (await team.tap(card, "Useful")).text
    saved = team.from_bot(CY)[-2]
    undo = data_of(saved, "Undo")

    again = await team.tap(saved, "Undo")

    assert again.text == shown and judged(team) == (0, 0)
    assert "undone already" in await team.press(saved, undo)
    team.clock.advance(seconds=2)
    assert (await team.tap(again, "Not useful")).text == following and judged(team) == (0, 1)


async def test_undo_ends_after_ten_minutes(team, card):
    await team.tap(card, "Useful")
    team.clock.advance(minutes=11)

    await team.tap(team.from_bot(CY)[-2], "Undo")

    assert "too late" in team.toast and judged(team) == (1, 1)
