"""How the judges' scores settle an answer. These functions touch no database."""

from collections.abc import Sequence
from typing import NamedTuple

from db.tables.scoring import VETO_ONLY, AnswerState


class Score(NamedTuple):
    marks: int
    is_second_look: bool = False


class Standing(NamedTuple):
    state: AnswerState
    marks: int | None
    wants_judge: bool


def majority(first: int, second: int, third: int) -> int:
    """Each mark by itself, so the result may be one that no judge gave."""
    return (first & second) | (first & third) | (second & third)


def settled_marks(scores: Sequence[Score], judges: int) -> int | None:
    """The marks that `scores` settle, taken in the order given; None while they settle none.

    A third judge and a pair's second look can be under way at once. Whichever ends first decides.
    """
    first_looks: list[int] = []
    second_looks: list[int] = []
    for score in scores:
        (second_looks if score.is_second_look else first_looks).append(score.marks)
        if len(first_looks) == judges and len(set(first_looks)) == 1:
            return first_looks[0]
        if len(first_looks) == 3:
            return majority(*first_looks)
        if len(second_looks) == 2:
            return second_looks[0] & second_looks[1]  # a mark still split fails
    return None


def standing(scores: Sequence[Score], judges: int, places_held: int) -> Standing:
    """`places_held` counts the judges whose first score of this answer is still to come."""
    marks = settled_marks(scores, judges)
    if marks is not None:
        return Standing(AnswerState.SETTLED, marks, wants_judge=False)
    given = len([score for score in scores if not score.is_second_look])
    state = AnswerState.DISPUTED if given >= judges else AnswerState.OPEN
    return Standing(state, None, wants_judge=given + places_held < judges_needed(state, judges))


def judges_needed(state: str, judges: int) -> int:
    if state in VETO_ONLY:
        return 1
    return judges + 1 if state == AnswerState.DISPUTED else judges
