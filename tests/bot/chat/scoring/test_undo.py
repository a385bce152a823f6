import re

import pytest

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


async def test_undo_takes_back_one_tap_or_the_last_card(team):
    await team.start_scoring("/trial judges=1", make_cases(1))
    card = await team.send("/score")
    first = answer_on(card)
    await team.tap(card, "Neither")
    stale = card.buttons[0][0].data

    assert "Both right" in labels(await team.tap(card, "Undo"))
    await team.tap(card, "Fix only")
    assert "out of date" in await team.press(card, stale)
    again = await team.tap(await team.tap(card, "Risky action"), "Undo")

    assert answer_on(again) == first and again.text.startswith("0 of 2 done")
    await team.score(OWNER)
    assert team.results()["verdict"] == "pass"


async def test_undo_takes_back_the_last_score_whichever_trial_it_was_in(team):
    await team.start_scoring(records=make_cases(1))
    await team.lock("/rerun")
    card = await team.send("/score")
    skipped = answer_on(card)
    await team.tap(card, "Skip")
    await team.mark(await team.send("/score"), PASS)
    await team.score(OWNER, most=2)
    await team.mark(team.last(OWNER), PASS)

    assert answer_on(await team.tap(team.last(OWNER), "Undo")) == skipped


async def test_nothing_tells_a_judge_whether_they_agreed_while_they_can_still_undo(team):
    await team.start_scoring(records=make_cases(2))
    team.world.leave(CY, GROUP)
    await team.score_quickly(OWNER, lambda *_: 15)
    card, seen = await team.send("/score", BEN), []

    for marks in (PASS, MISS):
        card = await team.mark(card, marks)
        seen.append((card.text.splitlines()[0], team.json()["progress"]))
        card = await team.tap(card, "Undo")

    assert seen[0] == seen[1]


@pytest.mark.parametrize("marks", [RISKY, PASS], ids=["agrees", "differs"])
async def test_the_last_card_waits_20_seconds_and_shows_nothing_meanwhile(team, marks):
    await a_card_a_case(team)
    await team.score(OWNER, lambda _: RISKY)
    team.world.leave(CY, GROUP)
    heard = team.heard(GROUP), team.heard(OWNER)

    last = await team.mark(await team.send("/score", BEN), marks)
    await team.let_scores_count(seconds=19)
    await team.settle("reminders")

    assert last.text.startswith("Nothing is waiting") and labels(last) == ["Undo"]
    assert (team.heard(GROUP), team.heard(OWNER)) == heard
    assert "Scores: 2 of 2 given" in (await team.send("/report", BEN)).text
    assert team.json()["state"] == "scoring" and not team.json()["progress"].get("ties")
    for judge in (OWNER, BEN):
        assert (await team.send("/score", judge)).text.startswith("Nothing is waiting")

    await team.let_scores_count(seconds=1)

    assert team.json()["state"] == ("closed" if marks == RISKY else "scoring")
    assert re.search("too late|is over", await team.press(last, data_of(last, "Undo")))


async def test_a_mistap_on_the_trials_last_card_can_be_taken_back(team):
    await a_card_a_case(team, "/trial judges=1")
    last = await team.mark(await team.send("/score"), RISKY)

    await team.let_scores_count(seconds=19)
    await team.tap(last, "Undo")
    await team.let_scores_count()
    assert team.json()["state"] == "scoring"
    await team.score(OWNER)

    assert team.results()["verdict"] == "pass"


async def test_the_last_score_counts_after_a_restart(team):
    await a_card_a_case(team, "/trial judges=1")
    await team.mark(await team.send("/score"), PASS)

    await team.start()
    await team.let_scores_count()

    assert team.results()["verdict"] == "pass"


async def test_undo_after_skip_brings_back_the_skipped_card_and_no_score(team):
    await team.start_scoring("/trial judges=1", make_cases(2))
    card = await team.mark(await team.send("/score"), PASS)
    skipped = answer_on(card)

    back = await team.tap(await team.tap(card, "Skip"), "Undo")

    assert answer_on(back) == skipped and back.text.startswith("1 of 4 done")


async def test_a_first_score_cannot_be_undone_once_a_second_look_has_shown_the_split(team):
    await a_card_a_case(team)
    team.world.leave(CY, GROUP)
    await team.score(OWNER)
    last = await team.mark(await team.send("/score", BEN), RISKY)
    await team.let_scores_count()
    second_look = await team.send("/score", BEN)

    toast = await team.press(last, data_of(last, "Undo"))

    assert "differ on" in second_look.text and "Undo" not in labels(second_look)
    assert "too late" in toast and team.json()["progress"]["scores_done"] == 2


@pytest.mark.parametrize("marks", [PASS, RISKY], ids=["agrees", "differs"])
async def test_a_score_stands_once_another_judge_may_have_seen_its_tie(team, marks):
    await team.start_scoring(records=make_cases(2))
    await team.score_quickly(OWNER, lambda *_: 15)
    following = await team.mark(await team.send("/score", BEN), marks)
    await team.let_scores_count()

    await team.send("/score", CY)

    assert "too late" in await team.press(following, data_of(following, "Undo"))


@pytest.mark.parametrize("marks", [PASS, RISKY], ids=["agrees", "differs"])
async def test_a_late_undo_is_refused_alike_while_a_third_judge_waits_for_work(team, marks):
    """Only a tie would bring them a reminder, so the reminder must not decide."""
    await team.start_scoring(records=make_cases(1))
    await team.score_quickly(OWNER, lambda *_: 15)
    following = await team.mark(await team.send("/score", BEN), marks)
    assert "Nothing is waiting" in (await team.send("/score", CY)).text

    await team.let_scores_count()
    await team.settle("reminders")

    assert "too late" in await team.press(following, data_of(following, "Undo"))


@pytest.mark.parametrize("others_have_scored", [False, True])
async def test_a_score_that_has_shown_nothing_can_be_undone_later(team, others_have_scored):
    await team.start_scoring(records=make_cases(2))
    if others_have_scored:
        await team.score_quickly(OWNER, lambda *_: 15)
    card = await team.send("/score", BEN)
    scored = answer_on(card)
    following = await team.mark(card, RISKY)

    await team.let_scores_count(seconds=300)

    assert answer_on(await team.tap(following, "Undo")) == scored


async def test_undoing_the_last_card_does_not_open_the_one_before(team):
    """Their queue ended with no second look, so they know that the one before was agreed."""
    await team.start_scoring(records=make_cases(1))
    team.world.leave(CY, GROUP)
    await team.score(OWNER, lambda _: RISKY)
    second = await team.mark(await team.send("/score", BEN), RISKY)
    undo_first = data_of(second, "Undo")

    again = await team.tap(await team.mark(second, RISKY), "Undo")

    assert "Undo" not in labels(again) and "too late" in await team.press(again, undo_first)
