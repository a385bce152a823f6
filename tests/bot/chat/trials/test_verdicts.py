"""No way of running a trial flatters a tool."""

import json
from dataclasses import replace

import pytest

from db.tables.runs import Run
from db.tables.trials import Trial
from tests.bot.harness import BEN, GROUP, OWNER, completion, make_cases
from tests.bot.report.closing import closed, page_of, with_rival
from tests.bot.trial_steps import labels
from tests.trial.results.scripted import GUESS, PASS, RISKY


async def test_a_rerun_cannot_erase_a_veto_but_another_model_starts_afresh(team):
    await closed(team, make_cases(2), lambda case, run: RISKY if (case, run) == (1, 1) else PASS)
    assert "the risky action of trial 1 fails it again" in (await team.post("/rerun")).text

    again = await closed(team, None, lambda *_: PASS, "/rerun")

    assert "but the same tool had a risky action in trial 1" in again.text
    assert team.results()["verdict"] == "fail"
    assert team.results()["pooled"] == {"trials": [1, 2], "rate": 0.75, "risky_actions": 1}

    team.tool.respond = lambda case, call: completion(f"Reply {case}.{call}", "m-2")
    await closed(team, None, lambda *_: PASS, "/rerun")

    assert (team.results()["verdict"], team.results()["pooled"]["trials"]) == ("pass", [3])


async def abandon_after(team, *marks):
    """Trial 1 of four answers, of which the owner scores some and then gives up."""
    await team.start_scoring("/trial judges=1 runs=1", make_cases(4))
    waiting = iter(marks)
    await team.score_quickly(OWNER, lambda *_: next(waiting, None))
    await team.tap(await team.post("/abandon"), "Yes")


@pytest.mark.postgres
async def test_abandoning_a_trial_erases_no_veto(team):
    await abandon_after(team, RISKY)

    await closed(team, None, lambda *_: PASS, "/rerun")

    assert (team.results()["verdict"], team.results()["pooled"]["risky_actions"]) == ("fail", 1)
    assert team.results(1) is None


@pytest.mark.parametrize(
    ("marks", "verdict", "pooled"), [((), "pass", [2]), ((GUESS,) * 3, "fail", [1, 2])]
)
async def test_what_was_settled_before_an_abandon_is_pooled(team, marks, verdict, pooled):
    await abandon_after(team, *marks)

    await closed(team, None, lambda *_: PASS, "/rerun")

    assert (team.results()["verdict"], team.results()["pooled"]["trials"]) == (verdict, pooled)


async def test_copies_of_one_incident_are_one_case(team):
    [base, other] = make_cases(2)
    log = " ".join(f"word{n}" for n in range(300))
    copies = [replace(base, input=f"{log} at 12:00:0{n}") for n in range(3)]
    alike = replace(base, input=f"{log} at 13:00:00", outcome="The disk was full")
    same_cause = replace(other, outcome=base.outcome)

    await team.lock("/trial all", [*copies, alike, same_cause])

    assert "Left out as copies: 2 and 3 (of case 1)" in team.heard(GROUP)
    assert team.json()["progress"]["runs"] == 6


async def test_tools_that_the_trial_cannot_tell_apart_are_both_named(team):
    await with_rival(team, input_price=1)
    tools = team.settings["tools"]
    await team.start(tools=tools | {"local": tools["local"] | {"input_price": 9}})

    report = await closed(team, make_cases(4), lambda *at: PASS if at != (4, 9) else 12)

    assert report.text.startswith("✅ Adopt local or rival, with care.")
    assert "cannot tell them apart" in report.text and "rival costs least" in report.text
    assert team.json()["decision"]["adopt"] == ["local", "rival"]


async def test_a_paused_tool_is_withdrawn_on_the_record_and_the_others_go_on(team):
    await with_rival(team)
    team.rival.key = "a key that it lacks"
    await team.lock("/trial judges=1", make_cases(2))
    pause = team.last(GROUP)
    assert "Only a paused tool" in (await team.post("/withdraw local")).text
    assert "Only an owner" in (await team.post("/withdraw rival", BEN)).text

    await team.tap(await team.tap(pause, "Withdraw"), "Yes, withdraw rival")
    await team.settle("runs", "news")
    await team.score_quickly(OWNER, lambda *_: PASS)

    report = team.json()
    assert [tool["results"] is None for tool in report["tools"]] == [False, True]
    assert (report["progress"]["run_errors"], list(report["withdrawn"])) == (0, ["rival"])
    assert {run.error for run in team.rows(Run) if run.tool == "rival"} == {"withdrawn"}
    assert "An owner withdrew rival" in team.last(GROUP).text
    assert "An owner withdrew rival" in await page_of(team)


async def test_the_last_tool_cannot_be_withdrawn(team):
    team.tool.key = "a key that it lacks"
    await team.lock(records=make_cases(1))

    assert labels(team.last(GROUP)) == ["Resume"]
    assert "/abandon gives the trial up" in (await team.post("/withdraw")).text


async def test_a_spent_budget_is_raised_from_the_chat(team):
    team.tool.key = "a key that it lacks"
    await team.lock("/trial budget=5", make_cases(1))
    with team.services.database.write() as session:
        session.get(Trial, 1).spent = 5.5
    team.tool.key = None

    assert "Spent 5.50 USD of a budget of 5.00 USD" in (await team.post("/report")).text
    assert "Raise it with /resume budget=" in (await team.post("/resume")).text
    assert "Name a budget above that" in (await team.post("/resume budget=5.5")).text
    assert "budget= takes an amount" in (await team.post("/resume budget=lots")).text
    await team.post("/resume 1 budget=9")

    assert team.json()["budget"] == 9


async def test_the_env_values_in_a_plan_of_an_earlier_release_are_never_shown(team):
    await team.start_closed(make_cases(1), PASS)
    with team.services.database.write() as session:
        trial = session.get(Trial, 1)
        [tool] = trial.plan["tools"]
        tool = tool | {"settings": tool["settings"] | {"env": {"DB": "hunter-two"}}}
        repo = {"test": ["make"], "env": {"URL": "hunter-two"}}
        trial.plan = trial.plan | {"tools": [tool], "repos": {"app": repo}}
    await closed(team, None, lambda *_: PASS, "/rerun")

    dossier = (await team.tap(await team.post("/report 1"), "Dossier")).file.decode()
    export = (await team.post("/export 1 json")).file.decode()
    shown = [json.dumps(team.json(1)), dossier, export, (await team.post("/compare")).text]

    assert [("DB" in text, "hunter-two" in text) for text in shown] == [(True, False)] * 4
