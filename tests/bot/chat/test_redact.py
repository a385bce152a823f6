"""/redact: what it reaches, what it shows first, and who may."""

import asyncio
import csv
import io
import json
import sqlite3

import pytest
from sqlalchemy import event
from sqlalchemy.exc import OperationalError

from tests.bot.double.faults import Fault
from tests.bot.harness import BEN, CY, GROUP, OWNER, completion, data_of, labels, make_cases

PHRASE = "plum-otter-walnut-harbor"


async def save(team, text, by=BEN):
    rows = io.StringIO()
    csv.writer(rows).writerows([("input", "outcome", "bucket"), (text, "mended", "no bug")])
    await team.send(None, by, file=("cases.csv", rows.getvalue().encode()))


async def redact(team, text=PHRASE, case="1", by=OWNER):
    await team.send(f"/redact {case}", by)
    return await team.send(text, by)


def is_stored(team, text=PHRASE):
    return text.encode() in team.stored().lower()


class Held:
    """Telegram answers 429 in one chat, and the bot's wait lasts until `release`."""

    def __init__(self, team, chat):
        self.team, self.waiting, self.over = team, asyncio.Event(), asyncio.Event()
        sleep = team.clock.sleep

        async def wait(seconds):
            if seconds >= 60:
                self.waiting.set()
                await self.over.wait()
            await sleep(seconds)

        team.clock.sleep = wait
        team.world.interfere = lambda _, call: (
            Fault.flood(60) if str(call.get("chat_id")) == str(chat) else None
        )

    async def release(self):
        self.team.world.interfere = None
        self.over.set()
        await self.team.settle()


async def test_a_secret_in_ones_own_case_goes_at_once_in_any_capitals(team):
    await save(team, f"job 1 used {PHRASE}, then {PHRASE.upper()}")

    said = await redact(team, by=BEN)

    assert "Redacted from case 1" in said.text and not is_stored(team)
    assert not any(PHRASE in (message.text or "") for message in team.world.messages(BEN)[1:])
    assert "used [REDACTED], then [REDACTED]" in (await team.send("/cases 1")).text


async def test_the_text_may_come_with_the_command(team):
    await save(team, f"job 1 used {PHRASE}")

    await team.send(f"/redact 1 {PHRASE}", BEN)

    assert not is_stored(team)


async def test_a_member_sees_what_would_change_and_an_owner_decides_the_rest(team):
    await save(team, "bind failed on port 8080")
    await team.post("/note Support hours are 9 to 5")
    await team.send("/case\nmy report is empty", CY)

    preview = await redact(team, "port", by=BEN)

    assert "on [REDACTED] 8080" in preview.text and "my re" not in preview.text
    assert "Only an owner can change 1 draft, 1 note" in preview.text
    assert "on port 8080" in (await team.send("/cases 1")).text

    assert "I have asked them" in (await team.tap(preview, "Redact mine", BEN)).text
    question = team.last(OWNER)
    assert "Ben asks" in question.text and "Sup[REDACTED] hours" in question.text
    assert "my re" not in question.text

    await team.tap(question, "Cancel")
    assert "cancelled" in team.last(BEN).text
    assert "on [REDACTED] 8080" in (await team.send("/cases 1")).text
    assert is_stored(team, "support hours") and is_stored(team, "my report")


@pytest.mark.parametrize("locked", [False, True])
async def test_another_case_or_a_locked_one_waits_for_an_owner_across_a_restart(team, locked):
    await save(team, f"job 1 used {PHRASE}", by=CY if locked else BEN)
    if locked:
        await team.lock()
    preview = await redact(team, by=CY)
    data = preview.buttons[0][0].data

    await team.tap(preview, "Ask an owner", CY)
    assert "owners have been asked" in await team.press(preview, data, CY)
    assert PHRASE in (await team.send("/cases 1", BEN)).text
    await team.start()
    await team.tap(team.last(OWNER), "Redact")

    assert not is_stored(team)
    assert "Redacted from case 1" in team.last(CY).text


async def test_nobody_else_can_tap_a_members_redaction(team):
    await save(team, "bind failed on port 8080")
    data = (await redact(team, "port", by=BEN)).buttons[0][0].data

    assert "someone else's" in await team.press(await team.send("/cases", CY), data, CY)


async def test_a_cancel_button_ends_only_its_own_redaction(team):
    await save(team, "bind failed on port 8080")
    first, second = await redact(team, "port"), await redact(team, "failed")
    cancel = first.buttons[-1][0].data
    draft = await team.send("/case\nanother log")

    await team.press(first, cancel)
    assert "done, cancelled or out of date" in await team.press(first, cancel)
    await team.tap(second, "Redact")

    assert "bind [REDACTED] on port" in (await team.send("/cases 1")).text
    await team.tap(draft, "Done")
    assert "Which kind" in team.heard(OWNER)


async def test_a_preview_tells_nothing_of_the_answers_in_an_open_trial(team):
    team.tool.respond = lambda case, call: completion(f"Reply {case}.{call} by Quokka")
    await team.lock(records=make_cases(1))

    for person, case in ((OWNER, ""), (BEN, "1")):
        hit, miss = [await redact(team, name, case, person) for name in ("Quokka", "Wombat")]
        assert (hit.text, labels(hit)) == (miss.text, labels(miss))
    assert not is_stored(team, "wombat")


async def test_other_cases_keep_an_ordinary_name_and_are_named(team):
    await save(team, "job 1 used order_service")
    await save(team, "job 2 also used order_service")

    assert "still stands in case 2" in (await redact(team, "order_service")).text
    assert "order_service" in (await team.send("/cases 2")).text


async def test_an_owners_redaction_of_a_plain_secret_reaches_the_other_cases(team):
    await save(team, f"job 1 used {PHRASE}")
    await save(team, f"job 2 also used {PHRASE}")

    preview = await redact(team)
    await team.tap(preview, "Redact")

    assert not is_stored(team)


async def test_a_redaction_reaches_a_cut_title_and_other_peoples_drafts(team):
    await save(team, f"ERROR could not open the old vault using {PHRASE} at boot")
    await team.lock()
    await team.send(f"/case\nanother log with {PHRASE}", CY)

    await team.tap(await redact(team), "Redact")

    assert not is_stored(team, "plum-otter")
    assert "do not hold that text" in (await team.send(f"/redact 1 {PHRASE}")).text


async def test_a_redaction_reaches_ask_exchanges_and_what_the_usher_kept(team):
    team.tool.respond = lambda case, call: completion(f"Try {PHRASE} again")
    await team.post(f"/ask why does {PHRASE} fail?", BEN)
    await team.post(f"/note the vault opens with {PHRASE}", BEN)

    await team.tap(await redact(team, case=""), "Redact")

    assert not is_stored(team, "walnut")


async def test_a_message_that_waits_for_a_429_goes_out_redacted(team):
    await save(team, f"job 1 used {PHRASE} & stopped")
    held = Held(team, CY)
    team.world.say(CY, CY, "/cases 1")
    await held.waiting.wait()

    team.world.say(OWNER, OWNER, f"/redact 1 {PHRASE} &")
    await team.until(lambda: "Redacted" in team.heard(OWNER))
    await held.release()

    assert "used [REDACTED] stopped" in team.heard(CY) and PHRASE not in team.heard(CY)


@pytest.mark.parametrize("form", ["json", "csv"])
async def test_an_export_that_waits_goes_out_redacted_and_readable(team, form):
    text = 'plum"otter\\walnut'
    team.tool.respond = lambda case, call: completion(f"Reply {case}.{call} with {text}")
    await team.lock("/trial judges=1", make_cases(1))
    await team.score(BEN)
    await team.pass_time(minutes=1)
    held = Held(team, CY)
    team.world.say(CY, CY, f"/export 1 {form}")
    await held.waiting.wait()

    team.world.say(OWNER, OWNER, f"/redact 1 {text}")
    await team.until(lambda: "Redacted" in team.heard(OWNER))
    await held.release()

    files = [m.file for m in team.from_bot(CY) if m.file]
    assert files and not any(b"walnut" in content for content in files)
    [export] = [content.decode("utf-8-sig") for content in files if b"<html" not in content]
    rows = json.loads(export)["rows"] if form == "json" else csv.DictReader(io.StringIO(export))
    assert all("with [REDACTED]" in row["answer"] for row in rows)


async def test_a_reply_that_was_out_during_the_redaction_is_asked_for_again(team):
    await save(team, f"job 1 used {PHRASE}")
    redacted = asyncio.Event()

    async def echo(asked):
        await redacted.wait()
        return completion(f"You said: {asked}")

    team.tool.respond = lambda *_: echo(team.tool.requests[-1]["messages"][-1]["content"])
    plan = await team.post("/trial")
    team.world.press(OWNER, GROUP, plan.id, data_of(plan, "Lock and run"))
    await team.until(lambda: team.tool.requests)

    team.world.say(OWNER, OWNER, f"/redact 1 {PHRASE}")
    await team.until(lambda: "Redacted" in team.heard(OWNER))
    redacted.set()
    await team.settle()
    await team.pass_time(minutes=1)

    assert team.json()["state"] == "scoring" and not is_stored(team)


async def test_a_backup_beside_the_database_is_named(team):
    if not (path := team.services.database.path):
        pytest.skip("only SQLite keeps copies beside it")
    await save(team, f"job 1 used {PHRASE}")
    path.with_name("monday.bak").touch()

    assert "monday.bak" in (await redact(team)).text


async def test_a_disk_too_full_to_clean_up_is_a_warning_and_not_a_failure(team):
    await save(team, f"job 1 used {PHRASE}")

    @event.listens_for(team.services.database.engine, "before_cursor_execute")
    def no_room(_connection, _cursor, statement, *_):
        if statement.startswith("VACUUM"):
            raise OperationalError(statement, None, sqlite3.OperationalError("disk is full"))

    await redact(team)

    heard = team.heard(OWNER)
    assert "Redacted from case 1" in heard and "disk is nearly full" in heard
    assert "Not saved" not in heard and not is_stored(team)


@pytest.mark.parametrize("moved_on", [True, False])
async def test_a_forgotten_redaction_takes_no_later_message(team, moved_on):
    team.load(make_cases(1))
    await team.send("/redact 1")

    await (team.send("/report") if moved_on else team.pass_time(minutes=11))
    await team.send("job 1 stopped")

    assert "job 1 stopped" in (await team.send("/cases 1")).text


@pytest.mark.parametrize(
    ("command", "digits"),
    [("/redact", "4815"), ("/redact", "004815162342108"), ("/redact 1", "48151623")],
)
async def test_a_secret_of_digits_is_not_taken_for_a_cases_number(team, command, digits):
    await save(team, f"job 1 typed {digits} and stopped")

    said = await team.send(f"{command} {digits}")
    if said.buttons:
        await team.tap(said, "Redact")

    assert not is_stored(team, f"typed {digits}")
    assert not any(digits in (message.text or "") for message in team.world.messages(OWNER))
