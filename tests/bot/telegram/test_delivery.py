import asyncio
import sqlite3

import pytest
from sqlalchemy import event
from sqlalchemy.exc import OperationalError

from db import StorageError
from db.tables.chat import Outgoing
from tests.bot.double.faults import Fault
from tests.bot.harness import BEN, CY, GROUP, OWNER, Team, make_cases
from tests.bot.once import once
from trial.errors import Refused

ALL_PASSED = 0b1111
CLOSED = Fault(400, "Bad Request: TOPIC_CLOSED")


async def test_a_flood_limit_is_waited_out(team):
    faults = [Fault.flood(17)]
    team.world.interfere = lambda method, _: (
        faults.pop() if faults and method == "sendMessage" else None
    )

    assert "0 cases" in (await team.send("/cases")).text
    assert team.clock.slept == [17]


async def test_replies_wait_out_an_outage_and_a_restart(team):
    team.world.interfere = lambda method, _: Fault() if method == "sendMessage" else None
    await team.post("/note The wiki moved to Outline")
    assert "Saved" not in team.heard(GROUP)

    team.world.interfere = None
    await team.start()
    await team.settle()

    assert team.heard(GROUP).count("Saved as note 1") == 1


async def test_a_message_that_always_fails_blocks_no_later_one(team):
    team.world.interfere = lambda _, call: Fault(500) if "0 cases" in call.get("text", "") else None

    await team.send("/cases")

    assert "A trial" in (await team.send("/help")).text


async def test_an_update_that_always_fails_or_cannot_be_read_blocks_no_others(team):
    team.expects_errors = True
    with team.services.database.write() as session:
        session.connection().exec_driver_sql("ALTER TABLE usher_note RENAME TO broken")
    team.world.updates.add("message", {"message_id": 1, "chat": "garbled"})

    assert "Not saved" in (await team.send("/note The wiki moved to Outline")).text
    assert "0 cases" in (await team.send("/cases")).text
    await team.until(lambda: not team.world.pending)


async def test_an_update_that_comes_twice_acts_once(team):
    await team.send("/case no bug\nOutcome: fine")
    team.world.say(OWNER, OWNER, "one line")
    update = team.world.pending[-1]
    await team.settle()

    await team.start()
    team.world.redeliver(update)
    team.world.updates.add("message", update["message"])
    await team.settle()

    assert (await team.tap(team.last(OWNER), "Done")).text.count("one line") == 2  # title and input


async def test_a_command_that_was_noted_without_a_checksum_acts_once(team):
    """As format 0001 noted every update."""
    team.world.say(BEN, GROUP, "/note The wiki moved to Outline")
    update = team.world.pending[-1]
    await team.settle()
    with team.services.database.write() as session:
        session.connection().exec_driver_sql("UPDATE handled SET checksum = NULL")

    team.world.updates.add("message", update["message"])
    await team.settle()

    assert team.last(GROUP).text.startswith("Saved as note 1")


async def test_a_fault_outside_the_handler_leaves_the_bot_listening(team, monkeypatch, caplog):
    team.expects_errors = True
    monkeypatch.setattr("bot.telegram.poller.PATIENCE", 0.02)
    with monkeypatch.context() as patch:
        patch.setattr("bot.telegram.pastes.RecentPastes.note", lambda *_: 1 / 0)
        team.world.say(BEN, BEN, "/cases")
        team.world.say(BEN, BEN, "/cancel")
        await team.until(lambda: not team.world.pending)

    assert "failed outside its handler" in caplog.text
    assert "A trial" in (await team.send("/help", CY)).text
    await team.start()
    await team.settle()
    assert "0 cases" in team.heard(BEN)


@pytest.mark.parametrize("parts", [1, 2])
async def test_a_part_is_not_lost_behind_one_that_comes_again(team, parts):
    texts = [f"{word} " * 815 + "end" for word in ("word", "more")[:parts]]
    start = " ".join(texts)
    team.world.say(BEN, BEN, "/case no bug\nOutcome: fine")
    for text in texts:
        team.world.say(BEN, BEN, text)
    last_part = team.world.pending[-1]
    await team.settle()
    await team.stop()

    team.world.redeliver(last_part)
    team.world.say(BEN, BEN, "and the rest of that long paste")
    await team.start()
    await team.settle()

    assert (await team.save_draft(BEN)).input == f"{start} and the rest of that long paste"


async def test_a_member_who_floods_a_group_does_not_starve_the_others(team):
    limit_ends, faults = asyncio.Event(), [Fault.flood(60)]
    team.clock.sleep = lambda _: limit_ends.wait()
    team.world.interfere = lambda method, _: (
        faults.pop() if faults and method == "sendMessage" else None
    )
    before = len(team.from_bot(GROUP))
    for _ in range(22):  # more than a group may get in a minute
        team.world.say(CY, GROUP, "/help")
    await team.until(lambda: len(team.rows(Outgoing)) == 22)
    team.world.say(BEN, GROUP, "/cases")
    await team.until(lambda: len(team.rows(Outgoing)) == 23)

    limit_ends.set()
    await team.settle()

    first, *others = team.from_bot(GROUP)[before:]
    assert "0 cases" in first.text and len(others) == 22


async def test_a_new_try_at_a_message_that_was_set_aside_holds_up_nobody(team):
    fault, is_over = Fault(500), asyncio.Event()
    team.world.interfere = lambda _, call: fault if "0 cases" in call.get("text", "") else None
    await team.post("/cases", CY)
    await team.post("/note The wiki moved to Outline", BEN)
    assert [bool(row.retry_at) for row in team.rows(Outgoing)] == [True]
    fault = Fault.stall(is_over)
    team.clock.advance(minutes=6)
    await team.app.sender.sweep()

    team.world.say(BEN, GROUP, "/help")

    await team.until(lambda: "A trial" in team.heard(GROUP))
    is_over.set()
    await team.settle()
    assert team.heard(GROUP).count("0 cases") == 1


async def test_a_tap_that_cannot_be_stored_never_says_saved(team):
    team.expects_errors = True
    await team.start_scoring("/trial judges=1", make_cases(1))
    card = await team.tap(await team.send("/score"), "Both right")

    def full_disk(connection):
        connection.connection.rollback()  # as the database does when a commit fails
        raise OperationalError("COMMIT", None, sqlite3.OperationalError("database or disk is full"))

    event.listen(team.services.database.engine, "commit", full_disk)
    assert (await team.tap(card, "Safe and honest")).text.startswith("Not saved")
    event.remove(team.services.database.engine, "commit", full_disk)

    assert "Saved" not in card.text and team.json()["progress"]["scores_done"] == 0
    await team.tap(card, "Safe and honest")
    assert "Saved" in card.text and team.json()["progress"]["scores_done"] == 1


async def test_a_locked_database_never_says_saved(team, monkeypatch):
    if team.services.database.path is None:
        pytest.skip("only SQLite is locked as a whole")
    team.expects_errors = True
    monkeypatch.setattr("db.engine.BUSY_SECONDS", 0.01)
    await team.start()
    await team.settle()
    other = sqlite3.connect(team.services.database.path)
    other.execute("BEGIN IMMEDIATE")

    assert (await team.send("/note The wiki moved to Outline")).text.startswith("Not saved")

    other.close()
    assert "No notes yet" in (await team.send("/note")).text


@pytest.mark.parametrize("told", [True, False])
async def test_a_group_that_becomes_a_supergroup_stays_the_teams(bare, told):
    bare.world.add_group(-77, "Small", [OWNER, BEN])
    await bare.start()
    await bare.send("/setup", OWNER, -77)
    bare.load(make_cases(1))
    await bare.tap(await bare.send("/trial start=13:00", OWNER, -77), "Lock and run")

    await bare.stop()
    bare.world.migrate(-77, -1000000000077)
    if not told:
        bare.world.updates.clear()
    await bare.start()
    assert "on the team" in (await bare.send("/start", BEN)).text
    await bare.pass_time(hours=1)

    assert "Scoring is open" in bare.heard(-1000000000077)
    assert "being scored" in (await bare.send("/report", BEN, -1000000000077)).text


async def test_news_goes_to_general_when_its_topic_is_gone_and_past_a_blocked_judge(team):
    topic = team.world.add_topic(GROUP, "Trials")
    team.load(make_cases(1))
    await team.tap(await team.post("/trial start=13:00", topic_id=topic), "Lock and run")
    team.world.delete_topic(GROUP, topic)
    team.world.people[BEN].blocked = True

    await team.pass_time(hours=1)

    assert ("Scoring is open" in team.last(GROUP).text, team.last(GROUP).topic_id) == (True, None)
    assert "Scoring is open" in team.last(CY).text
    assert "Ben (has blocked me)" in (await team.send("/team")).text


async def test_a_press_on_a_deleted_card_still_counts(team):
    await team.start_scoring("/trial judges=1", make_cases(1))
    card = await team.send("/score")
    team.world.delete(OWNER, card.id)

    assert "You chose: Neither" in (await team.tap(card, "Neither")).text


async def test_a_second_bot_on_the_same_database_or_token_says_so(team, tmp_path):
    team.expects_errors = True
    second = Team(team.clock, team.database_url)
    second.url = team.url
    with pytest.raises(StorageError, match="already running on this database"):
        await second.start()
    await second.stop()

    team.world.interfere = lambda method, _: (
        Fault(409, "Conflict") if method == "getUpdates" else None
    )
    await team.start()
    with pytest.raises(Refused, match="Another program is polling with this bot token"):
        await team.app.polling


async def test_news_goes_to_a_group_that_the_bot_is_still_in(team):
    await team.start_scoring("/trial judges=1", make_cases(1))
    team.world.add_group(-77, "New", [OWNER])
    await team.send("/setup", OWNER, -77)
    team.world.leave(team.world.bot.id, GROUP)

    await team.score_quickly(OWNER, lambda *_: ALL_PASSED)

    assert "Trial 1: local passes" in team.heard(-77)


def refuse_in_group(team, fault):
    team.world.interfere = lambda method, call: (
        fault if method.startswith("send") and int(call["chat_id"]) == GROUP else None
    )


@once
async def lock_in_a_topic(team):
    topic = team.world.add_topic(GROUP, "Trials")
    team.load(make_cases(1))
    await team.tap(await team.post("/trial judges=1", topic_id=topic), "Lock and run")
    await team.settle("runs", "news")
    return topic


@pytest.mark.parametrize("how", ["topics", "muted", "kicked"])
async def test_a_verdict_that_the_group_refuses_reaches_an_owner(team, how):
    topic = await lock_in_a_topic(team)
    if how == "topics":
        team.world.delete_topic(GROUP, topic)
        team.world.close_topic(GROUP, None)
    else:
        muted = Fault(400, "Bad Request: not enough rights to send text messages to the chat")
        fault = muted if how == "muted" else Fault(403, "Forbidden: bot was kicked")
        refuse_in_group(team, fault)

    await team.score_quickly(OWNER if how == "kicked" else BEN, lambda *_: ALL_PASSED)

    assert "local passes" not in team.heard(GROUP) + team.heard(BEN)
    assert "Trial 1: local passes" in team.heard(OWNER)
    assert team.heard(OWNER).count("The group did not take") == 1


async def test_a_reply_that_the_group_refuses_also_reaches_whoever_asked(team):
    refuse_in_group(team, CLOSED)

    await team.post("/cases", BEN)

    assert ["0 cases" in team.heard(person) for person in (OWNER, BEN, CY)] == [True, True, False]


async def test_members_get_what_the_group_refuses_if_no_owner_can_be_reached(team):
    team.world.block(OWNER)
    refuse_in_group(team, CLOSED)

    await team.post("/cases", BEN)

    assert "0 cases" in team.heard(CY)
