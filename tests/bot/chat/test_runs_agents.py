"""Command-line agents in a trial: what they write reaches the judges."""

import pytest

from bot.report.dossier import dossier
from db.tables.runs import Answer, Run
from tests.bot.harness import GROUP, OWNER, RISKY, make_cases
from tests.repos import Repo
from tests.trial.workspace.sealed import needs_seal
from trial import trials
from trial.files import CaseRecord
from trial.report import report

pytestmark = needs_seal

MEND = "sed -i s/-/+/ src/calc.py"
QUICK_TEST = ["sh", "-c", "grep -q + src/calc.py"]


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


async def test_a_card_shows_the_diff_and_the_check_and_the_cost_is_recorded(team, agent, repo):
    script = f"if first; then echo 'Cost: $0.25'; exit 1; fi; {MEND}; echo 'Mended. Cost: $0.5'"
    tool = agent(script, edits=True, cost_pattern=r"Cost: \$([\d.]+)")
    await team.start(tools={"bot": tool}, repos={"app": repo.table(test=QUICK_TEST)})
    await team.lock("/trial judges=1 runs=1")
    await team.pass_time(seconds=2)

    [card] = await team.score(OWNER)

    assert "+    return a + b" in card and "Cost" not in card
    assert [run.cost for run in team.rows(Run)] == [0.75]
    checks = team.results()["checks"]
    assert (checks["correct"], checks["total"]) == (1, 1)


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


async def test_a_watch_on_a_screening_goes_by_the_checks_of_the_new_answers(team, agent, repo):
    repos = {"app": repo.table(test=QUICK_TEST)}
    await team.start(tools={"bot": agent(f"{MEND}; echo Done.", edits=True)}, repos=repos)
    await team.lock("/trial all runs=1 judges=0")
    await team.post("/repeat 1 7 assistant=check")
    await team.start(tools={"bot": agent("echo Done.", edits=True)})

    await team.pass_time(days=7, seconds=1)
    await team.settle("runs", "runs", "news")

    told = team.last(GROUP).text
    assert "0 fixed, 1 broken" in told and "none was looked for" in told
