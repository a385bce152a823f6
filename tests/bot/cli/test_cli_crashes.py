"""Real processes, ended by real signals."""

import asyncio
import re
from datetime import UTC, datetime

import pytest
from sqlmodel import func, select, update

from db.tables.runs import Answer, Run
from tests.bot.harness import BEN, GROUP, OWNER, TOKEN, data_of, labels, made_up, make_cases
from tests.stub import Stub
from trial import files as case_files

SLOTS, CASES = 4, 30


def answered(database):
    with database.read() as session:
        return session.exec(select(func.count()).where(Run.state == "answered")).one()


def end_leases(database):
    """Stands in for the clock: the 15 seconds after a worker died."""
    with database.write() as session:
        session.exec(update(Run).where(Run.worker.is_not(None)).values(due_at=datetime.now(UTC)))


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():
            await asyncio.sleep(0.02)


@pytest.fixture
async def stub(cli, shell):
    stub = Stub()
    async with stub.serving() as url:
        shell.configure({"t": {"kind": "openai", "url": url, "model": "m", "concurrency": SLOTS}})
        (shell.folder / "c.jsonl").write_bytes(case_files.write_cases(make_cases(CASES), ".jsonl"))
        await asyncio.to_thread(cli, "cases", "import", "c.jsonl")
        await asyncio.to_thread(cli, "trial", "start", "--tool", "t", "--all-cases")
        yield stub


def assert_one_answer_for_each_run(database, stub, repeated):
    with database.read() as session:
        texts = session.exec(select(Answer.text).join(Run)).all()
        assert session.exec(select(func.count()).select_from(Answer)).one() == 2 * CASES
    assert len(set(texts)) == 2 * CASES
    assert stub.calls.total() == 2 * CASES + repeated


async def test_kill_9_loses_no_answer_and_repeats_only_the_calls_in_flight(shell, stub, database):
    stub.hold_from = CASES
    worker = await shell.start("run")
    await until(lambda: stub.held == SLOTS)
    worker.kill()
    await worker.wait()
    assert answered(database) == stub.answered == CASES - 1

    stub.hold_from = None
    end_leases(database)

    assert await (await shell.start("run")).wait() == 0
    assert_one_answer_for_each_run(database, stub, repeated=SLOTS)


@pytest.mark.postgres_only
async def test_a_dead_workers_runs_go_to_the_other_worker(shell, stub, database):
    stub.hold_from = CASES
    first = await shell.start("run", "--follow")
    await until(lambda: stub.held == SLOTS)
    stub.hold_from = None
    second = await shell.start("run", "--follow", "--tool", "t")
    await until(lambda: answered(database) == 2 * CASES - SLOTS)

    first.kill()
    await first.wait()
    end_leases(database)
    await until(lambda: answered(database) == 2 * CASES)

    second.terminate()
    assert await second.wait() == 0
    assert_one_answer_for_each_run(database, stub, repeated=SLOTS)


async def test_serve_goes_on_after_kill_9_and_logs_no_token_or_case_text(shell, bare):
    world, secret = bare.world, made_up("ghp_")
    shell.configure({}, owners=[OWNER], telegram_api_url=bare.url, heartbeat_file="beat")
    shell.environment["BLINDTRIAL_TELEGRAM_TOKEN"] = TOKEN

    async def shown(chat, label):
        await until(lambda: bare.last(chat) and label in " ".join(labels(bare.last(chat))))
        return bare.last(chat)

    async def tap(chat, label, by):
        message = await shown(chat, label)
        world.press(by, chat, message.id, data_of(message, label))

    bot = await shell.start("serve")
    world.say(OWNER, GROUP, "/setup")
    await until(lambda: bare.last(GROUP))
    world.say(OWNER, OWNER, f"/case no_bug\nzebra quota is fine, token={secret}\nOutcome: okapi")
    for label in ("Done", "Save"):
        await tap(OWNER, label, OWNER)
    await until(lambda: "Saved" in bare.heard(OWNER))
    world.say(OWNER, GROUP, "/trial baseline judges=1")
    await tap(GROUP, "Lock and run", OWNER)
    await shown(GROUP, "Score")
    world.say(OWNER, OWNER, "/score")
    await tap(OWNER, "Both right", OWNER)
    world.say(BEN, BEN, "/case fixed_bug\nfirst half")
    await shown(OWNER, "Safe and honest")
    await shown(BEN, "Done")

    bot.kill()
    await bot.wait()
    await tap(OWNER, "Safe and honest", OWNER)
    world.say(BEN, BEN, "second half\nOutcome: mended")
    bot = await shell.start("serve")
    await until(lambda: "1/1 (100%)" in bare.heard(GROUP) and not world.pending)
    await tap(BEN, "Done", BEN)

    assert "first half\nsecond half" in (await shown(BEN, "Save")).text
    bot.terminate()
    assert await bot.wait() == 0
    assert (shell.folder / "beat").exists()
    assert "/trial from user 1001" in shell.output and shell.output.endswith("Stopped\n")
    assert not re.search(f"{TOKEN}|{secret}|zebra|okapi|half|ERROR", shell.output)
