"""What a trial spends, its budget, and replies that no model made."""

import httpx
import pytest

from db.tables.runs import Answer, Run, RunState
from db.tables.trials import Trial
from tests.bot.harness import GROUP, completion, make_cases

A_DOLLAR_A_CALL = {"input_price": 5_000, "output_price": 50_000, "concurrency": 1}


def spent(team):
    [trial] = team.rows(Trial)
    return trial.spent


async def test_a_trial_pauses_at_its_budget_and_goes_on_when_that_is_raised(team):
    await team.start(tools={"local": team.tool_settings("tool", **A_DOLLAR_A_CALL)})

    await team.lock("/trial budget=3", make_cases(3))

    assert (team.json()["state"], len(team.tool.requests), spent(team)) == ("paused", 3, 3)
    assert "budget" in team.last(GROUP).text
    await team.post("/resume")
    assert len(team.tool.requests) == 3

    await team.post("/resume budget=6")

    assert (team.json()["state"], spent(team)) == ("scoring", 6)


async def test_all_tools_draw_on_one_budget_and_calls_under_way_count_against_it(team):
    prices = A_DOLLAR_A_CALL | {"concurrency": 8}
    tools = {name: team.tool_settings(name, **prices) for name in ("tool", "rival")}
    await team.start(tools=tools)

    await team.lock("/trial budget=4", make_cases(10))

    calls = len(team.tool.requests) + len(team.rival.requests)
    assert calls == spent(team) and calls in (4, 5)  # the other tool's call may be under way


async def test_a_budget_is_not_spent_blind_on_a_tool_of_unknown_cost(team):
    await team.start(tools={"local": team.tool_settings("tool", concurrency=1)})

    await team.lock("/trial budget=3", make_cases(3))

    assert (team.json()["state"], len(team.tool.requests)) == ("paused", 1)
    assert "input_price" in team.last(GROUP).text


async def test_a_free_tool_needs_no_tokens_to_keep_a_budget(team):
    await team.start(tools={"local": team.tool_settings("tool", input_price=0, output_price=0)})
    team.tool.respond = lambda case, call: completion(f"Reply {case}.{call}", usage=None)

    await team.lock("/trial budget=3", make_cases(3))

    assert team.json()["state"] == "scoring"


@pytest.mark.parametrize(("fault", "uncounted"), [(500, 0), (httpx.ReadError("reset"), 1)])
async def test_a_failed_attempt_leaves_the_cost_known_and_is_noted_if_it_may_be_billed(
    team, fault, uncounted
):
    def respond(_, call):
        if call == 1 and uncounted:
            raise fault
        return httpx.Response(fault) if call == 1 else completion("Reply")

    await team.start(tools={"local": team.tool_settings("tool", **A_DOLLAR_A_CALL)})
    team.tool.respond = respond

    await team.lock("/trial runs=1", make_cases(1))
    await team.pass_time(seconds=2)

    [run] = team.rows(Run)
    assert (run.cost, run.input_tokens, run.uncounted_calls) == (1, 100, uncounted)


async def test_replies_that_a_cache_repeats_pause_the_trial_and_are_asked_again(team):
    await team.start(tools={"local": team.tool_settings("tool", concurrency=1)})
    team.tool.respond = lambda case, _: completion(f"Cached {case}", id=f"reply-{case}")

    await team.lock(records=make_cases(3))

    assert team.json()["state"] == "paused" and "cache" in team.last(GROUP).text
    assert "Cached 1" not in [answer.text for answer in team.rows(Answer)]

    team.tool.respond = lambda case, call: completion("Fresh", id=f"reply-{case}-{call}")
    await team.post("/resume")

    assert {run.state for run in team.rows(Run)} == {RunState.ANSWERED}


@pytest.mark.parametrize("ids", [lambda case: "same", lambda case: f"reply-{case % 2}"])
async def test_a_server_that_reuses_its_ids_is_not_taken_for_a_cache(team, ids):
    team.tool.respond = lambda case, call: completion(f"Reply {case}.{call}", id=ids(case))

    await team.lock(records=make_cases(4))

    assert team.json()["state"] == "scoring"
