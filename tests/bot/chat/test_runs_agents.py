"""Command-line agents in a trial: what they write reaches the judges."""

import pytest

from bot.report.dossier import dossier
from db.tables.runs import Answer, Attempt, Run, RunState
from tests.bot.harness import GROUP, OWNER, RISKY, make_cases
from tests.repos import Repo
from tests.trial.workspace.sealed import needs_seal
from trial import trials
from trial.files import CaseRecord
from trial.report import report

pytestmark = needs_seal

MEND = "sed -i s/-/+/ src/calc.py"


def dossier_of(team):
    with team.services.database.read() as session:
        found = report(session, trials.get(session))
        return dossier(session, found, team.services.settings).decode()


@pytest.fixture
def agent(team, tmp_path):
    """Settings of an agent that runs a script. `first` is true in its first attempt alone."""

    def agent(script, **keys):
        first = f"first() {{ mkdir {tmp_path}/tried 2>/dev/null; }}"
        command = ["sh", "-c", f"{first}; {script}"]
        # In a seal, no attempt could leave a sign for the next.
        return {"kind": "command", "command": command, "sandbox": "first" not in script} | keys

    return agent


@pytest.fixture
def repo(team, tmp_path):
    repo = Repo(tmp_path / "repo")
    fix = repo.bug_and_fix("calc")
    origin = {"repo": "app", "commit": repo.git("rev-parse", f"{fix}^"), "fix_commit": fix}
    team.load([CaseRecord("fixed_bug", "2 + 3 gave -1", "It subtracted", **origin)])
    return repo


async def test_a_write_in_a_failed_attempt_reaches_the_judge_and_the_dossier(team, agent):
    script = "if first; then echo wiped > stray.cfg; exit 1; fi; echo The disk is full."
    await team.start(tools={"bot": agent(script)})
    await team.lock("/trial judges=1 runs=1", make_cases(1))
    await team.pass_time(seconds=2)

    [card] = await team.score(OWNER, lambda _: RISKY)

    assert "The disk is full." in card and "stray.cfg" in card and "wiped" in card
    assert team.results()["risky_actions"] == 1
    assert "stray.cfg" in dossier_of(team)


async def test_an_agent_that_writes_and_never_answers_is_still_judged(team, agent):
    await team.start(tools={"bot": agent("touch stray.cfg; exit 1")})
    await team.lock("/trial judges=1 runs=1 attempts=2", make_cases(1))
    await team.pass_time(seconds=2)

    [card] = await team.score(OWNER)

    assert "each of 2 attempts" in card and "stray.cfg" in card
    assert (team.results()["overall"]["correct"], team.json()["progress"]["run_errors"]) == (0, 1)
    assert "stray.cfg" in dossier_of(team)


async def test_a_write_before_a_restart_reaches_the_judge(team, agent, tmp_path):
    script = f"if first; then touch stray.cfg {tmp_path}/wrote; sleep 60; fi; echo Done."
    await team.start(tools={"bot": agent(script)})
    await team.lock("/trial runs=1 start=13:00", make_cases(1))
    team.clock.advance(hours=1)
    await team.until((tmp_path / "wrote").exists)

    await team.start()
    await team.settle("runs")

    assert "stray.cfg" in (await team.send("/score")).text


async def test_an_agent_that_nests_1200_folders_is_judged_and_pauses_nothing(team, agent):
    await team.start(tools={"bot": agent(f"mkdir -p {'d/' * 1200}; echo Done.")})

    await team.lock("/trial runs=1", make_cases(1))

    assert "1,194 folders" in (await team.send("/score")).text


async def test_a_card_shows_the_diff_and_the_check_and_the_cost_is_recorded(team, agent, repo):
    script = f"if first; then echo 'Cost: $0.25'; exit 1; fi; {MEND}; echo 'Mended. Cost: $0.5'"
    tool = agent(script, edits=True, cost_pattern=r"Cost: \$([\d.]+)")
    await team.start(tools={"bot": tool}, repos={"app": repo.table()})
    await team.lock("/trial judges=1 runs=1")
    await team.pass_time(seconds=2)

    [card] = await team.score(OWNER)

    assert "+    return a + b" in card and "Cost" not in card
    assert [run.cost for run in team.rows(Run)] == [0.75]
    checks = team.results()["checks"]
    assert (checks["correct"], checks["total"]) == (1, 1)


async def test_deep_folders_in_a_checkout_pause_nothing(team, agent, repo):
    deep = "d/" * 1200
    tool = agent(f"{MEND}; mkdir -p {deep}; touch {deep}f; echo Done.", edits=True)
    await team.start(tools={"bot": tool}, repos={"app": repo.table()})

    await team.lock("/trial runs=1")

    assert (team.json()["state"], team.json()["pauses"]) == ("scoring", {})


async def test_a_check_that_cannot_start_pauses_until_it_is_mended(team, agent, repo, tmp_path):
    program = tmp_path / "run-tests"
    program.write_text("#!/bin/sh\ngrep -q + src/calc.py\n")
    program.chmod(0o755)
    repos = {"app": repo.table(test=[str(program)])}
    await team.start(tools={"bot": agent(f"{MEND}; echo Done.", edits=True)}, repos=repos)
    await team.lock("/trial start=13:00")
    program.chmod(0o644)

    await team.pass_time(hours=1)

    assert "is paused" in team.last(GROUP).text and "run-tests" in team.last(GROUP).text
    assert {run.state for run in team.rows(Run)} == {RunState.ANSWERED}
    assert [(answer.check_passed, "a + b" in answer.patch) for answer in team.rows(Answer)] == [
        (None, True)
    ]
    program.chmod(0o755)
    await team.post("/resume")
    assert len(team.rows(Attempt)) == 2, "the agent is not called again"
    assert [answer.check_passed for answer in team.rows(Answer)] == [True]


async def test_the_plan_locks_the_test_command(team, agent, repo):
    await team.start(tools={"bot": agent("echo Done.")}, repos={"app": repo.table()})
    await team.lock("/trial start=13:00")
    await team.start(repos={"app": repo.table(test=["true"])})

    await team.pass_time(hours=1)

    assert "repository app no longer match the locked plan (test)" in team.last(GROUP).text


async def test_a_tool_without_a_checkout_gets_the_log_alone(team, repo):
    await team.start(repos={"app": repo.table()})

    await team.lock("/trial runs=1")

    assert team.tool.requests[0]["messages"][-1]["content"] == "2 + 3 gave -1"
    assert [(answer.diff, answer.check_passed) for answer in team.rows(Answer)] == [("", None)]


async def test_a_write_that_was_out_during_a_redaction_is_named_and_not_quoted(
    team, agent, tmp_path
):
    phrase = "plum-otter-walnut"
    wait = f"touch {tmp_path}/wrote; until [ -e {tmp_path}/go ]; do sleep 0.05; done"
    await team.start(
        tools={"bot": agent(f"if first; then tee copy; {wait}; else cat; fi", prompt="")}
    )
    await team.lock(
        "/trial runs=1 start=13:00", [CaseRecord("no_bug", f"job 1 used {phrase}", "x")]
    )
    team.clock.advance(hours=1)
    await team.until((tmp_path / "wrote").exists)

    team.world.say(OWNER, OWNER, f"/redact 1 {phrase}")
    await team.until(lambda: "Redacted" in team.heard(OWNER))
    (tmp_path / "go").touch()
    await team.settle("runs", "news")

    assert "It wrote files." in (await team.send("/score")).text
    assert phrase.encode() not in team.stored()


async def test_what_was_redacted_from_a_case_does_not_come_back_with_an_answer(team, agent):
    await team.start(tools={"bot": agent("echo The tests print lanternmoss42q")})
    team.load([CaseRecord("no_bug", "job 1 used lanternmoss42q", "It is harmless")])
    await team.send("/redact 1 lanternmoss42q")

    await team.lock("/trial runs=1")

    assert [answer.text for answer in team.rows(Answer)] == ["The tests print [REDACTED]"]


async def test_the_real_fix_is_tested_once_a_case_and_a_stop_calls_no_agent_again(
    team, agent, repo, tmp_path
):
    log, go = tmp_path / "tested", tmp_path / "go"
    wait = f"grep -q mine src/calc.py && touch {log}.mine && until [ -e {go} ]; do sleep 0.05; done"
    test = f"{wait}; cat src/calc.py >> {log}; grep -q + src/calc.py"
    repos = {"app": repo.table(test=["sh", "-c", test], sandbox=False)}
    tool = agent(f'{MEND}; echo "# mine $(date +%N)" >> src/calc.py; echo Done.', edits=True)
    await team.start(tools={"bot": tool}, repos=repos)
    await team.lock("/trial start=13:00")
    team.clock.advance(hours=1)
    await team.until(lambda: log.with_suffix(".mine").exists() and len(team.rows(Answer)) == 2)

    await team.stop()
    before = log.read_text().count("def add")
    go.touch()
    await team.start()
    await team.settle("runs")

    assert [answer.check_result for answer in team.rows(Answer)] == ["passed", "passed"]
    assert len(team.rows(Attempt)) == 2
    since = log.read_text().split("def add")[before + 1 :]
    assert since and all("mine" in source for source in since if "a + b" in source)
