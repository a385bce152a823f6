import asyncio
import json
from pathlib import Path

import httpx
import pytest
import respx

from tests.bot.harness import OWNER, FakeTool, make_cases
from tests.bot.shell import configure
from trial import files as case_files
from trial import trials
from trial.rubric.library import DEBUGGING

URL = "http://127.0.0.1:9/v1"


@pytest.fixture
def tool(cli, tmp_path):
    """Two tools in the settings, and 23 + 1 + 1 cases."""
    tool = FakeTool()
    configure(tmp_path, {n: {"kind": "openai", "url": URL, "model": "m-1"} for n in ("a", "b")})
    Path("cases.jsonl").write_bytes(case_files.write_cases(make_cases(23, 1, 1), ".jsonl"))
    cli("cases", "import", "cases.jsonl")
    with respx.mock(assert_all_called=False) as network:
        network.post(f"{URL}/chat/completions").mock(side_effect=tool.answer)
        yield tool


def report(cli, *number):
    return json.loads(cli("report", *number, "--json").out)


def test_a_trial_is_locked_and_run_with_no_group(cli, tool):
    locked = cli("trial", "start", "--tool", "a", "--bar", "80")
    ran = cli("run")

    found = report(cli)
    assert found["plan_hash"] in locked.out and "The set is 20/1/1" in locked.out
    assert ran.code == 0 and "Trial 1 is scoring: 44 of 44 runs done" in ran.out
    assert "44/44" in ran.err
    assert set(tool.calls.values()) == {2}
    assert (found["state"], found["bar"], found["tools"][0]["results"]) == ("scoring", 0.8, None)
    assert found["tools"][0]["served_models"] == ["m-1"]
    for shut in (("report", "--check"), ("report", "--html", "x"), ("export", 1, "x.csv")):
        assert cli(*shut).code == 1
    assert cli("report", "--chart", "x.png").code == 1
    assert not list(Path().glob("x*"))


@pytest.mark.usefixtures("tool")
def test_all_cases_several_tools_and_the_same_set_again(cli):
    cli("trial", "start", "--tool", "a", "b", "--all-cases", "--bar", "50")
    cli("trial", "start", "--same-as", 1, "--tool", "baseline")

    first, second = report(cli, 1), report(cli, 2)
    assert (first["progress"]["runs"], second["progress"]["runs"]) == (100, 50)
    assert second["bar"] == 0.5
    assert "keeps the bar" in cli("trial", "start", "--same-as", 1, "--bar", "40").err


@pytest.mark.usefixtures("tool")
def test_a_wrong_plan_locks_nothing(cli):
    refusals = {
        "": "Name a tool",
        "--tool c": "There is no tool “c”",
        "--tool a --bar 0.7": "--bar takes a percentage",
        "--tool a --start soon": "--start takes a time such as 09:00",
        "--same-as 4": "no trial",
    }

    for arguments, cause in refusals.items():
        assert cause in cli("trial", "start", *arguments.split()).err
    assert "no trial yet" in cli("report").err


def test_run_fails_when_it_leaves_a_trial_paused_and_goes_on_the_next_time(cli, tool):
    working, tool.respond = tool.respond, lambda *_: httpx.Response(401, json={"error": "bad key"})
    cli("trial", "start", "--tool", "a")

    paused = cli("run")
    assert paused.code == 1 and "key" in paused.err
    assert (report(cli)["state"], report(cli)["progress"]["run_errors"]) == ("paused", 0)

    tool.respond = working
    assert cli("run").code == 0
    assert report(cli)["state"] == "scoring"


def test_run_leaves_what_is_due_later_or_is_another_tools(cli, tool):
    cli("trial", "start", "--tool", "a", "--tool", "b", "--gap", 60)

    result = cli("run", "--tool", "b")

    assert result.code == 0 and "22 of 88 runs done" in result.out
    assert set(tool.calls.values()) == {1}


async def test_closed_trials_are_reported_checked_exported_and_compared(cli, team):
    await team.lock("/trial judges=1 runs=1", make_cases(12))
    await team.score_quickly(OWNER, lambda case, _: DEBUGGING.all_passed if case in (1, 2) else 12)
    await team.start(tools={"local": team.tool_settings("tool", version="2")})
    await team.lock("/rerun")
    await team.score_quickly(OWNER, lambda case, _: 12 if case in (1, 12) else DEBUGGING.all_passed)

    def commands():
        assert cli("report", 1).out.startswith(
            "❌ Do not adopt local yet.\nTrial 1: local fails. 2/12 (16.7%)"
        )
        assert [cli("report", number, "--check").code for number in (1, 2)] == [1, 0]
        assert report(cli).items() >= team.json().items()
        assert report(cli)["usher"]["precision"] is None
        found = json.loads(cli("compare", 1, 2, "--json").out)
        assert (found["fixed"], found["broken"], found["p_value"]) == (9, 1, 0.021484375)
        assert "better, by more than noise" in cli("compare", 1, 2).out
        cli("report", "--html", "dossier.html", "--chart", "chart.png")
        assert Path("chart.png").read_bytes().startswith(b"\x89PNG")
        assert report(cli)["plan_hash"] in Path("dossier.html").read_text()
        cli("export", 2, "rows.JSON")
        assert len(json.loads(Path("rows.JSON").read_text())["rows"]) == 12
        assert "csv or json" in cli("export", 2, "rows.pdf").err
        assert "every 7 days" in cli("trial", "repeat", 2, 7).out

    await asyncio.to_thread(commands)


def test_a_dry_run_forecasts_and_locks_nothing(cli, tool):
    result = cli("trial", "start", "--tool", "a", "--budget", 5, "--dry-run")

    assert "44 runs: about" in result.out and "up to 88 cards" in result.out
    assert "once it has spent 5.00 USD" in result.out
    assert "There is no trial yet" in cli("report").err


def test_after_a_withdrawal_the_shell_says_what_is_still_to_mend(cli, tool, database):
    cli("trial", "start", "--tool", "a", "--tool", "b")
    with database.write() as session:
        for name in "ab":
            trials.pause(session, 1, name, "It has no credit.")

    assert "a: It has no credit.\nOnce that is mended" in cli("trial", "withdraw", 1, "b").out


def test_a_paused_tool_is_withdrawn_and_a_trial_abandoned_from_the_shell(cli, tool, database):
    cli("trial", "start", "--tool", "a", "--tool", "b")
    assert "takes one that is paused" in cli("trial", "withdraw", 1, "b").err
    with database.write() as session:
        trials.pause(session, 1, "b", "It has no credit.")
    assert "`blindtrial trial withdraw 1 b`" in cli("report").out

    assert "`blindtrial run`" in cli("trial", "withdraw", 1, "b").out
    assert "`blindtrial chat`" in cli("run").out

    assert report(cli)["withdrawn"] == {"b": "It has no credit."}
    assert (report(cli)["state"], report(cli)["progress"]["runs"]) == ("scoring", 44)
    cli("trial", "abandon", 1)
    assert report(cli)["state"] == "abandoned"
