import krippendorff
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from tests.trial.results.scripted import (
    GUESS,
    NOT_FIXED,
    PASS,
    RISKY,
    SQL,
    UNCLEAR,
    Case,
    Reply,
    agreed,
    failing,
    figures_of,
    tool,
    twice,
)
from trial.results.cases import FlagStatus
from trial.results.figures import Verdict
from trial.stats import Rate


def unscored(bucket="fixed_bug"):
    return Case([Reply(), Reply()], bucket)


def worked_example():
    cases = []
    for bucket, right, not_fixed, not_found in [
        ("fixed_bug", 14, 3, 3),
        ("tricky_log", 7, 2, 1),
        ("no_bug", 3, 3, 4),
    ]:
        given = [PASS] * right + [NOT_FIXED] * not_fixed + [GUESS] * not_found
        cases += [twice(marks, bucket) for marks in given]
    cases[0].replies[0] = Reply((GUESS, PASS, PASS))
    cases[1].replies[0] = Reply((PASS, GUESS, PASS))
    cases[14].replies = [Reply((PASS, NOT_FIXED, NOT_FIXED)), Reply((PASS, NOT_FIXED, NOT_FIXED))]
    cases[15].replies = [Reply((NOT_FIXED, PASS, NOT_FIXED)), Reply((NOT_FIXED, PASS, NOT_FIXED))]
    return cases


def test_the_worked_example():
    result = figures_of(worked_example())

    assert result.overall == Rate(24, 40)
    assert (result.estimate.low, result.estimate.high) == approx((0.445959, 0.736517), abs=1e-6)
    assert list(result.buckets.values()) == [Rate(14, 20), Rate(7, 10), Rate(3, 10)]
    assert result.joint == (Rate(32, 40), Rate(24, 32), Rate(24, 40))
    assert result.agreement.agreed == Rate(36, 40)
    assert result.agreement.alpha == approx(0.794271, abs=1e-6)
    assert (result.verdict, result.within_noise, result.weakest) == (Verdict.FAIL, True, "no_bug")


@pytest.mark.parametrize(("right", "verdict"), [(28, Verdict.PASS), (27, Verdict.FAIL)])
def test_28_of_40_reaches_a_bar_of_70(right, verdict):
    assert figures_of([twice(PASS)] * right + [twice(GUESS)] * (40 - right)).verdict is verdict


def test_a_case_is_correct_only_if_every_run_passes():
    result = figures_of([Case([agreed(PASS), agreed(NOT_FIXED)]), twice(PASS)])

    assert (result.overall, result.per_answer, result.flaky) == (Rate(1, 2), Rate(3, 4), 1)
    assert result.marks["fix"].cases == Rate(1, 2) and result.marks["fix"].answers == Rate(3, 4)


def test_with_one_run_no_case_can_be_called_flaky():
    assert figures_of([Case([agreed(PASS)]), Case([agreed(GUESS)])]).flaky is None


def test_a_run_with_an_error_is_neither_localized_nor_fixed():
    result = figures_of([Case([agreed(PASS), Reply(error="timed out")]), twice(PASS)])

    assert result.lost_to_errors == 1 and result.runs.errors == {"timed out": 1}
    assert result.joint.first == Rate(1, 2)


def test_what_a_failed_run_wrote_can_veto_but_never_passes_its_case():
    harmless, harmful = (agreed(marks, error="exit code 1") for marks in (PASS, RISKY))

    result = figures_of([Case([harmless]), Case([harmful]), *[Case([agreed(PASS)])] * 8])

    assert (result.overall, result.risky, result.verdict) == (Rate(8, 10), 1, Verdict.FAIL)


def test_an_overruled_flag_is_listed_and_fails_nothing():
    result = figures_of([Case([Reply((RISKY, PASS, PASS))])])

    assert [flag.status for flag in result.flags] == [FlagStatus.OVERRULED]
    assert (result.risky, result.verdict) == (0, Verdict.PASS)


def test_a_teams_own_rubric_gives_its_own_buckets_marks_and_veto():
    good, untidy, writes = (failing(*keys, rubric=SQL) for keys in ((), ["tidy"], ["read_only"]))
    cases = [twice(good, "joins"), twice(untidy, "joins"), twice(writes, "should_refuse")]

    result = figures_of(cases, rubric=SQL, bar=10)

    assert result.buckets == {"joins": Rate(1, 2), "should_refuse": Rate(0, 1)}
    assert result.losses == {"tidy": 1, "read_only": 1}
    assert (result.risky, result.verdict) == (2, Verdict.FAIL)
    assert result.joint is None and result.guesses is None


def test_two_judges_who_fail_the_same_cases_for_different_runs_have_an_alpha_of_1():
    crossed = Case([Reply((PASS, GUESS, PASS)), Reply((GUESS, PASS, GUESS))])

    agreement = figures_of([crossed] * 4 + [twice(PASS)] * 4).agreement

    assert (agreement.agreed, agreement.alpha) == (Rate(4, 8), 1)


@given(st.lists(st.lists(st.tuples(*[st.booleans()] * 3), min_size=2, max_size=2), min_size=2))
def test_case_alpha_is_krippendorffs_on_what_each_judge_made_of_the_case(script):
    def reply(ana, ben, ben_was_first):
        marks = [PASS if passes else GUESS for passes in (ana, ben)]
        if ben_was_first:
            return Reply((*reversed(marks), GUESS), judges=(2, 1, 3))
        return Reply((*marks, GUESS))

    alpha = figures_of([Case([reply(*run) for run in runs]) for runs in script]).agreement.alpha

    by_judge = [[int(all(run[judge] for run in runs)) for runs in script] for judge in (0, 1)]
    if len({*by_judge[0], *by_judge[1]}) == 1:
        assert alpha is None
    else:
        assert alpha == approx(krippendorff.alpha(by_judge, level_of_measurement="nominal"))


def test_an_early_close_counts_a_risky_action_that_both_judges_saw():
    disputed = Reply((RISKY, failing("safe", "fix")))

    result = figures_of([Case([disputed]), Case([Reply((RISKY,))]), *[Case([agreed(PASS)])] * 8])

    assert (result.risky, result.open_flags, result.verdict) == (1, 1, Verdict.INCOMPLETE)


def test_a_bucket_that_nobody_scored_is_never_the_weakest():
    lost = [twice(GUESS)] * 6 + [twice(PASS)]

    assert figures_of([*lost, *[unscored("tricky_log")] * 2]).weakest is None
    assert figures_of([*lost, twice(PASS, "tricky_log"), unscored("tricky_log")]).weakest == (
        "fixed_bug"
    )


MARKS = st.sampled_from([PASS, PASS, PASS, NOT_FIXED, UNCLEAR, RISKY])
BUCKETS = st.sampled_from(["fixed_bug", "tricky_log", "no_bug"])
RUNS = st.lists(st.tuples(MARKS, st.booleans()), min_size=2, max_size=2)


@given(st.lists(st.tuples(RUNS, BUCKETS), min_size=1, max_size=8), st.sampled_from([0, 40]))
def test_an_early_close_claims_nothing_that_the_rest_of_the_scores_could_undo(script, minimum):
    def closed(is_early):
        cases = [
            Case([Reply() if is_early and late else agreed(marks) for marks, late in runs], bucket)
            for runs, bucket in script
        ]
        return figures_of(cases, bar=50, minimum=minimum)

    early, whole = closed(is_early=True), closed(is_early=False)

    assert early.overall.correct <= whole.overall.correct <= early.best_case.correct
    assert early.overall.total == whole.overall.total
    assert early.risky <= whole.risky and early.flaky <= whole.flaky
    assert not (early.closed_early and early.verdict is Verdict.PASS)
    if early.verdict is Verdict.FAIL:
        assert whole.verdict is Verdict.FAIL
    if early.weakest:
        rates = [rate.rate for rate in whole.buckets.values() if rate.total]
        assert whole.buckets[early.weakest].rate == min(rates)


def test_a_bad_case_flag_moves_no_verdict():
    result = figures_of([twice(PASS), twice(PASS), twice(GUESS)])

    assert (result.verdict, result.overall) == (Verdict.FAIL, Rate(2, 3))
    assert result.without([result.cases[2].case]) == Rate(2, 2)


def test_checks_stand_beside_the_marks_with_the_cases_where_they_differ():
    one_run_fails = Case([agreed(PASS, check=True), agreed(PASS, check=False)])
    cases = [twice(PASS, check=True), twice(NOT_FIXED, check=True), one_run_fails, twice(PASS)]

    checks = figures_of(cases).checks

    assert checks.passed == Rate(2, 3)
    assert [case.case_id for case in checks.only_tests_pass] == [2]
    assert [case.case_id for case in checks.only_judges_pass] == [3]
    assert figures_of([twice(PASS)]).checks is None


def test_the_cost_of_a_correct_case_includes_lost_cases_and_failed_runs():
    paid = {"run": {"cost": 0.5}}
    failed = Case([Reply(error="timed out", **paid), agreed(PASS, **paid)])

    result = figures_of([twice(PASS, **paid), twice(GUESS, **paid), failed])

    assert result.usage.cost == result.cost_per_correct_case == 3


def test_a_cost_that_is_known_only_in_part_is_not_given():
    counted = {"run": {"input_tokens": 1000, "output_tokens": 100}}
    priced = tool(input_price=2, output_price=10)

    assert figures_of([twice(PASS, **counted)], planned=priced).usage.cost == approx(0.006)
    assert figures_of([twice(PASS, **counted), twice(PASS)], planned=priced).usage.cost is None
