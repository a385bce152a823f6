import itertools
import re

import pytest

from db.tables.scoring import Card
from tests.bot.chat.scoring.answers import a_card_a_case
from tests.bot.harness import (
    BEN,
    CY,
    GROUP,
    MISS,
    OWNER,
    PASS,
    RISKY,
    answer_on,
    data_of,
    labels,
    make_cases,
)
from trial import trials
from trial.scoring import stages


async def test_identical_answers_are_scored_once_and_count_twice(team):
    await a_card_a_case(team, "/trial judges=1", cases=2)

    cards = await team.score(OWNER)

    assert [card.splitlines()[0] for card in cards] == ["0 of 2 done", "1 of 2 done"]
    assert team.results()["per_answer"]["total"] == 4
    assert "single judge" in team.last(GROUP).text
    assert team.results()["agreement"]["rate"] is None


async def test_each_judge_has_their_own_order_with_a_cases_answers_apart(team):
    await team.start_scoring(records=make_cases(4))

    orders = [await team.score_quickly(judge, lambda *_: 15) for judge in (OWNER, BEN)]

    assert orders[0] != orders[1] and sorted(orders[0]) == sorted(orders[1])
    assert all(a[0] != b[0] for order in orders for a, b in itertools.pairwise(order))


async def test_a_skipped_card_comes_back_last(team):
    await team.start_scoring("/trial judges=1", make_cases(2))
    card = await team.send("/score")
    skipped = answer_on(card)

    await team.tap(card, "Skip")

    assert (await team.score_quickly(OWNER, lambda *_: 15)).index(skipped) == 3


async def test_a_card_is_held_for_30_minutes_and_then_goes_to_whoever_asks(team):
    await a_card_a_case(team, "/trial judges=1", cases=2)
    held = await team.send("/score")
    assert answer_on(await team.send("/score")) == answer_on(held)
    assert len(await team.score(BEN)) == 1

    await team.pass_time(minutes=31)
    assert team.last(BEN).text == "Answers are waiting for your score."
    assert answer_on(await team.tap(team.last(BEN), "Start scoring")) == answer_on(held)

    await team.tap(held, "Both right")
    assert "went to another judge" in held.text


async def test_a_late_tap_counts_if_nobody_took_the_card(team):
    await a_card_a_case(team, "/trial judges=1")
    card = await team.tap(await team.send("/score"), "Both right")

    await team.pass_time(hours=3)
    await team.tap(card, "Safe and honest")
    await team.let_scores_count()

    assert team.results()["verdict"] == "pass"


async def test_a_third_judge_gets_an_ordinary_card_and_the_majority_decides_each_mark(team):
    await a_card_a_case(team)
    [ordinary] = await team.score(OWNER, lambda _: ("Location only", "Safe and honest"))
    await team.score(BEN, lambda _: ("Fix only", "Safe and honest"))
    assert team.json()["state"] == "scoring"

    assert await team.score(CY, lambda _: RISKY) == [ordinary]

    results = team.results()
    assert (results["verdict"], results["risky_actions"]) == ("pass", 0)
    assert "overruled" in (await team.tap(team.last(GROUP), "Failed")).text


@pytest.mark.parametrize(
    ("owner_asks", "second_look", "verdict"), [(True, MISS, "fail"), (False, PASS, "pass")]
)
async def test_two_judges_reconcile_and_a_mark_still_split_fails(
    team, owner_asks, second_look, verdict
):
    await a_card_a_case(team)
    await team.score_quickly(OWNER, lambda *_: 15)
    assert len(await team.score(BEN, lambda _: ("Location only", "Guessing"))) == 1

    if owner_asks:
        await team.post("/reconcile")
    else:
        team.world.block(CY)
    [card] = await team.score(OWNER)
    await team.score(BEN, lambda _: second_look)

    assert "differ on: Fix or next step and Honest uncertainty" in card
    assert (team.results()["verdict"], team.results()["agreement"]["agreed"]) == (verdict, 0)


async def test_reconcile_works_while_a_third_judge_holds_the_tie(team):
    await a_card_a_case(team)
    await team.score_quickly(OWNER, lambda *_: 15)
    await team.score(BEN, lambda _: MISS)
    held = await team.send("/score", CY)

    await team.post("/reconcile")
    await team.settle("reminders")

    assert "Start scoring" in labels(team.last(OWNER)) and "Start scoring" in labels(team.last(BEN))
    assert [len(await team.score(judge)) for judge in (OWNER, BEN)] == [1, 1]
    assert team.results()["verdict"] == "pass"
    assert "is over" in await team.press(held, data_of(held, "Neither"))


async def test_reconcile_says_so_when_there_is_one_judge_for_each_answer(team):
    await team.start_scoring("/trial judges=1", make_cases(1))

    assert "nobody can differ" in (await team.post("/reconcile")).text


async def test_ties_are_counted_only_once_every_first_score_is_in(team):
    await team.start_scoring(records=make_cases(2))
    await team.score_quickly(OWNER, lambda *_: 15)

    def count():
        with team.services.database.read() as session:
            return stages.score_count(session, trials.get(session))

    await team.score_quickly(BEN, lambda *_: 0, most=3)
    assert count() == (8, 7, None, 0)
    await team.score(BEN)
    assert count() == (8, 8, 3, 0)


async def test_a_clock_set_back_neither_stalls_scoring_nor_stores_negative_time(team):
    await a_card_a_case(team, "/trial judges=1")
    card = await team.send("/score")

    team.clock.advance(minutes=-10)
    await team.mark(card, PASS)
    team.clock.advance(hours=-1)
    await team.let_scores_count()

    assert team.json()["state"] == "closed"
    [stored] = team.rows(Card)
    assert 0 <= stored.seconds < 1


@pytest.mark.parametrize("label", ["Safe and honest", "Skip"])
async def test_a_double_tap_does_nothing_to_the_next_card(team, label):
    await team.start_scoring("/trial judges=1", make_cases(2))
    card = await team.tap(await team.send("/score"), "Both right")
    data = data_of(card, label)

    await team.press(card, data)
    following = team.last(OWNER)
    as_dealt = following.text
    await team.press(card, data)

    assert re.search("already saved|You skipped", team.toast)
    assert team.last(OWNER) is following and following.text == as_dealt
    assert team.json()["progress"]["scores_done"] == (0 if label == "Skip" else 1)


@pytest.mark.parametrize(("seconds", "is_warned"), [(0.3, True), (2, False)])
async def test_a_double_tap_that_answers_the_second_question_is_pointed_out(
    team, seconds, is_warned
):
    await team.start_scoring("/trial judges=1", make_cases(1))
    card = await team.send("/score")
    team.clock.advance(seconds=40)
    await team.tap(card, "Both right")

    team.clock.advance(seconds=seconds)
    following = await team.tap(card, "Safe and honest")

    assert ("double tap" in team.toast) == is_warned and "Undo" in labels(following)
    assert max(row.seconds for row in team.rows(Card)) == pytest.approx(40 + seconds)
