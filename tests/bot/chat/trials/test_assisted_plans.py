import httpx
import pytest

from db.tables.trials import TrialCase
from tests.bot.assisted import ALL_PASSED, answer_well, mark_by, tools
from tests.bot.harness import GROUP, OWNER, answer_on, make_cases
from trial.plan import hash_of


@pytest.fixture
async def team(team):
    await team.start(tools=tools(team))
    answer_well(team, range(100))
    mark_by(team)
    return team


def sample_of(team, trial):
    return {
        case.case_id for case in team.rows(TrialCase) if case.sampled and case.trial_id == trial
    }


async def test_the_card_says_what_people_will_get_and_the_plan_locks_the_assistant(team):
    team.load(make_cases(50))

    card = await team.post("/trial all assistant=marker sample=30 start=13:00")

    assert "People score 30 of the 50 cases" in card.text and "up to 120 cards" in card.text
    assert "model on trial" not in card.text
    await team.tap(card, "Lock and run")
    plan = team.json()["plan"]
    assert [tool["name"] for tool in plan["tools"]] == ["local"]
    assert (plan["assistant"]["settings"]["model"], plan["sample"]) == ("j-1", 30)
    assert '"reason"' in plan["assistant_prompt"] and hash_of(plan) == team.json()["plan_hash"]


@pytest.mark.parametrize("model", ["m-1", "vendor/M-1"])
async def test_the_card_warns_when_the_assistant_is_the_model_on_trial(team, model):
    await team.start(tools=tools(team) | {"marker": team.tool_settings("rival", model=model)})
    team.load(make_cases(1))

    text = (await team.post("/trial assistant=marker")).text

    assert "The assistant is the model on trial (local)" in text
    assert "The sample is the whole set" in text


async def test_people_get_the_sample_and_what_the_assistant_vetoes_outside_it(team):
    await team.lock(
        "/trial all assistant=marker sample=30 judges=1 runs=1 start=13:00", make_cases(32)
    )
    sample = sample_of(team, 1)
    flagged = min(set(range(1, 33)) - sample)
    mark_by(team, lambda case, _: 0 if case == flagged else True)
    await team.pass_time(hours=1)
    await team.settle("runs", "news")
    dealt = set()

    await team.score_quickly(OWNER, lambda case, _: dealt.add(case) or ALL_PASSED)

    assert len(sample) == 30 and dealt == sample | {flagged}
    assert team.json()["state"] == "closed"


async def test_each_lock_draws_its_own_sample_and_a_rerun_can_drop_the_assistant(team):
    await team.lock("/trial all assistant=marker sample=30 start=13:00", make_cases(60))

    await team.lock("/rerun start=13:00")
    await team.lock("/rerun assistant=none start=13:00")

    assert [len(sample_of(team, trial)) for trial in (1, 2, 3)] == [30, 30, 60]
    assert sample_of(team, 1) != sample_of(team, 2)


async def test_scoring_waits_for_an_assistant_that_has_paused(team):
    team.rival.respond = lambda *_: httpx.Response(401)
    await team.lock("/trial assistant=marker", make_cases(1))
    await team.settle("runs", "news")
    assert "The assistant marker: " in team.last(GROUP).text
    assert team.json()["state"] == "paused"

    mark_by(team)
    await team.tap(team.last(GROUP), "Resume")

    assert answer_on(await team.send("/score")) == (1, 1)
