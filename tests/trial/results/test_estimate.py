import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from tests.trial.results.simulation import SETTINGS, coverage
from trial.results.assisted import Errors, Stratum, estimate, groups, sample_worth
from trial.stats import Rate


@pytest.mark.parametrize(
    ("split", "rate", "low", "high", "effective"),
    [
        ([(150, 28, 26), (50, 12, 2)], 0.738095, 0.622809, 0.827883, 67.9),
        ([(24, 24, 24), (16, 16, 0)], 0.6, 0.445959, 0.736517, 40),
        ([(190, 37, 26), (10, 3, 0)], 0.65, 0.495059, 0.778655, 40),
    ],
)
def test_the_estimate_gives_the_table_of_the_method(split, rate, low, high, effective):
    found = estimate([Stratum(*group) for group in split])

    assert (found.rate, found.low, found.high) == approx((rate, low, high), abs=1e-6)
    assert found.effective == approx(effective, abs=0.05)


@given(st.lists(st.tuples(st.booleans(), st.booleans()), min_size=1, max_size=80))
def test_when_people_score_everything_it_is_exactly_their_figure(pairs):
    assistant, people = (dict(enumerate(side)) for side in zip(*pairs, strict=True))
    theirs = Rate.of(people.values())

    found = estimate(groups(assistant, people))

    assert (found.rate, found.low, found.high) == (theirs.rate, theirs.low, theirs.high)


@pytest.mark.parametrize(("scored", "used"), [(4, False), (5, True)])
def test_a_group_with_fewer_than_five_scored_leaves_the_sample_alone(scored, used):
    assert estimate([Stratum(170, 35, 30), Stratum(30, scored, 0)]).uses_assistant is used


def test_an_assistant_that_passes_everything_adds_nothing():
    found = estimate([Stratum(200, 40, 26), Stratum(0, 0, 0)])

    assert (found.rate, found.effective, found.uses_assistant) == (0.65, 40, False)


def test_an_estimate_on_the_bar_reaches_it():
    # In floating point, 0.7 * 0.7 + 0.3 * 0.7 is just under 0.7.
    found = estimate([Stratum(140, 30, 21), Stratum(60, 10, 7)])

    assert found.reaches(70) and not found.reaches(70.001)


@pytest.mark.parametrize("setting", SETTINGS, ids=lambda setting: setting.name)
def test_the_interval_holds_the_true_rate_whatever_the_assistant(setting):
    # 400 trials measure a coverage of 95% to within about 2.5 points.
    assert coverage(setting, 400, random.Random(1)).held >= 0.925


def test_a_sample_is_worth_more_the_better_the_assistant_is():
    def worth(errors):
        agreed = [(True, True)] * (24 - errors) + [(False, False)] * (16 - errors)
        return sample_worth(agreed + [(True, False), (False, True)] * errors)

    assert 200 > worth(0) > worth(2) > worth(5) > worth(9) == approx(40, abs=1)
    assert sample_worth([(True, True)] * 30 + [(True, False)] * 10) == 40
    assert sample_worth([]) is None


def test_a_false_pass_is_one_that_people_failed():
    errors = Errors.of([(True, False), (True, False), (False, True), (True, True)])

    assert (errors.total, errors.false_passes, errors.false_fails) == (4, 2, 1)
