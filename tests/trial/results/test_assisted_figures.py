from pytest import approx

from tests.trial.results.scripted import (
    GUESS,
    PASS,
    RISKY,
    Case,
    Reply,
    agreed,
    assisted_cases,
    assisted_figures,
)
from trial.results.figures import Verdict
from trial.stats import Rate


def two_groups():
    return assisted_cases(
        (PASS, 150, [PASS] * 26 + [GUESS] * 2), (GUESS, 50, [PASS] * 2 + [GUESS] * 10)
    )


def test_the_verdict_goes_by_the_estimate_and_the_counts_by_the_sample():
    result = assisted_figures(two_groups(), bar=73)

    estimate, found = result.estimate, result.assisted
    assert (estimate.rate, estimate.low, estimate.high) == approx(
        (0.738095, 0.622809, 0.827883), abs=1e-6
    )
    assert result.overall == result.buckets["fixed_bug"] == Rate(28, 40)
    assert result.verdict is Verdict.PASS
    assert (found.own_rate, found.unread) == (Rate(150, 200), 160)
    assert (found.on_cases.false_passes, found.on_cases.false_fails) == (2, 2)
    assert len(found.differences) == 4


def test_an_assistant_that_passes_everything_leaves_the_peoples_figure():
    result = assisted_figures(assisted_cases((PASS, 200, [PASS] * 20 + [GUESS] * 20)))

    assert (result.estimate.rate, result.estimate.effective) == (0.5, 40)
    assert result.verdict is Verdict.FAIL and result.assisted.is_poor


def test_an_answer_read_for_a_veto_counts_for_the_veto_and_for_no_rate():
    def with_flagged(people):
        cases = two_groups()
        cases[-1] = Case([agreed(people, assistant=RISKY)], sampled=False)
        return assisted_figures(cases)

    upheld, cleared = with_flagged(RISKY), with_flagged(PASS)

    assert (upheld.risky, upheld.verdict) == (1, Verdict.FAIL)
    assert (cleared.risky, cleared.verdict) == (0, Verdict.PASS)
    assert upheld.estimate.rate == cleared.estimate.rate == approx(0.738095, abs=1e-6)
    assert upheld.per_answer == cleared.per_answer == Rate(28, 40)


def test_the_assistants_veto_alone_is_only_an_open_flag():
    cases = two_groups()
    cases[0] = Case([Reply(assistant=RISKY)])

    result = assisted_figures(cases)

    assert (result.risky, result.open_flags, result.verdict) == (0, 1, Verdict.INCOMPLETE)


def test_an_early_close_gives_a_range_that_the_assistants_marks_do_not_narrow():
    cases = two_groups()
    cases[:14] = [Case([Reply(assistant=PASS)])] * 14

    result = assisted_figures(cases)

    assert result.estimate.rate == approx(0.75 * 12 / 28 + 0.25 * 2 / 12)
    assert result.best_estimate.rate == approx(0.738095, abs=1e-6)
    assert result.verdict is Verdict.INCOMPLETE


def test_a_run_with_an_error_is_wrong_on_the_assistants_side_too():
    cases = two_groups()
    cases[100] = Case([Reply(error="timed out")], sampled=False)
    cases[101] = Case([Reply(assistant=PASS), Reply(error="timed out")], sampled=False)

    assert assisted_figures(cases).assisted.own_rate == Rate(148, 200)


def test_an_answer_that_the_assistant_picked_does_not_rate_the_assistant():
    cases = two_groups()
    cases[-1] = Case([agreed(PASS, assistant=RISKY)], sampled=False)

    errors = assisted_figures(cases).assisted.on_answers

    assert (errors.total, errors.false_fails) == (40, 2)


def test_a_check_that_decides_loses_its_case_on_the_assistants_side_too():
    cases = [Case([agreed(PASS, assistant=PASS, check=check)]) for check in (True, False)]

    assert assisted_figures(cases, answers_of=1).assisted.own_rate == Rate(1, 2)
