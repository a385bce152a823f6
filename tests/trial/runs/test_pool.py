"""A rate limit slows a tool's calls, and nothing else holds one up or loses it."""

import asyncio
import threading
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from unittest.mock import Mock

import httpx
import pytest
from sqlalchemy.exc import DataError

from db.tables.runs import Attempt, Run
from tests.bot.harness import make_cases
from tests.trial.tools.recorded import recorded
from trial.runs.pool import Pace

START = datetime(2026, 12, 1, tzinfo=UTC)


def after(seconds):
    return START + timedelta(seconds=seconds)


def test_calls_that_are_refused_together_count_as_one_limit():
    pace = Pace()

    for _ in range(8):
        pace.slow_down(0, 8, None, START)

    assert [pace.calls_allowed(8, after(seconds)) for seconds in (0.5, 1)] == [0, 4]


def test_each_answer_gives_a_call_back_up_to_the_tools_own_limit():
    pace, allowed = Pace(), []
    pace.slow_down(0, 4, None, START)

    for _ in range(3):
        pace.speed_up()
        allowed.append(pace.calls_allowed(4, after(1)))

    assert allowed == [3, 4, 4]


def test_a_named_wait_is_kept_even_when_it_comes_late():
    pace = Pace()

    pace.slow_down(0, 2, None, START)
    pace.slow_down(0, 2, 40, START)

    assert pace.is_held(after(39)) and not pace.is_held(after(40))


def test_a_clock_that_is_set_back_does_not_lengthen_the_wait():
    pace = Pace()

    pace.slow_down(0, 1, None, START)

    assert not pace.is_held(after(-3600))


def test_a_limit_counts_as_lasting_only_after_five_minutes_with_no_answer():
    pace = Pace()

    for minutes in range(1, 6):
        assert pace.slow_down(pace.round, 1, 60, after(60 * minutes))
    answered = replace(pace)
    answered.speed_up()

    assert not pace.slow_down(pace.round, 1, 60, after(360))
    assert answered.slow_down(answered.round, 1, 60, after(360))


async def test_retry_after_holds_back_all_of_the_tools_runs(rig):
    rig.start(tools={"local": rig.model(concurrency=1)})
    good = rig.tool.respond
    rig.tool.respond = lambda *_: httpx.Response(429, headers={"Retry-After": "40"})
    await rig.lock(make_cases(3))
    rig.tool.respond = good

    await rig.work(seconds=39)
    assert len(rig.tool.requests) == 1
    await rig.work(seconds=2)
    assert rig.state == "scoring"


async def test_a_limit_of_10_calls_a_minute_slows_the_runs_and_spends_no_attempt(rig):
    good, allowed = rig.tool.respond, []

    def limited(*call):
        now = rig.clock.now()
        if sum(now - then < timedelta(minutes=1) for then in allowed) >= 10:
            return httpx.Response(429)
        allowed.append(now)
        return good(*call)

    rig.tool.respond = limited
    await rig.lock(make_cases(15), attempts=1)

    await rig.wait_while_running()

    assert rig.by_state() == {"answered": 30}
    assert len(rig.tool.requests) - 30 < 25, "the runs did not slow down together"


async def test_a_quota_for_the_minute_is_waited_out(rig):
    good, rig.tool.respond = rig.tool.respond, lambda *_: recorded("minute-quota")
    await rig.lock(make_cases(1), attempts=1)
    rig.tool.respond = good

    await rig.work(seconds=1)
    assert rig.by_state() == {"waiting": 2}
    await rig.work(seconds=2)
    assert rig.by_state() == {"answered": 2}


async def test_a_limit_that_never_lifts_pauses_and_fails_no_run(rig):
    good = rig.tool.respond
    rig.tool.respond = lambda *_: httpx.Response(429, json={"error": "50 calls a day"})
    await rig.lock(make_cases(6))

    await rig.wait_while_running(step=30)

    assert "has not lifted" in rig.why_paused and "50 calls a day" in rig.why_paused
    rig.tool.respond = good
    await rig.resume()
    assert rig.by_state() == {"answered": 12}


async def test_a_slow_scrub_holds_up_no_other_call_and_keeps_its_lease(rig, monkeypatch):
    monkeypatch.setattr("trial.runs.pool.LOOK_AGAIN", 0.01)
    rig.start(alone=False)
    scrubber, may_end = rig.services.scrubber.for_output, threading.Event()
    scrub = scrubber.scrub_together

    def slow_for_one(*texts):
        if texts[0] == "Reply 1.1":
            assert may_end.wait(60)
        return scrub(*texts)

    def lease_left():
        [run] = [run for run in rig.rows(Run) if run.state == "waiting"]
        return run.due_at - rig.clock.now()

    monkeypatch.setattr(scrubber, "scrub_together", slow_for_one)
    locking, other_worker = asyncio.create_task(rig.lock(make_cases(4))), rig.another_runner()
    try:
        await rig.until(lambda: rig.by_state()["answered"] == 7)
        for _ in range(2):
            rig.clock.advance(seconds=10)
            await rig.until(lambda: lease_left() > timedelta(seconds=10))
        await other_worker.tick()
        assert not other_worker.pools
    finally:
        may_end.set()
        await locking

    assert [attempt.result for attempt in rig.rows(Attempt)] == ["answer"] * 8


async def test_a_fault_of_our_own_pauses_and_fails_no_run(rig, monkeypatch):
    rig.expected_errors = ["A call to local broke"] * 2
    monkeypatch.setattr("trial.runs.pool.scrubbed_reply", lambda *_: 1 / 0)

    await rig.lock(make_cases(1))

    assert "Blindtrial failed while calling it" in rig.why_paused
    assert rig.by_state() == {"waiting": 2}


@pytest.mark.parametrize("fault", [KeyError(), DataError("INSERT", None, ValueError())])
async def test_replies_that_cannot_be_stored_are_not_paid_for_again(rig, monkeypatch, fault):
    stopped = "The calls to local stopped, and will be taken up again"
    rig.expected_errors = ["A call to local broke", stopped]
    with monkeypatch.context() as broken:
        broken.setattr("trial.runs.outcomes.record", Mock(side_effect=fault))
        await rig.lock(make_cases(1))
        await rig.work(seconds=60)

    assert "Blindtrial failed while calling it" in rig.why_paused
    assert not rig.runner.has_work()
    await rig.resume()
    assert rig.by_state() == {"answered": 2}
