"""A trial's runs, as the team sees them in the chat."""

import asyncio
import json

import httpx
from sqlmodel import select

from db.tables.runs import Attempt, Run
from db.tables.trials import Trial
from tests.bot.harness import BEN, GROUP, OWNER, completion, made_up, make_cases
from trial.files import CaseRecord
from trial.rubric.library import DEBUGGING

PASS = DEBUGGING.all_passed


def attempts(team):
    with team.services.database.read() as session:
        return [attempt.result for attempt in session.exec(select(Attempt).order_by(Attempt.id))]


async def test_a_run_that_stays_without_an_answer_fails_its_case_at_the_cap(team):
    team.tool.respond = lambda n, call: (
        httpx.Response(500) if n == 1 else completion(f"Reply {n}.{call}")
    )
    await team.lock("/trial judges=1 attempts=3", make_cases(2))

    for _ in range(2):
        team.clock.advance(seconds=10)
        await team.settle("runs")
    await team.score_quickly(OWNER, lambda *_: PASS)

    assert team.tool.calls == {1: 6, 2: 2}
    assert team.json()["progress"] | {"runs_done": 4, "run_errors": 2} == team.json()["progress"]
    assert (team.results()["overall"]["correct"], team.results()["errors"]) == (
        1,
        {"server error": 2},
    )


async def test_an_empty_reply_is_an_answer_and_is_not_retried(team):
    team.tool.respond = lambda *_: completion(None)
    await team.lock(records=make_cases(1))

    assert len(team.tool.requests) == 2
    assert "The answer has no text" in (await team.send("/score")).text


async def test_a_trial_with_no_answer_at_all_closes_by_itself(team):
    team.tool.respond = lambda *_: httpx.Response(413)

    await team.lock(records=make_cases(2))

    assert "most lost cases ended in errors (mainly “input too long”)" in team.last(GROUP).text


async def test_a_pause_is_told_once_with_its_reason_and_an_owner_resumes(team):
    good = team.tool.respond
    team.tool.respond = lambda *_: httpx.Response(401, text=f"Bad key {made_up('ghp_')}")
    await team.lock(records=make_cases(1))
    await team.pass_time(minutes=1)

    assert (team.json()["state"], team.json()["progress"]["runs_done"]) == ("paused", 0)
    assert team.heard(GROUP).count("Trial 1 is paused") == 1
    assert team.json()["pauses"]["local"] in team.last(OWNER).text
    assert "HTTP 401: Bad key" in team.last(GROUP).text and made_up("ghp_") not in team.heard(GROUP)
    team.tool.respond = good
    await team.tap(team.last(GROUP), "Resume")
    assert (team.json()["state"], team.json()["progress"]["run_errors"]) == ("scoring", 0)


async def test_a_trial_pauses_at_its_budget_and_goes_on_when_that_is_raised(team):
    a_dollar_a_call = {"input_price": 5_000, "output_price": 50_000, "concurrency": 1}
    await team.start(tools={"local": team.tool_settings("tool", **a_dollar_a_call)})

    await team.lock("/trial budget=3", make_cases(3))

    assert (team.json()["state"], len(team.tool.requests)) == ("paused", 3)
    assert "budget" in team.last(GROUP).text and team.rows(Trial)[0].spent == 3
    await team.post("/resume")
    assert len(team.tool.requests) == 3

    await team.post("/resume budget=6")

    assert (team.json()["state"], team.rows(Trial)[0].spent) == ("scoring", 6)


async def test_a_mark_that_was_out_during_a_redaction_is_asked_for_again(team):
    await team.start(tools={name: team.tool_settings(name) for name in ("tool", "rival")})
    marker, passed = team.rival, dict.fromkeys(DEBUGGING.marks, True)
    phrase, redacted = "plum-otter-walnut", asyncio.Event()
    team.load([CaseRecord("no_bug", f"job 99 used {phrase}", "x")])

    async def quote(asked):
        await redacted.wait()
        return completion(json.dumps({"reason": asked[:200]} | passed))

    marker.respond = lambda *_: quote(marker.requests[-1]["messages"][-1]["content"])
    locking = asyncio.create_task(team.lock("/trial tool assistant=rival runs=1 judges=1"))
    await team.until(lambda: marker.calls[99])
    team.world.say(OWNER, OWNER, f"/redact 1 {phrase}")
    await team.until(lambda: "Redacted" in team.heard(OWNER))
    redacted.set()
    await locking

    assert (team.json()["state"], marker.calls[99]) == ("scoring", 2)
    assert phrase.encode() not in team.stored()


async def test_the_chat_answers_while_a_tool_hangs_and_a_restart_repeats_only_that_call(team):
    async def respond(case, call):
        if (case, call) == (2, 1):
            await asyncio.Event().wait()
        return completion(f"Reply {case}.{call}")

    team.tool.respond = respond
    team.load(make_cases(3))
    plan = await team.post("/trial")
    team.world.press(OWNER, GROUP, plan.id, plan.buttons[-1][0].data)
    await team.until(lambda: len(attempts(team)) == 5)

    team.world.say(BEN, GROUP, "/report")
    await team.until(lambda: "Runs: 5 of 6 done" in team.heard(GROUP))
    await team.start()
    await team.settle("runs")

    assert (team.json()["state"], team.tool.calls) == ("scoring", {1: 2, 2: 3, 3: 2})
    assert [run.case_id for run in team.rows(Run) if run.uncounted_calls] == [2]


async def test_a_trial_starts_in_the_teams_time_zone_and_keeps_its_gap_through_downtime(team):
    await team.start(timezone="Asia/Tokyo")  # it is 21:00 there
    await team.lock("/trial start=9:00 gap=60", make_cases(2))
    assert "Starts 2026-12-02 09:00 (Asia/Tokyo)" in team.last(GROUP).text
    await team.pass_time(hours=11, minutes=59)
    assert not team.tool.requests

    await team.stop()
    team.clock.advance(days=3)
    await team.start()
    await team.pass_time(minutes=0)
    await team.pass_time(minutes=59)
    assert team.tool.calls == {1: 1, 2: 1}
    await team.pass_time(minutes=2)
    assert team.tool.calls == {1: 2, 2: 2}
