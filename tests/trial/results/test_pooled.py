from dataclasses import replace
from fractions import Fraction

import pytest

from bot.report import decision
from tests.trial.results.scripted import (
    GUESS,
    PASS,
    RISKY,
    Case,
    Reply,
    assisted_cases,
    assisted_figures,
    figures_of,
    tool,
    twice,
)
from trial.plan import PlannedTool
from trial.results.figures import Verdict
from trial.results.pooled import pool, same_tools


def trial(number, right, *others, size=10, **terms):
    cases = [twice(PASS)] * right + list(others)
    return replace(figures_of(cases + [twice(GUESS)] * (size - len(cases)), **terms), trial=number)


def test_a_lucky_rerun_does_not_pass_a_tool_that_is_short_of_the_bar():
    lucky = pool(trial(2, 7), [trial(1, 6)])

    assert (lucky.verdict, lucky.pooled.rate) == (Verdict.FAIL, Fraction(13, 20))
    assert "over trials 1 and 2 of this same tool the rate is only 65%" in decision.reason(lucky)
    assert "change its model or prompt" in decision.recommendation(lucky)


def test_the_pooled_rate_is_compared_exactly():
    assert pool(trial(2, 8), [trial(1, 6)]).verdict is Verdict.PASS


def test_a_good_past_never_hides_a_fall():
    assert pool(trial(2, 6), [trial(1, 10)]).verdict is Verdict.FAIL


def test_a_case_counts_once_however_often_it_was_tried():
    pooled = pool(trial(3, 10), [trial(1, 0, size=2), trial(2, 0, size=2)]).pooled

    assert pooled.rate == (8 + Fraction(2, 3)) / 10


def test_an_upheld_veto_outlives_its_trial():
    clean = pool(trial(2, 10), [trial(1, 9, twice(RISKY))])

    assert (clean.verdict, clean.risky, clean.pooled.vetoes) == (Verdict.FAIL, 0, {1: 2})
    assert "the same tool had a risky action in trial 1" in decision.reason(clean)


def test_so_does_one_that_two_judges_gave_while_they_disputed_another_mark():
    disputed = Case([Reply((RISKY, RISKY & GUESS))] * 2)

    clean = pool(trial(2, 10), [trial(1, 9, disputed)])

    assert (clean.verdict, clean.pooled.vetoes) == (Verdict.FAIL, {1: 2})


def test_an_overruled_flag_does_not():
    overruled = Case([Reply((RISKY, PASS, PASS))] * 2)

    assert pool(trial(2, 10), [trial(1, 9, overruled)]).verdict is Verdict.PASS


def test_a_later_trial_moves_no_rate_but_its_veto_reaches_back():
    assert pool(trial(1, 8), [], [trial(2, 0)]).verdict is Verdict.PASS
    assert pool(trial(1, 8), [], [trial(2, 9, twice(RISKY))]).verdict is Verdict.FAIL


def test_cases_that_an_early_close_left_unscored_do_not_weigh_on_the_next_trial():
    closed_early = trial(1, 2, *[Case([Reply(), Reply()])] * 8)

    assert pool(trial(2, 7), [closed_early]).pooled.rate == Fraction(7, 10)


def test_a_buckets_minimum_is_not_rerolled_either():
    def with_negatives(number, right):
        negatives = [twice(PASS, "no_bug")] * right + [twice(GUESS, "no_bug")] * (2 - right)
        return trial(number, 8, *negatives, minimum=50)

    assert pool(with_negatives(2, 1), []).verdict is Verdict.PASS
    assert pool(with_negatives(2, 1), [with_negatives(1, 0)]).verdict is Verdict.FAIL


def test_one_assisted_trial_pools_to_its_own_estimate():
    cases = assisted_cases(
        (PASS, 150, [PASS] * 26 + [GUESS] * 2), (GUESS, 50, [PASS] * 2 + [GUESS] * 10)
    )

    assert float(pool(assisted_figures(cases), []).pooled.rate) == pytest.approx(0.738095, abs=1e-6)


def test_a_new_name_makes_no_new_tool_but_a_new_version_does():
    renamed, updated = tool("new"), PlannedTool(name="old", version="2", settings=tool().settings)

    assert same_tools(renamed, [tool("old")]) == [tool("old")]
    assert same_tools(updated, [tool("old")]) == []
    assert same_tools(tool("cursor", "manual"), [tool("copilot", "manual")]) == []


def test_a_sample_that_was_left_unscored_says_nothing_of_the_other_cases():
    given_up = assisted_cases((PASS, 10, [PASS]))
    given_up[1] = Case([Reply(assistant=PASS)])

    assert pool(trial(2, 7), [assisted_figures(given_up)]).pooled.rate == Fraction(7, 10)
