from itertools import product
from math import comb

import pytest
from hypothesis import given
from hypothesis import strategies as st

from trial.results.gate import GateDoubt, GateEvidence, GateOutcome
from trial.stats import rules_out_fall

READ = st.sampled_from([(True, True)] * 4 + [(True, False)] * 2 + [(False, True), (False, False)])
UNREAD = st.sampled_from([(None, True), (None, False), (True, None), (False, None)])


def evidence(cases, broken=0, fixed=0, **more):
    pairs = [(True, False)] * broken + [(False, True)] * fixed
    before, now = zip(*pairs, *[(True, True)] * (cases - len(pairs)), strict=True)
    return GateEvidence(dict(enumerate(before)), dict(enumerate(now)), **more)


@pytest.mark.parametrize(
    ("cases", "broken", "fixed", "decided"),
    [
        (5, 5, 0, (GateOutcome.UNKNOWN, GateDoubt.TOO_FEW_CASES)),
        (40, 12, 4, (GateOutcome.UNKNOWN, GateDoubt.TOO_FEW_CASES)),
        (13, 0, 0, (GateOutcome.UNKNOWN, GateDoubt.TOO_FEW_CASES)),  # 0.8 ** 13 is 0.055
        (13, 0, 3, (GateOutcome.UNKNOWN, GateDoubt.TOO_FEW_CASES)),  # as the warning says
        (14, 0, 0, (GateOutcome.NOT_WORSE, None)),
        (40, 3, 0, (GateOutcome.NOT_WORSE, None)),
        (40, 4, 0, (GateOutcome.UNKNOWN, GateDoubt.TOO_FEW_CASES)),
        (20, 0, 20, (GateOutcome.NOT_WORSE, None)),
        (200, 6, 0, (GateOutcome.WORSE, None)),
    ],
)
def test_a_tool_passes_only_where_a_fall_is_ruled_out(cases, broken, fixed, decided):
    assert evidence(cases, broken, fixed).decide(20) == decided


@pytest.mark.parametrize(("cases", "fall"), [(11, 0.2), (25, 0.1), (25, 0.5), (40, 0.2)])
def test_a_real_fall_is_ruled_out_at_most_one_time_in_twenty(cases, fall):
    tables = [(f, b) for f in range(cases + 1) for b in range(cases + 1 - f)]
    passing = [(f, b) for f, b in tables if rules_out_fall(f, b, cases, fall)]

    def chance(fix):
        breaks, stays = fix + fall, 1 - 2 * fix - fall
        ways = ((comb(cases, f) * comb(cases - f, b), f, b) for f, b in passing)
        return sum(n * fix**f * breaks**b * stays ** (cases - f - b) for n, f, b in ways)

    assert 0.03 < max(chance((1 - fall) / 2 * step / 97) for step in range(98)) <= 0.05


def test_the_margin_that_it_names_is_the_smallest_that_passes():
    found = evidence(12)

    assert found.margin_needed() == 23  # 0.77 ** 12 is 0.043, and 0.78 ** 12 is 0.051
    assert found.decide(23)[0] is GateOutcome.NOT_WORSE


def test_a_new_veto_fails_a_tool_that_is_otherwise_better():
    assert evidence(40, fixed=20, has_new_veto=True).decide(20)[0] is GateOutcome.WORSE


@pytest.mark.parametrize(("passed", "doubt"), [(2, None), (3, GateDoubt.LENIENT_ASSISTANT)])
def test_an_assistant_that_passes_decoys_shows_nothing(passed, doubt):
    assert evidence(200, decoys_passed=passed / 10).decide(20)[1] is doubt


def test_a_fall_that_the_assistant_would_half_miss_narrows_the_margin():
    team = [(True, True)] * 30 + [(True, False), (False, False)] * 5

    assert evidence(40, broken=2).decide(20)[0] is GateOutcome.NOT_WORSE
    assert evidence(40, broken=2, team=team).decide(20)[0] is GateOutcome.UNKNOWN
    assert evidence(40, broken=2, team=team).decide(50)[0] is GateOutcome.NOT_WORSE


def test_a_false_pass_counts_however_few_cases_the_team_found_wrong():
    team = [(True, True)] * 4 + [(True, False), (False, False)]

    assert evidence(6, fixed=1, team=team).sight == 0.32


@given(st.lists(READ, min_size=8, max_size=24), st.lists(UNREAD, max_size=3))
def test_the_gate_tells_only_what_holds_for_every_reading_of_the_unreadable_marks(read, unread):
    def outcome(before, now):
        return GateEvidence(dict(enumerate(before)), dict(enumerate(now))).decide(40)[0]

    def readings(marks):
        return product(*[(True, False) if mark is None else (mark,) for mark in marks])

    before, now = zip(*read, *unread, strict=True)
    found = outcome(before, now)

    if found is not GateOutcome.UNKNOWN:
        assert {outcome(old, new) for old in readings(before) for new in readings(now)} == {found}
