"""`blindtrial run` with a manual tool, an assistant, and a worker that stays."""

import asyncio
import json
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import pytest
from sqlmodel import select, update

from bot.cli.run import _reloading_toolbox
from bot.services import wire
from bot.settings import read_files_again
from db.tables.runs import AssistantMark, RunState
from tests.bot.cli.test_cli_crashes import until
from tests.bot.harness import make_cases
from tests.stub import Stub
from trial import files as case_files
from trial import trials
from trial.rubric.library import DEBUGGING

CASES, SLOTS = 31, 4


@pytest.fixture
def start(cli, shell):
    def start(tools, *arguments):
        shell.configure(tools)
        (shell.folder / "c.jsonl").write_bytes(case_files.write_cases(make_cases(CASES), ".jsonl"))
        cli("cases", "import", "c.jsonl")
        locked = cli("trial", "start", "--all-cases", "--runs", 1, *arguments)
        assert locked.code == 0, locked.err

    return start


def state(database):
    with database.read() as session:
        return trials.get(session).state


def test_run_leaves_a_manual_tools_runs_to_people_and_says_how(cli, start):
    start({"plugin": {"kind": "manual"}}, "--tool", "plugin", "baseline")

    ran = cli("run")

    assert ran.code == 0 and f"is running: {CASES} of {2 * CASES} runs done, 0 errors" in ran.out
    assert f"lacks {CASES} answers" in ran.out and "answers export 1 FILE --tool plugin" in ran.out
    assert "due later" not in ran.out


def test_a_budget_is_lifted_as_in_the_chat(cli):
    Path("c.jsonl").write_bytes(case_files.write_cases(make_cases(1), ".jsonl"))
    cli("cases", "import", "c.jsonl")
    cli("trial", "start", "--tool", "baseline", "--budget", 5)
    assert "--budget takes an amount above 0" in cli("run", "--budget", "much").err

    assert cli("run", "--budget", "none").code == 0

    assert json.loads(cli("report", "--json").out)["budget"] is None


async def test_kill_9_loses_no_mark_and_repeats_only_the_calls_under_way(shell, start, database):
    stub = Stub()
    stub.reply = lambda _: json.dumps({"reason": "Right."} | dict.fromkeys(DEBUGGING.marks, True))
    stub.hold_from = 10
    async with stub.serving() as url:
        tools = {"marker": {"kind": "openai", "url": url, "model": "j", "concurrency": SLOTS}}
        assisted = ("--tool", "baseline", "--assistant", "marker", "--sample", 30)
        await asyncio.to_thread(start, tools, *assisted)
        worker = await shell.start("run")
        await until(lambda: stub.held == SLOTS)
        worker.kill()
        await worker.wait()
        stub.hold_from = None
        with database.write() as session:  # as when the leases have run out
            session.exec(update(AssistantMark).values(due_at=datetime.now(UTC)))

        assert await (await shell.start("run")).wait() == 0

    with database.read() as session:
        marks = session.exec(select(AssistantMark.state, AssistantMark.marks)).all()
    assert marks == [(RunState.ANSWERED, DEBUGGING.all_passed)] * CASES
    assert (stub.calls.total(), state(database)) == (CASES + SLOTS, "scoring")
    assert f"through {CASES} of {CASES} answers" in shell.output


async def test_a_worker_that_stays_takes_up_a_key_that_was_mended(shell, start, database):
    async with Stub().serving() as url:
        tools = {"t": {"kind": "openai", "url": url, "model": "m", "api_key_env": "STUB_KEY"}}
        await asyncio.to_thread(start, tools, "--tool", "t")
        await shell.start("run", "--follow")
        await until(lambda: state(database) == "paused")
        await asyncio.sleep(1)  # for the worker to see the pause

        (shell.folder / ".env").write_text("STUB_KEY=" + "k7" * 10)
        with database.write() as session:
            trials.resume(session, trials.get(session))

        await until(lambda: state(database) == "scoring")


def test_a_call_just_after_a_resume_gets_the_mended_key(cli, start, database, tmp_path):
    tool = {"kind": "openai", "url": "http://127.0.0.1:9/v1", "model": "m", "api_key_env": "KEY_T"}
    start({"t": tool}, "--tool", "t")
    assert cli("run").code == 1 and state(database) == "paused"

    services = wire(*read_files_again(), read_files=read_files_again)
    with closing(services.database):
        toolbox = _reloading_toolbox(services)
        before = toolbox()
        (tmp_path / ".env").write_text("KEY_T=" + "k7" * 10)
        assert toolbox() is before
        with database.write() as session:
            trials.resume(session, trials.get(session))

        assert toolbox() != before
