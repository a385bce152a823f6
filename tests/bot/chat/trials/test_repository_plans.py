import sys
from dataclasses import replace

import pytest

from tests.bot.harness import GROUP, made_up
from tests.repos import Repo
from trial.files import CaseRecord
from trial.workspace import seal

AGENT = {"kind": "command", "command": [sys.executable, "-c", "print('Done')"], "edits": True}
AGENT["sandbox"] = False
OUTCOME = (
    "Mend the sum\n\ndiff --git a/src/calc.py b/src/calc.py\n--- a/src/calc.py\n+++ b/src/calc.py"
)


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path / "app")


@pytest.fixture
def case(repo):
    fix = repo.bug_and_fix("calc")
    commit = repo.git("rev-parse", f"{fix}^")
    return CaseRecord(
        "fixed_bug", "2 + 3 gave -1", OUTCOME, repo="app", commit=commit, fix_commit=fix
    )


async def start(team, repo, agent=AGENT, **changes):
    tools = {"agent": agent, "local": team.tool_settings("tool")}
    await team.start(tools=tools, repos={"app": repo.table(**{"sandbox": False} | changes)})


async def test_the_plan_locks_the_test_command_and_another_one_pauses_the_trial(team, repo, case):
    await start(team, repo, test=["make", "check"])
    await team.lock("/trial agent start=13:00", [case])
    assert "Tests of app: make check" in team.last(GROUP).text

    await start(team, repo, test=["true"])
    await team.pass_time(hours=1)

    assert "no longer match the locked plan (test)" in team.last(GROUP).text


async def test_the_card_warns_of_a_tool_that_cannot_read_the_repository(team, repo, case):
    await start(team, repo)
    team.load([case])

    assert "cannot read" not in (await team.post("/trial agent")).text
    text = (await team.post("/trial agent local")).text
    assert "local cannot read the repository behind 1 case" in text
    assert "does not name the file to fix" in text


async def test_the_card_warns_of_unapproved_edits_and_a_missing_commit(team, repo, case):
    await start(team, repo, AGENT | {"edits": False})
    team.load([replace(case, fix_commit="a" * 40)])

    text = (await team.post("/trial agent")).text

    assert "Edits by agent in the checkout are not approved" in text
    assert "case 1 cannot be checked out here" in text and "has no commit aaaaaaaaaa" in text


async def test_an_agent_needs_the_repository_in_the_settings(team, repo, case):
    await start(team, repo)
    team.load([case])
    await team.start(repos={})

    assert "Add [repos.app] to blindtrial.toml" in (await team.post("/trial agent")).text


async def test_the_check_can_be_the_assistant(team, repo, case):
    await start(team, repo)

    await team.lock("/trial agent assistant=check runs=1", [case])

    assert "check: the repository's tests" in team.heard(GROUP)
    assert team.json()["state"] == "scoring"


async def test_the_plan_names_files_with_secrets_and_each_safeguard_that_is_off(team, repo):
    files = {name: f'password = "{made_up()}"\n' for name in ("deploy.py", "sample.py")}
    repo.commit("Add settings", files)
    fix = repo.bug_and_fix("calc")
    commits = {"commit": repo.git("rev-parse", f"{fix}^"), "fix_commit": fix}
    await start(team, repo, not_secret=["sample.py"], other_tests=["tests/a/**"], sandbox=False)
    team.load([CaseRecord("fixed_bug", "2 + 3 gave -1", OUTCOME, repo="app", **commits)])

    text = (await team.post("/trial agent")).text

    assert "Secrets are committed in app: deploy.py." in text
    assert "as they are (not_secret): sample.py" in text
    assert "other_tests narrows the check of app" in text
    assert "Not sealed (sandbox = false): the tests of app" in text


async def test_a_trial_is_refused_where_its_agent_or_its_check_gets_no_seal(
    team, repo, case, monkeypatch
):
    monkeypatch.setattr(seal, "obstacle", lambda: "Install bubblewrap.")
    team.load([case])

    await start(team, repo, AGENT | {"sandbox": True})
    assert "agent: Install bubblewrap." in (await team.post("/trial agent")).text

    await start(team, repo, sandbox=True)
    assert "[repos.app] cannot be sealed. Install" in (await team.post("/trial agent")).text
    assert "The plan" in (await team.post("/trial local")).text
