"""Only what the tool did with a case counts against it."""

import asyncio
import random
import threading
from collections import Counter
from dataclasses import replace
from datetime import timedelta

import httpx
import pytest

from db.tables.runs import Answer, Attempt, Run, RunState
from tests.bot.harness import GROUP, OWNER, completion, make_cases
from tests.trial.tools.recorded import recorded
from trial.runs.runner import Runner
from trial.runs.work import Worker

WRONG_REGION = "User location is not supported for the API use."
LIMIT_ABOVE_CONTEXT = "This model's maximum context length is 8192 tokens. You requested 32090."


def rejection(message):
    return httpx.Response(400, json={"error": {"message": message}})


def runs_by_state(team):
    return Counter(run.state for run in team.rows(Run))


async def wait_while_running(team, step, longest=900):
    for _ in range(longest // step):
        if team.json()["state"] != "running":
            break
        team.clock.advance(seconds=step)
        await team.settle("runs")
    await team.settle("news")


class MinuteLimit:
    """Allows 20 calls in any minute, and names no time to wait."""

    def __init__(self, team):
        self.clock, self.answer = team.clock, team.tool.respond
        self.allowed, self.refused = [], 0

    def __call__(self, case, call):
        now = self.clock.now()
        if sum(now - then < timedelta(minutes=1) for then in self.allowed) >= 20:
            self.refused += 1
            return httpx.Response(429)
        self.allowed.append(now)
        return self.answer(case, call)


async def test_a_limit_of_20_calls_a_minute_slows_the_runs_and_spends_no_attempt(team):
    team.tool.respond = limit = MinuteLimit(team)
    await team.lock("/trial attempts=1", make_cases(20, 10, 10))

    await wait_while_running(team, step=10)

    assert runs_by_state(team) == {RunState.ANSWERED: 80}
    assert "paused" not in team.heard(GROUP)
    assert limit.refused < 40, "the runs did not slow down together"


async def test_a_quota_for_the_minute_is_waited_out(team):
    answer, team.tool.respond = team.tool.respond, lambda *_: recorded("minute-quota")
    await team.lock("/trial attempts=1", make_cases(1))
    team.tool.respond = answer

    await team.pass_time(seconds=1)
    assert runs_by_state(team) == {RunState.WAITING: 2}
    await team.pass_time(seconds=2)
    assert runs_by_state(team) == {RunState.ANSWERED: 2}


async def test_a_limit_that_never_lifts_pauses_and_fails_no_run(team):
    answer = team.tool.respond
    team.tool.respond = lambda *_: httpx.Response(429, json={"error": "50 calls a day"})
    await team.lock(records=make_cases(6))

    await wait_while_running(team, step=30)

    assert "has not lifted" in team.last(GROUP).text and "50 calls a day" in team.last(GROUP).text
    team.tool.respond = answer
    await team.post("/resume")
    assert runs_by_state(team) == {RunState.ANSWERED: 12}


@pytest.mark.parametrize("said", [WRONG_REGION, LIMIT_ABOVE_CONTEXT, "Fehler 17"])
async def test_a_server_that_turns_down_every_case_is_quoted_in_a_pause(team, said):
    answer, team.tool.respond = team.tool.respond, lambda *_: rejection(said)
    await team.lock(records=make_cases(20))

    assert (team.json()["state"], runs_by_state(team)) == ("paused", {RunState.WAITING: 40})
    assert said.rstrip(".") in team.last(GROUP).text and "Shorten" not in team.last(GROUP).text
    assert len(team.tool.requests) < 20
    await team.post("/resume")
    assert team.json()["state"] == "paused"

    team.tool.respond = answer
    await team.post("/resume")
    assert runs_by_state(team) == {RunState.ANSWERED: 40}


@pytest.mark.parametrize("terms", ["attempts=1", "gap=60", "runs=1"])
async def test_the_pause_comes_under_any_terms(team, terms):
    team.tool.respond = lambda *_: rejection(WRONG_REGION)

    await team.lock(f"/trial {terms}", make_cases(3))

    assert (team.json()["state"], set(runs_by_state(team))) == ("paused", {RunState.WAITING})


@pytest.mark.parametrize("answered", [2, 8])
async def test_a_server_that_starts_to_turn_down_everything_midway_fails_no_case(team, answered):
    answer = team.tool.respond
    team.tool.respond = lambda *call: (
        answer(*call) if len(team.tool.requests) <= answered else rejection(WRONG_REGION)
    )
    await team.lock(records=make_cases(14))
    await team.post("/resume")

    assert (team.json()["state"], team.json()["progress"]["run_errors"]) == ("paused", 0)
    team.tool.respond = answer
    await team.post("/resume")
    assert runs_by_state(team) == {RunState.ANSWERED: 28}


async def test_a_rejection_that_overtakes_the_last_answer_is_taken_back_too(team):
    await team.start(tools={"local": team.tool_settings("tool", concurrency=1)})
    answer = team.tool.respond
    team.tool.respond = lambda *call: (
        answer(*call) if len(team.tool.requests) in (1, 3) else rejection(WRONG_REGION)
    )

    await team.lock(records=make_cases(8))

    assert runs_by_state(team) == {RunState.ANSWERED: 2, RunState.WAITING: 14}


async def test_with_one_run_a_streak_to_the_end_pauses_once_and_then_counts(team):
    await team.start(tools={"local": team.tool_settings("tool", concurrency=1)})
    team.tool.respond = lambda case, _: rejection("No.") if case > 2 else completion("Yes")

    await team.lock("/trial runs=1", make_cases(9))
    assert runs_by_state(team) == {RunState.ANSWERED: 2, RunState.WAITING: 7}
    await team.post("/resume")

    assert runs_by_state(team) == {RunState.ANSWERED: 2, RunState.FAILED: 7}


async def test_long_cases_that_come_first_fail_alone_and_pause_nothing(team):
    long = [replace(case, input=case.input + " x" * 99) for case in make_cases(12)]
    team.tool.respond = lambda case, _: recorded("too-long") if case <= 12 else completion("Yes")

    await team.lock(records=[*long, *make_cases(2, first=13)])

    assert team.json()["state"] == "scoring"
    assert Counter(run.error for run in team.rows(Run)) == {"input too long": 24, None: 4}


async def test_a_row_of_rejected_cases_among_answered_ones_pauses_nothing(team):
    team.tool.respond = lambda case, _: rejection("No.") if case > 4 else completion("Yes")

    await team.lock(records=make_cases(14))

    assert runs_by_state(team) == {RunState.ANSWERED: 8, RunState.FAILED: 20}


def aborted():
    choice = {"message": {"content": "The fault is"}, "finish_reason": "abort"}
    return httpx.Response(200, json={"choices": [choice]})


@pytest.mark.parametrize("first", [lambda: recorded("blank"), aborted], ids=["blank", "aborted"])
async def test_a_reply_that_the_model_did_not_end_is_retried_and_never_scored(team, first):
    team.tool.respond = lambda _, call: first() if call <= 2 else completion("The disk is full.")
    await team.lock(records=make_cases(1))

    await team.pass_time(seconds=2)

    assert [answer.text for answer in team.rows(Answer)] == ["The disk is full."]


async def test_judges_see_no_reasoning_and_the_forms_give_one_answer(team):
    forms = ["bare", "channels", "nested", "thought"]
    team.tool.respond = lambda case, call: recorded(f"reasoning-{forms[2 * case + call - 3]}")
    await team.lock("/trial judges=1", make_cases(2))

    cards = await team.score(OWNER)

    assert len(cards) == 2
    assert all("The disk is full." in card and "DNS" not in card for card in cards)
    assert {run.reasoning for run in team.rows(Run)} == {"Maybe DNS. No, errno 28."}


async def test_a_slow_scrub_holds_up_no_other_call_and_keeps_its_lease(team, monkeypatch):
    scrubber, may_end = team.services.scrubber.for_output, threading.Event()
    scrub = scrubber.scrub_together

    def slow_for_one(*texts):
        if texts[0] == "Reply 1.1":
            assert may_end.wait(60)
        return scrub(*texts)

    def lease_left():
        [run] = [run for run in team.rows(Run) if run.state == RunState.WAITING]
        return run.due_at - team.clock.now()

    monkeypatch.setattr(scrubber, "scrub_together", slow_for_one)
    team.load(make_cases(4))
    plan = await team.post("/trial")
    locking = asyncio.create_task(team.tap(plan, "Lock and run"))
    services = team.services
    other_worker = Runner(
        Worker(services.database, lambda: services.toolbox, team.clock, random.Random())
    )
    try:
        await team.until(lambda: runs_by_state(team)[RunState.ANSWERED] == 7)
        for _ in range(2):
            team.clock.advance(seconds=10)
            await team.until(lambda: lease_left() > timedelta(seconds=10))
        await other_worker.tick()
        assert not other_worker.pools
    finally:
        may_end.set()
        await locking

    assert [attempt.result for attempt in team.rows(Attempt)] == ["answer"] * 8


async def test_a_fault_of_our_own_pauses_and_fails_no_run(team, monkeypatch):
    team.expects_errors = True
    monkeypatch.setattr("trial.runs.pool.scrubbed_reply", lambda *_: 1 / 0)

    await team.lock(records=make_cases(1))

    assert "Blindtrial failed while calling it" in team.last(GROUP).text
    assert runs_by_state(team) == {RunState.WAITING: 2}
