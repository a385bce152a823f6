"""An agent's run in its workspace, and the check that follows it."""

import asyncio

import pytest

from db.tables.runs import Answer, AssistantMark, Attempt
from tests.bot.harness import make_cases
from tests.repos import MEND, Repo
from tests.trial.workspace.sealed import needs_seal
from trial.files import CaseRecord
from trial.rubric.library import DEBUGGING

pytestmark = needs_seal

QUICK_TEST = ["sh", "-c", "grep -q + src/calc.py"]


@pytest.fixture(scope="module")
def repo(tmp_path_factory):
    repo = Repo(tmp_path_factory.mktemp("runs") / "repo")
    fix = repo.bug_and_fix("calc")
    origin = {"repo": "app", "commit": repo.git("rev-parse", f"{fix}^"), "fix_commit": fix}
    repo.record = lambda text="2 + 3 gave -1": CaseRecord("fixed_bug", text, "x", **origin)
    return repo


@pytest.fixture
def start(rig, repo):
    def start(script, **of_the_repo):
        agent = {"kind": "command", "command": ["sh", "-c", f"{script}; echo Done."], "edits": True}
        table = repo.table(**{"test": QUICK_TEST} | of_the_repo)
        rig.start(tools={"local": agent}, repos={"app": table})

    return start


async def test_a_tool_without_a_checkout_gets_the_log_alone(rig, repo):
    rig.start(repos={"app": repo.table()})

    await rig.lock([repo.record()], runs=1)

    assert rig.tool.requests[0]["messages"][-1]["content"] == "2 + 3 gave -1"
    assert [(answer.diff, answer.check_passed) for answer in rig.rows(Answer)] == [("", None)]


async def test_deep_folders_in_a_checkout_pause_nothing(rig, repo, start):
    deep = "d/" * 1010  # past Python's limit on recursion
    start(f"{MEND}; mkdir -p {deep}; touch {deep}f")

    await rig.lock([repo.record()], runs=1)

    assert rig.state == "scoring"


async def test_a_checkout_that_cannot_be_made_pauses_and_fails_no_run(rig, repo, start):
    start(MEND, setup=["false"])

    await rig.lock([repo.record()], runs=1)

    assert "setup failed" in rig.why_paused and rig.by_state() == {"waiting": 1}


async def test_a_check_that_cannot_start_pauses_until_it_is_mended(rig, repo, start, tmp_path):
    program = tmp_path / "run-tests"
    program.write_text("#!/bin/sh\ngrep -q + src/calc.py\n")
    program.chmod(0o755)
    start(MEND, test=[str(program)])
    await rig.lock([repo.record()], runs=1, start="13:00")
    program.chmod(0o644)

    await rig.work(hours=1)

    assert "run-tests" in rig.why_paused and rig.by_state() == {"answered": 1}
    [answer] = rig.rows(Answer)
    assert answer.check_passed is None and "a + b" in answer.patch
    program.chmod(0o755)
    await rig.resume()
    assert len(rig.rows(Attempt)) == 1, "the agent is not called again"
    assert [answer.check_passed for answer in rig.rows(Answer)] == [True]


async def test_the_plan_locks_the_test_command(rig, repo, start):
    start("true")
    await rig.lock([repo.record()], start="13:00")
    start("true", test=["true"])

    await rig.work(hours=1)

    assert "repository app no longer match the locked plan (test)" in rig.why_paused


async def test_the_real_fix_is_tested_once_a_case_and_a_stop_calls_no_agent_again(
    rig, repo, start, tmp_path
):
    log, go = tmp_path / "tested", tmp_path / "go"
    wait = f"grep -q mine src/calc.py && touch {log}.mine && until [ -e {go} ]; do sleep 0.05; done"
    test = ["sh", "-c", f"{wait}; cat src/calc.py >> {log}; grep -q + src/calc.py"]
    start(f'{MEND}; echo "# mine $(date +%N)" >> src/calc.py', test=test, sandbox=False)
    locking = asyncio.create_task(rig.lock([repo.record()]))
    while not (log.with_suffix(".mine").exists() and len(rig.rows(Answer)) == 2):
        assert not locking.done()
        await asyncio.sleep(0.05)

    await rig.runner.stop()
    await locking
    before = log.read_text().count("def add")
    go.touch()
    rig.start()
    await rig.work()

    assert [answer.check_result for answer in rig.rows(Answer)] == ["passed", "passed"]
    assert len(rig.rows(Attempt)) == 2
    since = log.read_text().split("def add")[before + 1 :]
    assert since and all("mine" in source for source in since if "a + b" in source)


async def test_check_marks_by_the_tests_and_makes_no_call(rig, repo, start):
    start(f"grep -q 'job 1 ' && {MEND}")
    cases = [repo.record("job 1 failed"), repo.record("The sums are off"), *make_cases(1, first=3)]

    await rig.lock(cases, runs=1, assistant="check")

    marks = rig.rows(AssistantMark)
    assert {(mark.reason, mark.marks == DEBUGGING.all_passed) for mark in marks} == {
        ("The check passed.", True),
        ("The check failed.", False),
        ("No check ran.", False),
    }
    assert not any(DEBUGGING.fails_veto(mark.marks) for mark in marks)
    assert rig.state == "scoring"
