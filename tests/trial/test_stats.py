import krippendorff
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.stats import binom, binomtest

from trial import stats, words
from trial.stats import Rate

counts = st.integers(1, 3000).flatmap(lambda n: st.tuples(st.integers(0, n), st.just(n)))


@given(counts)
def test_the_interval_is_scipys_wilson_interval(count):
    rate = Rate(*count)

    assert (rate.low, rate.high) == pytest.approx(binomtest(*count).proportion_ci(method="wilson"))


@given(counts)
def test_mcnemar_is_scipys_exact_binomial_test(count):
    fixed, changed = count

    assert stats.mcnemar(fixed, changed - fixed) == pytest.approx(binomtest(*count).pvalue)


@given(st.lists(st.tuples(st.booleans(), st.booleans()), min_size=1, max_size=60))
def test_alpha_is_krippendorffs(pairs):
    assume(len({mark for pair in pairs for mark in pair}) == 2)
    judges = [[int(mark) for mark in judge] for judge in zip(*pairs, strict=True)]

    expected = krippendorff.alpha(judges, level_of_measurement="nominal")

    assert stats.alpha(pairs) == pytest.approx(expected, abs=1e-9)


@given(st.lists(st.tuples(st.booleans(), st.booleans()), min_size=1, max_size=60))
def test_kappa_is_the_agreement_beyond_chance(pairs):
    first, second = (Rate.of(side).rate for side in zip(*pairs, strict=True))
    chance = first * second + (1 - first) * (1 - second)
    agreed = Rate.of(one == other for one, other in pairs).rate

    expected = None if chance == 1 else pytest.approx((agreed - chance) / (1 - chance), abs=1e-9)

    assert stats.kappa(pairs) == expected


@pytest.mark.parametrize(
    ("amount", "currency", "shown"),
    [(0.0027, "USD", "0.0027 USD"), (1234.5, "€", "€1,234.50"), (0, "$", "$0.00")],
)
def test_an_amount_keeps_its_currency_and_never_rounds_to_nothing(amount, currency, shown):
    assert words.money(amount, currency) == shown


def test_no_data_is_none_and_never_zero():
    empty = Rate(0, 0)

    assert (empty.rate, empty.low, empty.high, stats.alpha([(True, True)])) == (None,) * 4
    assert not empty.reaches(0)
    assert stats.mcnemar(0, 0) == 1


@given(st.integers(1, 100), st.integers(1, 50))
def test_a_rate_on_the_bar_reaches_it_and_one_case_less_does_not(bar, hundreds):
    assert Rate(bar * hundreds, 100 * hundreds).reaches(bar)
    assert not Rate(bar * hundreds - 1, 100 * hundreds).reaches(bar)


@pytest.mark.parametrize("correct", [16, 22, 26, 30, 33, 38])
def test_the_cases_to_settle_leave_out_the_bar_four_times_in_five(correct):
    rate = correct / 40
    needed = stats.cases_to_settle(rate, 0.7)

    def is_clear(right):
        found = Rate(right, needed)
        return found.low > 0.7 if rate > 0.7 else found.high < 0.7

    clear = [right for right in range(needed + 1) if is_clear(right)]
    assert 0.8 <= binom.pmf(clear, needed, rate).sum() < 0.92


def test_holms_correction_steps_down_and_never_reorders():
    assert stats.holm([0.04, 0.01, 0.03, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.9])


@given(counts, st.integers(1, 100))
def test_a_percentage_never_reads_as_the_other_side_of_the_bar(count, bar):
    rate = Rate(*count)

    assert (float(words.percent(rate.rate).rstrip("%")) >= bar) == rate.reaches(bar)
