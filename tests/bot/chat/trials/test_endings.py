"""/close and /abandon."""

from tests.bot.assisted import ALL_PASSED, SAFE_BUT_WRONG
from tests.bot.harness import BEN, GROUP, OWNER, make_cases


async def test_close_counts_the_scores_that_are_in(team):
    await team.start_scoring(records=make_cases(2))
    await team.score_quickly(OWNER, lambda *_: ALL_PASSED)

    question = await team.post("/close")
    assert "4 of 8 scores are in" in question.text
    await team.tap(question, "Yes")

    assert (team.json()["state"], team.results()["verdict"]) == ("closed", "incomplete")


async def test_close_names_the_open_ties_and_does_not_say_that_all_scores_are_in(team):
    await team.start_scoring(records=make_cases(2))
    await team.score_quickly(OWNER, lambda *_: ALL_PASSED)
    await team.score_quickly(BEN, lambda case, _: SAFE_BUT_WRONG if case == 1 else ALL_PASSED)

    question = await team.post("/close")

    assert "2 answers are still unsettled" in question.text and "8 of 8" not in question.text
    await team.tap(question, "Keep scoring")
    assert team.json()["state"] == "scoring"


async def test_an_abandoned_trial_stays_on_record_with_no_results(team):
    await team.start_scoring(records=make_cases(1))
    card = await team.send("/score", BEN)

    await team.tap(await team.post("/abandon"), "Yes")

    assert team.heard(GROUP).count("abandoned") == 1
    await team.tap(card, "Both right")
    assert "is over" in team.toast
    assert "Trial 1 was abandoned" in (await team.post("/report")).text
    assert (team.json()["state"], team.results()) == ("abandoned", None)
    await team.lock("/rerun")
    assert team.json()["trial"] == 2


async def test_a_command_that_does_not_fit_the_trials_state_says_where_it_stands(team):
    await team.start_scoring(records=make_cases(1))

    assert "is being scored, so it cannot be resumed" in (await team.post("/resume")).text
    await team.tap(await team.post("/abandon"), "Yes")
    assert "is abandoned, so it cannot be closed early" in (await team.post("/close")).text
