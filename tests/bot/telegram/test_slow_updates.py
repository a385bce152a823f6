"""One person's slow update holds up nobody, and no update is lost."""

import asyncio
import base64
import random
import threading

import pytest

from bot.report.data import usher_json
from bot.telegram import poller
from db.tables.chat import StoredUpdate
from tests.bot.double.faults import Fault
from tests.bot.harness import BEN, CY, GROUP, OWNER, made_up, make_cases

LOG = ("build.log", b"make: *** [all] Error 2")


@pytest.fixture
def release(team, monkeypatch):
    """Downloads are held until it is set. Neither the poller nor a stop waits long for them."""
    monkeypatch.setattr(poller, "PATIENCE", 0.02)
    monkeypatch.setattr("bot.app._GRACE", 0.02)
    event = asyncio.Event()
    team.world.interfere = lambda method, _: Fault.stall(event) if method == "download" else None
    return event


def outage(team, seconds, methods=None):
    start = team.clock.time

    def interfere(method, _):
        is_down = (team.clock.time - start).total_seconds() < seconds
        return (
            Fault()
            if is_down and method != "getUpdates" and method in (methods or [method])
            else None
        )

    team.world.interfere = interfere


@pytest.mark.parametrize(("talker", "asker", "remarks"), [(OWNER, CY, 100), (BEN, BEN, 3)])
async def test_help_answers_behind_a_stuck_download(team, release, talker, asker, remarks):
    """Telegram gives 100 updates at most, so more remarks than that would show nothing new."""
    team.world.say(BEN, GROUP, "/case no bug", file=LOG)
    for number in range(remarks):
        team.world.say(talker, GROUP, f"remark {number}")
    team.world.say(asker, GROUP, "/help")

    await team.until(lambda: "A trial" in team.heard(GROUP))

    assert "I have" not in team.heard(GROUP)
    await team.until(lambda: not team.world.pending)
    release.set()
    await team.settle()
    assert "I have 1 line" in team.heard(GROUP)
    assert team.rows(StoredUpdate) == []


async def test_a_flood_is_fetched_no_faster_than_it_is_handled(team, monkeypatch):
    monkeypatch.setattr(poller, "MOST_WAITING", 10)
    monkeypatch.setattr(poller, "STUCK_SECONDS", 60)
    monkeypatch.setattr(poller, "PATIENCE", 0)
    stored_at_each_poll = []

    def count_stored(method, _):
        if method == "getUpdates":
            stored_at_each_poll.append(len(team.rows(StoredUpdate)))

    team.world.interfere = count_stored
    for number in range(40):
        team.world.say(BEN, GROUP, f"remark {number}")
    await team.settle()

    assert max(stored_at_each_poll) <= 10
    assert usher_json(team.services)["messages"] == 40


async def test_help_answers_behind_a_long_backlog_that_is_stuck(team, release, monkeypatch):
    monkeypatch.setattr(poller, "MOST_WAITING", 2)
    monkeypatch.setattr(poller, "STUCK_SECONDS", 0.05)
    team.world.say(BEN, BEN, "/case no bug", file=LOG)
    for number in range(5):
        team.world.say(BEN, BEN, f"line {number}")
    await team.until(lambda: not team.world.pending)

    team.world.say(CY, CY, "/help")

    await team.until(lambda: "A trial" in team.heard(CY))
    assert "I have" not in team.heard(BEN)
    release.set()


async def test_help_answers_while_an_update_waits_to_be_scrubbed(team, monkeypatch):
    is_warm, is_waiting = threading.Event(), threading.Semaphore(0)
    join = team.services.scrubber.join

    def cold(*arguments):
        is_waiting.release()
        is_warm.wait(40)
        return join(*arguments)

    monkeypatch.setattr(team.services.scrubber, "join", cold)
    team.world.say(BEN, BEN, "/case a log")
    for _ in ("handling", "storing"):
        await asyncio.to_thread(is_waiting.acquire)

    team.world.say(CY, CY, "/help")
    team.clock.advance(seconds=1)  # after which Telegram answers a repeated offset in full

    await team.until(lambda: "A trial" in team.heard(CY))
    is_warm.set()
    await team.settle()
    assert team.heard(BEN).count("I have 1 line") == 1


async def test_a_key_that_runs_on_through_stored_updates_stays_off_the_disk(team, release):
    rows = [base64.b64encode(random.Random(n).randbytes(48)).decode() for n in range(9)]
    team.world.say(BEN, BEN, "/case", file=LOG)

    begin = "-----BEGIN RSA PRIVATE KEY-----"
    for lines in ([begin, *rows[:3]], rows[3:6], rows[6:]):
        team.world.say(BEN, BEN, "\n".join(lines))
        await team.until(lambda: not team.world.pending)

    assert len(team.rows(StoredUpdate)) == 4
    assert not any(row[:16].encode() in team.stored() for row in rows)
    release.set()


async def test_a_stored_update_outlives_a_restart_with_its_secret_off_the_disk(team, release):
    secret = made_up(length=14)
    pasted = team.world.say(BEN, BEN, f"/case no bug\nDB_PASSWORD={secret}", file=LOG)
    team.world.say(BEN, BEN, f"Outcome: it still used {secret}")
    await team.until(lambda: not team.world.pending)
    assert len(team.rows(StoredUpdate)) == 2 and secret.encode() not in team.stored()

    await team.stop()
    release.set()
    await team.start()
    await team.settle()
    await team.tap(await team.send(f"and {secret} again", BEN), "Done")
    await team.tap(team.last(BEN), "Save")

    [case] = team.cases()
    assert case.input == "DB_PASSWORD=[PASSWORD_1]\nmake: *** [all] Error 2\nand [PASSWORD_1] again"
    assert case.outcome == "it still used [PASSWORD_1]"
    assert pasted not in team.world.messages(BEN) and "rotate it" in team.heard(BEN)
    assert secret.encode() not in team.stored() and team.rows(StoredUpdate) == []


async def test_a_caption_whose_secret_only_the_slow_file_shows_leaves_the_disk(team, release):
    secret = made_up(length=14)
    team.world.say(
        BEN, BEN, f"/case it used {secret}", file=("env", f"DB_PASSWORD={secret}".encode())
    )
    await team.until(lambda: not team.world.pending)

    release.set()
    await team.settle()

    assert secret.encode() not in team.stored()


async def test_the_text_of_a_redaction_is_never_stored(team, release):
    team.load(make_cases(1))
    await team.send("/redact")
    team.world.say(OWNER, OWNER, None, file=LOG)
    team.world.say(OWNER, OWNER, "plum-otter")
    await team.until(lambda: not team.world.pending)

    assert len(team.rows(StoredUpdate)) == 2 and b"plum-otter" not in team.stored()
    await team.stop()
    release.set()
    await team.start()
    await team.settle()
    assert "I was restarted" in team.heard(OWNER)


async def test_the_text_of_a_redaction_is_not_stored_while_the_files_are_cleaned(team, monkeypatch):
    team.load(make_cases(1))
    await team.send("/redact 1")
    cleaned = threading.Event()
    monkeypatch.setattr("bot.chat.redact.clean_files", lambda *_: cleaned.wait(40) and None)
    monkeypatch.setattr("bot.telegram.poller.PATIENCE", 2)  # until it has been handled

    team.world.say(OWNER, OWNER, "stopped in")
    await team.until(lambda: not team.world.pending)

    stored = team.rows(StoredUpdate)
    cleaned.set()
    assert [row.text for row in stored if row.text] == []


async def test_an_outage_just_after_a_note_only_delays_it(team):
    outage(team, 3600)

    await team.post("/note The wiki moved to Outline", BEN)
    await team.pass_time(seconds=10)

    assert team.heard(GROUP).count("Saved as note 1") == 1


async def test_a_file_that_never_comes_is_given_up_by_name_but_not_in_an_outage(team):
    outage(team, 3600)
    await team.send("/case", OWNER, file=LOG)
    assert "I have 1 line" in team.heard(OWNER)

    outage(team, 10**6, ["download"])
    assert "would not give me build.log" in (await team.send("/case", BEN, file=LOG)).text


@pytest.mark.parametrize("failures", [4, 8, 9, 10, 30])
async def test_failed_sends_keep_a_chats_order(team, failures):
    faults = [Fault()] * failures
    team.world.interfere = lambda method, _: (
        faults.pop() if faults and method == "sendMessage" else None
    )
    before = len(team.from_bot(GROUP))

    for person, note in ((BEN, "first fact"), (CY, "second fact"), (BEN, "third fact")):
        await team.post(f"/note {note} of the team", person)
    for _ in range(8):
        team.clock.advance(seconds=10)
        await team.app.sender.sweep()
        await team.settle()

    said = [message.text.partition(".")[0] for message in team.from_bot(GROUP)[before:]]
    assert said == [f"Saved as note {number}" for number in (1, 2, 3)]


@pytest.mark.parametrize("hours", [1, -1])
async def test_buttons_never_come_before_the_rest_of_their_reply(team, hours):
    """What is set aside comes after a while, also when the clock is set back."""
    team.load(make_cases(1))
    await team.send("/case no bug\nOutcome: y", file=("long.log", b"line of the log\n" * 900))
    status = team.last(OWNER)
    outage(team, 1000, ["sendDocument"])

    await team.tap(status, "Done")
    await team.send("/help")
    await team.pass_time(seconds=10)
    assert "A trial" in team.heard(OWNER) and "Preview" not in team.heard(OWNER)
    team.world.interfere = None
    await team.pass_time(hours=hours)

    file, preview = team.from_bot(OWNER)[-2:]
    assert file.file_name == "input.txt" and "Preview" in preview.text


async def test_an_answer_to_a_question_waits_out_an_outage(team):
    outage(team, 600, ["sendMessage"])
    await team.post("/ask why did job 7 stop?", BEN)
    assert "Reply 7.1" not in team.heard(GROUP)

    await team.start()
    await team.pass_time(minutes=11)

    assert team.heard(GROUP).count("Reply 7.") == 1 and len(team.tool.requests) == 1
