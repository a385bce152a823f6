from hypothesis import given
from hypothesis import strategies as st

from db.tables.scoring import AnswerState
from trial.scoring.cards import Score, settled_marks, settling
from trial.scoring.queue import has_place

marks = st.integers(0, 63)
BITS = [1, 2, 4, 8, 16, 32]
SPLIT = [Score(63), Score(0)]


def second_look(given):
    return Score(given, is_second_look=True)


@given(marks)
def test_a_single_judge_settles_an_answer_alone(only):
    assert settled_marks([], judges=1) is None
    assert settled_marks([Score(only)], judges=1) == only


@given(marks, marks)
def test_two_judges_settle_an_answer_only_by_agreeing_on_every_mark(first, second):
    assert settled_marks([Score(first)], 2) is None
    assert settled_marks([Score(first), Score(second)], 2) == (first if first == second else None)


@given(marks, marks, marks)
def test_a_mark_passes_when_two_of_three_judges_pass_it(first, second, third):
    settled = settled_marks([Score(first), Score(second), Score(third)], 2)

    for bit in BITS:
        votes = [given for given in (first, second, third) if given & bit]
        assert bool(settled & bit) == (len(votes) >= 2)


@given(marks, marks)
def test_after_a_second_look_a_mark_passes_only_with_both_judges(first, second):
    assert settled_marks([*SPLIT, second_look(first)], 2) is None
    settled = settled_marks([*SPLIT, second_look(first), second_look(second)], 2)

    for bit in BITS:
        assert bool(settled & bit) == bool(first & bit and second & bit)


def test_of_a_third_judge_and_a_second_look_the_first_to_end_decides():
    assert settled_marks([*SPLIT, second_look(1), Score(2), second_look(1)], 2) == 2
    assert settled_marks([*SPLIT, second_look(1), second_look(1), Score(2)], 2) == 1


def test_an_answer_wants_a_judge_while_it_has_a_free_place():
    assert settling([], 2, places_held=1) == (AnswerState.OPEN, None, True)
    assert settling([Score(1)], 2, places_held=1) == (AnswerState.OPEN, None, False)
    assert settling(SPLIT, 2, places_held=0) == (AnswerState.DISPUTED, None, True)
    assert settling(SPLIT, 2, places_held=1) == (AnswerState.DISPUTED, None, False)
    assert settling([Score(0), Score(0)], 2, places_held=0) == (AnswerState.SETTLED, 0, False)


def test_a_supplier_gets_only_a_place_that_the_others_cannot_fill():
    team = {1, 2, 3}

    assert not has_place(suppliers={1}, holders=set(), members=team, needed=2)
    assert has_place(suppliers={1, 2}, holders=set(), members=team, needed=2)
    assert not has_place(suppliers={1, 2}, holders={2}, members=team, needed=2)
    assert not has_place(suppliers={1}, holders={9}, members={1, 2}, needed=2)  # 9 has left since
