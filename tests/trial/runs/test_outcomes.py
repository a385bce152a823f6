"""What each ending of a call leads to, what a trial spends, and its budget."""

import asyncio

import httpx
import pytest
from sqlmodel import update

from db.tables.runs import Answer, Attempt, Run
from db.tables.trials import Trial
from tests.bot.harness import completion, made_up, make_cases
from tests.trial.tools.recorded import recorded
from trial import trials
from trial.errors import Refused

A_DOLLAR_A_CALL = {"input_price": 5_000, "output_price": 50_000, "concurrency": 1}
ABORTED = {"choices": [{"message": {"content": "The fault is"}, "finish_reason": "abort"}]}


def failing(fault):
    """A tool's `respond`, from an exception, a status or a response."""

    def respond(*_):
        if isinstance(fault, Exception):
            raise fault
        return httpx.Response(fault) if isinstance(fault, int) else fault

    return respond


@pytest.mark.parametrize(
    "fault",
    [
        408,
        500,
        529,
        httpx.ReadTimeout("slow"),
        recorded("blank"),
        httpx.Response(200, json=ABORTED),
    ],
    ids=["408", "500", "529", "time-out", "blank", "aborted"],
)
async def test_a_passing_fault_is_retried_after_a_wait_and_never_scored(rig, fault):
    rig.tool.respond = failing(fault)
    await rig.lock(make_cases(1))
    assert (rig.state, len(rig.tool.requests)) == ("running", 2)

    rig.tool.respond = lambda *_: completion("The disk is full.")
    await rig.work(seconds=1)

    assert (rig.state, rig.by_state()) == ("scoring", {"answered": 2})
    assert [answer.text for answer in rig.rows(Answer)] == ["The disk is full."]
    assert sorted(each.result == "answer" for each in rig.rows(Attempt)) == [0, 0, 1, 1]


@pytest.mark.parametrize(
    "fault",
    [
        httpx.Response(401, json={"error": {"message": f"Bad key {made_up('ghp_')}"}}),
        httpx.Response(429, json={"error": {"type": "insufficient_quota"}}),
        httpx.ConnectError("refused"),
    ],
)
async def test_a_fault_of_the_account_pauses_at_once_and_spends_no_attempt(rig, fault):
    good, rig.tool.respond = rig.tool.respond, failing(fault)
    await rig.lock(make_cases(3), attempts=1)
    await rig.work(minutes=1)

    assert (rig.state, rig.by_state()) == ("paused", {"waiting": 6})
    assert len(rig.tool.requests) <= 4 and made_up("ghp_").encode() not in rig.stored()
    rig.tool.respond = good
    await rig.resume()
    assert (rig.state, rig.by_state()) == ("scoring", {"answered": 6})


async def test_changed_settings_pause_that_tool_and_no_other(rig):
    tools = {"local": rig.model(), "other": rig.model("rival")}
    rig.start(tools=tools)
    await rig.lock(make_cases(1), tools, start="13:00")
    rig.start(tools=tools | {"local": rig.model(model="m-2")})

    await rig.work(hours=1)

    assert "no longer match the locked plan (model)" in rig.why_paused
    assert (len(rig.tool.requests), len(rig.rival.requests)) == (0, 2)
    rig.start(tools=tools | {"local": rig.model(concurrency=1)})
    await rig.resume()
    assert rig.state == "scoring"


async def test_a_worker_whose_lease_ran_out_stores_no_second_answer(rig):
    async def respond(case, call):
        if call == 1:
            rig.clock.advance(minutes=1)
            await (other := rig.another_runner()).tick()
            await other.pools["local"]
        return completion(f"Reply {call}")

    rig.tool.respond = respond

    await rig.lock(make_cases(1), runs=1)

    assert [answer.text for answer in rig.rows(Answer)] == ["Reply 2"]
    assert {attempt.result for attempt in rig.rows(Attempt)} == {"answer", "lease lost"}


async def test_all_tools_draw_on_one_budget_and_calls_under_way_count_against_it(rig):
    prices = A_DOLLAR_A_CALL | {"concurrency": 8}
    rig.start(tools={name: rig.model(name, **prices) for name in ("tool", "rival")})

    await rig.lock(make_cases(10), ["tool", "rival"], budget=4)

    calls = len(rig.tool.requests) + len(rig.rival.requests)
    assert calls == rig.rows(Trial)[0].spent and calls in (4, 5)  # the other's may be under way


@pytest.mark.postgres
async def test_calls_that_add_up_to_the_budget_spend_it_though_floats_fall_short(rig):
    rig.start(tools={"local": rig.model(input_price=200, output_price=0, concurrency=1)})

    await rig.lock(make_cases(6), budget=0.2)

    [trial] = rig.rows(Trial)
    assert len(rig.tool.requests) == 10 and trial.is_over_budget
    with pytest.raises(Refused, match="Name a budget above that"):
        trials.set_budget(trial, 0.2)


@pytest.mark.postgres
@pytest.mark.parametrize(("price", "uncounted"), [(10_000, 1), (0, 0)])
async def test_the_call_of_a_killed_worker_is_uncounted_unless_it_is_free(rig, price, uncounted):
    rig.start(tools={"local": rig.model(input_price=price, output_price=0)})
    await rig.lock(make_cases(1), start="13:00")
    with rig.services.database.write() as session:
        session.exec(update(Run).filter_by(number=1).values(worker="killed"))

    await rig.work(hours=1)

    found = {run.number: (run.cost, run.uncounted_calls, run.failures) for run in rig.rows(Run)}
    assert found == {1: (price / 10_000, uncounted, 0), 2: (price / 10_000, 0, 0)}


async def test_a_budget_is_not_spent_blind_on_a_tool_of_unknown_cost(rig):
    await rig.lock(make_cases(3), budget=3)

    assert len(rig.tool.requests) == 1 and "input_price" in rig.why_paused


async def test_a_free_tool_needs_no_tokens_to_keep_a_budget(rig):
    rig.start(tools={"local": rig.model(input_price=0, output_price=0)})
    rig.tool.respond = lambda case, call: completion(f"Reply {case}.{call}", usage=None)

    await rig.lock(make_cases(3), budget=3)

    assert rig.state == "scoring"


@pytest.mark.parametrize(("fault", "uncounted"), [(500, 0), (httpx.ReadError("reset"), 1)])
async def test_a_failed_attempt_leaves_the_cost_known_and_is_noted_if_it_may_be_billed(
    rig, fault, uncounted
):
    rig.start(tools={"local": rig.model(**A_DOLLAR_A_CALL)})
    good, rig.tool.respond = rig.tool.respond, failing(fault)
    await rig.lock(make_cases(1), runs=1)

    rig.tool.respond = good
    await rig.work(seconds=2)

    [run] = rig.rows(Run)
    assert (run.cost, run.input_tokens, run.uncounted_calls) == (1, 100, uncounted)


async def test_replies_that_a_cache_repeats_pause_the_trial_and_are_asked_again(rig):
    rig.start(tools={"local": rig.model(concurrency=1)})
    rig.tool.respond = lambda case, _: completion(f"Cached {case}", id=f"reply-{case}")

    await rig.lock(make_cases(3))

    assert "cache" in rig.why_paused
    assert "Cached 1" not in [answer.text for answer in rig.rows(Answer)]
    rig.tool.respond = lambda case, call: completion("Fresh", id=f"reply-{case}-{call}")
    await rig.resume()
    assert rig.by_state() == {"answered": 6}


@pytest.mark.parametrize("ids", [lambda case: "same", lambda case: f"reply-{case % 2}"])
async def test_a_server_that_reuses_its_ids_is_not_taken_for_a_cache(rig, ids):
    rig.tool.respond = lambda case, call: completion(f"Reply {case}.{call}", id=ids(case))

    await rig.lock(make_cases(4))

    assert rig.state == "scoring"


async def test_a_stop_frees_its_call_at_once_spends_no_attempt_and_notes_the_unknown_cost(rig):
    rig.start(tools={"local": rig.model(**A_DOLLAR_A_CALL)})
    good, rig.tool.respond = rig.tool.respond, lambda *_: asyncio.Event().wait()
    locking = asyncio.create_task(rig.lock(make_cases(1), runs=1, attempts=1))
    await rig.until(lambda: rig.tool.requests)

    await rig.runner.stop()
    await locking
    rig.tool.respond = good
    await rig.work()

    [run] = rig.rows(Run)
    assert (run.state, run.failures, run.cost, run.uncounted_calls) == ("answered", 0, 1, 1)


async def test_a_model_that_gave_no_answer_is_paid_for_but_not_named_as_served(rig):
    rig.start(tools={"local": rig.model(**A_DOLLAR_A_CALL)})
    usage = {"prompt_tokens": 100, "completion_tokens": 10}
    good = rig.tool.respond
    rig.tool.respond = failing(httpx.Response(200, json=ABORTED | {"model": "old", "usage": usage}))
    await rig.lock(make_cases(1), runs=1)
    rig.tool.respond = good

    await rig.work(seconds=2)

    [run] = rig.rows(Run)
    assert run.cost == 2 and list(run.served_models) == [run.served_model] != ["old"]


async def test_reasoning_is_stored_apart_and_its_forms_give_one_answer(rig):
    forms = ["bare", "channels", "nested", "thought"]
    rig.tool.respond = lambda case, call: recorded(f"reasoning-{forms[2 * case + call - 3]}")

    await rig.lock(make_cases(2))

    assert [answer.text for answer in rig.rows(Answer)] == ["The disk is full."] * 2
    assert {run.reasoning for run in rig.rows(Run)} == {"Maybe DNS. No, errno 28."}
