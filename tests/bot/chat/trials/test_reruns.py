import asyncio

import pytest

from bot import planning
from tests.bot.assisted import ALL_PASSED, answer_well, close_a_trial
from tests.bot.harness import GROUP, OWNER, answer_on, labels, make_cases
from trial.errors import Refused
from trial.planning.choices import Choices


async def correct_outcome(team, number, outcome):
    await team.tap(await team.tap(await team.send(f"/cases {number}"), "Edit"), "Outcome")
    await team.tap(await team.send(outcome), "Save")


async def test_a_rerun_says_that_an_outcome_was_corrected_and_keeps_the_old_one(team):
    await close_a_trial(team, good={1}, cases=2)
    await correct_outcome(team, 2, "The true cause")

    card = await team.post("/rerun")
    assert "Case 2 was corrected after trial 1, and judges would see the old" in card.text
    await team.tap(card, "Lock and run")

    assert "Cause 2 was mended" in "".join(await team.score(OWNER))
    assert team.json(2)["plan"]["set_hash"] == team.json(1)["plan"]["set_hash"]


async def test_a_rerun_offers_the_corrected_cases(team):
    await close_a_trial(team, good={1}, cases=2)
    await correct_outcome(team, 2, "The true cause")

    card = await team.tap(await team.post("/rerun"), "Use corrected cases")
    assert "with the corrections made since" in card.text and "old version" not in card.text
    await team.tap(card, "Lock and run")

    assert "The true cause" in "".join(await team.score(OWNER))
    assert team.json(2)["plan"]["set_hash"] != team.json(1)["plan"]["set_hash"]


async def test_a_scheduled_rerun_says_that_judges_see_an_old_outcome(team):
    await close_a_trial(team, good={1}, cases=2)
    await team.post("/repeat 1 7")
    await correct_outcome(team, 2, "The true cause")

    await team.pass_time(days=7, seconds=1)

    assert "Case 2 was corrected after trial 1" in team.heard(GROUP)


async def test_with_reuse_people_get_only_the_answers_that_changed(team):
    await close_a_trial(team, good={1}, cases=3)
    answer_well(team, {1, 2})

    card = await team.tap(await team.post("/rerun"), "Reuse marks")
    assert "keeps its marks" in card.text and "Score all anew" in labels(card)
    await team.tap(card, "Lock and run")
    await team.settle("runs", "news")

    assert "1 card for the team" in team.last(GROUP).text
    assert answer_on(await team.send("/score")) == (2, 1)
    await team.score_quickly(OWNER, lambda *_: ALL_PASSED)
    assert team.results(2)["overall"]["correct"] == 2


async def test_a_rerun_whose_answers_are_all_as_before_closes_with_nobody_scoring(team):
    await close_a_trial(team, good={1}, cases=2)

    await team.lock("/rerun reuse")

    assert (team.json(2)["state"], team.results(2)["overall"]["correct"]) == ("closed", 1)
    assert "Scoring is open for trial 2" not in team.heard(GROUP)


async def test_no_marks_are_reused_for_a_corrected_outcome(team):
    await close_a_trial(team, good={1}, cases=2)
    await correct_outcome(team, 2, "The true cause")

    await team.lock("/rerun reuse corrected")

    [card] = await team.score(OWNER)
    assert "The true cause" in card


async def test_a_case_that_changes_between_the_plan_and_its_lock_locks_nothing(team):
    team.load(make_cases(2))
    proposal = await asyncio.to_thread(planning.propose, team.services, Choices(tools=["local"]))
    await correct_outcome(team, 2, "The true cause")

    with pytest.raises(Refused, match="someone has just changed a case"):
        planning.lock_now(team.services, proposal)
