"""When case after case fails alike, the tool pauses and no case counts as failed."""

from collections import Counter
from dataclasses import replace

import httpx
import pytest

from db.tables.runs import Attempt, Run
from tests.bot.harness import completion, make_cases
from tests.trial.tools.recorded import recorded

WRONG_REGION = "User location is not supported for the API use."
LIMIT_ABOVE_CONTEXT = "This model's maximum context length is 8192 tokens. You requested 32090."


def rejection(message=WRONG_REGION):
    return httpx.Response(400, json={"error": {"message": message}})


def fail_after(tool, answered, failure):
    """Gives the tool's good reply."""
    good = tool.respond
    tool.respond = lambda *call: good(*call) if len(tool.requests) <= answered else failure()
    return good


async def test_an_outage_pauses_the_trial_instead_of_failing_every_case(rig):
    good = fail_after(rig.tool, 0, lambda: httpx.Response(503))
    await rig.lock(make_cases(3))

    await rig.wait_while_running()

    assert "It seems to be down" in rig.why_paused
    rig.tool.respond = good
    await rig.resume()
    await rig.wait_while_running()
    assert (rig.state, rig.by_state()) == ("scoring", {"answered": 6})


@pytest.mark.parametrize("answered", [0, 2])
async def test_resuming_before_the_server_is_back_fails_no_case(rig, answered):
    good = fail_after(rig.tool, answered, lambda: httpx.Response(503, text="Gone"))
    await rig.lock(make_cases(8), attempts=2)
    await rig.wait_while_running()

    await rig.resume()
    await rig.wait_while_running()

    assert "HTTP 503: Gone" in rig.why_paused
    rig.tool.respond = good
    await rig.resume()
    await rig.wait_while_running()
    assert (rig.state, rig.by_state()) == ("scoring", {"answered": 16})


async def test_the_gap_starts_anew_for_a_run_that_was_taken_back(rig):
    good = fail_after(rig.tool, 0, rejection)
    await rig.lock(make_cases(3), gap=60)
    await rig.work(hours=2)
    rig.tool.respond = good

    await rig.resume()
    assert rig.by_state() == {"answered": 3, "waiting": 3}
    await rig.work(minutes=61)
    assert rig.by_state() == {"answered": 6}


@pytest.mark.parametrize("runs", [1, 2])
async def test_rejections_to_the_end_pause_although_a_slow_answer_is_stored_last(rig, runs):
    rig.start(tools={"local": rig.model(concurrency=2)})
    answered = {1: 1, 2: 6}[runs]

    async def respond(*_):
        number = len(rig.tool.requests)
        if number == answered + 1:
            await rig.until(lambda: rig.by_state()["failed"] == 5)
        return completion("Yes") if number <= answered + 1 else rejection()

    rig.tool.respond = respond
    await rig.lock(make_cases(7 if runs == 1 else 6), runs=runs)

    assert (rig.state, rig.by_state()["waiting"]) == ("paused", 5)


async def test_a_slow_answer_from_before_an_outage_does_not_hide_it(rig):
    async def respond(case, call):
        if (case, call) != (1, 1):
            return httpx.Response(503)
        await rig.until(lambda: len(rig.rows(Attempt)) == 12)
        return completion("Yes")

    rig.tool.respond = respond
    await rig.lock(make_cases(13), runs=1)

    await rig.wait_while_running()

    assert (rig.state, rig.by_state()) == ("paused", {"answered": 1, "waiting": 12})


async def test_cases_that_alone_break_the_server_meet_the_cap_after_a_resume(rig):
    rig.start(tools={"local": rig.model(concurrency=1)})
    fail_after(rig.tool, 1, lambda: httpx.Response(500))
    await rig.lock(make_cases(6), attempts=2, runs=1)
    await rig.wait_while_running()
    assert rig.state == "paused"

    await rig.resume()
    await rig.wait_while_running()

    assert (rig.state, rig.by_state()) == ("scoring", {"answered": 1, "failed": 5})


@pytest.mark.parametrize("said", [WRONG_REGION, LIMIT_ABOVE_CONTEXT, "Fehler 17"])
async def test_a_server_that_turns_down_every_case_is_quoted_in_a_pause(rig, said):
    good = fail_after(rig.tool, 0, lambda: rejection(said))
    await rig.lock(make_cases(12))

    assert (rig.state, rig.by_state()) == ("paused", {"waiting": 24})
    assert said.rstrip(".") in rig.why_paused and "Shorten" not in rig.why_paused
    assert len(rig.tool.requests) < 20
    await rig.resume()
    assert rig.state == "paused"

    rig.tool.respond = good
    await rig.resume()
    assert rig.by_state() == {"answered": 24}


@pytest.mark.parametrize("terms", [{"attempts": 1}, {"gap": 60}, {"runs": 1}], ids=str)
async def test_the_pause_comes_under_any_terms(rig, terms):
    fail_after(rig.tool, 0, rejection)

    await rig.lock(make_cases(3), **terms)

    assert (rig.state, set(rig.by_state())) == ("paused", {"waiting"})


@pytest.mark.parametrize("answered", [2, 8])
async def test_a_server_that_starts_to_turn_down_everything_midway_fails_no_case(rig, answered):
    good = fail_after(rig.tool, answered, rejection)
    await rig.lock(make_cases(14))
    await rig.resume()

    assert (rig.state, rig.by_state()["failed"]) == ("paused", 0)
    rig.tool.respond = good
    await rig.resume()
    assert rig.by_state() == {"answered": 28}


async def test_a_rejection_that_overtakes_the_last_answer_is_taken_back_too(rig):
    rig.start(tools={"local": rig.model(concurrency=1)})
    good = rig.tool.respond
    rig.tool.respond = lambda *call: (
        good(*call) if len(rig.tool.requests) in (1, 3) else rejection()
    )

    await rig.lock(make_cases(8))

    assert rig.by_state() == {"answered": 2, "waiting": 14}


async def test_with_one_run_a_streak_to_the_end_pauses_once_and_then_counts(rig):
    rig.start(tools={"local": rig.model(concurrency=1)})
    fail_after(rig.tool, 2, rejection)

    await rig.lock(make_cases(9), runs=1)
    assert rig.by_state() == {"answered": 2, "waiting": 7}
    await rig.resume()

    assert rig.by_state() == {"answered": 2, "failed": 7}


async def test_long_cases_that_come_first_fail_alone_and_pause_nothing(rig):
    long = [replace(case, input=case.input + " x" * 99) for case in make_cases(12)]
    rig.tool.respond = lambda case, _: recorded("too-long") if case <= 12 else completion("Yes")

    await rig.lock([*long, *make_cases(2, first=13)])

    assert rig.state == "scoring"
    assert Counter(run.error for run in rig.rows(Run)) == {"input too long": 24, None: 4}


async def test_a_row_of_rejected_cases_among_answered_ones_pauses_nothing(rig):
    rig.tool.respond = lambda case, _: rejection("No.") if case > 4 else completion("Yes")

    await rig.lock(make_cases(14))

    assert rig.by_state() == {"answered": 8, "failed": 20}
