"""A card's way from the queue to a judge and back, and how the cards settle their answer."""

from collections.abc import Sequence
from datetime import datetime
from itertools import takewhile
from typing import NamedTuple

from sqlalchemy import bindparam
from sqlmodel import Session, select

from db.tables.runs import Answer
from db.tables.scoring import VETO_ONLY, AnswerState, Card, CardState
from db.tables.trials import Trial
from trial.plan import Plan
from trial.rubric.model import CardQuestion, questions

_OF_ANSWER = select(Card).where(Card.answer_id == bindparam("answer"))


class Score(NamedTuple):
    marks: int
    is_second_look: bool = False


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


def settling(
    scores: Sequence[Score], judges: int, places_held: int
) -> tuple[AnswerState, int | None, bool]:
    """An answer's state, its marks, and whether it wants another judge.

    `places_held` counts the judges whose first score of this answer is still to come.
    """
    marks = settled_marks(scores, judges)
    if marks is not None:
        return AnswerState.SETTLED, marks, False
    given = len([score for score in scores if not score.is_second_look])
    state = AnswerState.DISPUTED if given >= judges else AnswerState.OPEN
    return state, None, given + places_held < judges_needed(state, judges)


def judges_needed(state: str, judges: int) -> int:
    if state in VETO_ONLY:
        return 1
    return judges + 1 if state == AnswerState.DISPUTED else judges


def of_answer(session: Session, answer_id: int) -> Sequence[Card]:
    return session.exec(_OF_ANSWER, params={"answer": answer_id}).all()


def asked(session: Session, card: Card) -> list[CardQuestion]:
    """The questions on a card, a tap for each."""
    state = session.exec(select(Answer.state).where(Answer.id == card.answer_id)).one()
    return questions(Plan.of(session.get_one(Trial, card.trial_id)).rubric, state in VETO_ONLY)


def finished(cards: Sequence[Card]) -> list[Card]:
    """In the order that they were finished."""
    done = [card for card in cards if card.state == CardState.DONE]
    return sorted(done, key=lambda card: card.place or 0)


def move(session: Session, card: Card, state: CardState, now: datetime) -> None:
    card.state, card.touched_at = state, now
    session.add(card)
    update_answer(session, card.answer_id)


def clear_taps(card: Card) -> None:
    card.marks, card.taps = None, 0


def update_answer(session: Session, answer_id: int) -> None:
    """Bring an answer in line with its cards.

    A score that still waits holds its place and counts for nothing else, so until the wait ends
    an agreement and a dispute look the same to everyone.
    """
    answer = session.get_one(Answer, answer_id)
    judges = session.get_one(Trial, answer.trial_id).plan["judges"]
    cards = of_answer(session, answer_id)
    done = finished(cards)
    counted = list(takewhile(lambda card: card.waits_until is None, done))
    in_hand = [card for card in cards if card.state == CardState.OPEN]
    to_come = [card for card in in_hand + done[len(counted) :] if not card.is_second_look]
    scores = [Score(card.marks or 0, card.is_second_look) for card in counted]

    if answer.state in VETO_ONLY:
        answer.state = AnswerState.VETO_SETTLED if scores else AnswerState.VETO_OPEN
        answer.wanted = not (scores or to_come)
    else:
        answer.state, answer.marks, answer.wanted = settling(scores, judges, len(to_come))
    for card in cards:
        card.wanted = answer.wanted
    if answer.state == AnswerState.SETTLED:
        for card in in_hand:
            card.state = CardState.RETURNED


def is_needed(session: Session, card: Card) -> bool:
    """Whether a card that was put back still has a place on its answer."""
    answer = session.get_one(Answer, card.answer_id)
    return answer.state == AnswerState.DISPUTED if card.is_second_look else answer.wanted


def disputed_marks(session: Session, answer_id: int) -> int:
    first, second = finished(of_answer(session, answer_id))[:2]
    return (first.marks or 0) ^ (second.marks or 0)
