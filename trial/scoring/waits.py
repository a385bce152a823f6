"""The two timers of scoring: a new score waits before it counts, and a card is held for a while."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from sqlalchemy import bindparam
from sqlmodel import Session, col, or_, select

from db.engine import Database
from db.tables.scoring import Card, CardState
from db.tables.trials import Trial, TrialState
from trial.scoring import cards, stages

WAIT = timedelta(seconds=20)
HOLD = timedelta(minutes=30)

# A time far ahead means that the clock was set back. It ends the timer, or scoring would stall.
_WAIT_IS_OVER = select(Card).where(
    or_(col(Card.waits_until) <= bindparam("from"), col(Card.waits_until) > bindparam("to"))
)
_HOLD_IS_OVER = (
    select(Card)
    .join(Trial)
    .where(Card.state == CardState.OPEN, Trial.state == TrialState.SCORING)
    .where(or_(Card.touched_at <= bindparam("from"), Card.touched_at > bindparam("to")))
)
_WAITING = select(Card).where(
    col(Card.waits_until).is_not(None), Card.judge_id == bindparam("judge")
)


def run_due(database: Database, now: datetime) -> bool:
    """End the timers that have run out, and say whether there were any."""
    with database.read() as session:
        is_due = bool(_waited(session, now) or _expired(session, now))
    if is_due:
        with database.write() as session:
            end_due(session, now)
    return is_due


def end_due(session: Session, now: datetime) -> None:
    for card in _waited(session, now):
        _count(session, card, now)
    for card in _expired(session, now):
        cards.move(session, card, CardState.RETURNED, now)


def start_wait(session: Session, card: Card, now: datetime) -> None:
    """Only a judge's newest score waits, so the one before it counts from now."""
    for earlier in session.exec(_WAITING, params={"judge": card.judge_id}).all():
        _count(session, earlier, now)
    card.waits_until = now + WAIT


def is_waiting(card: Card, now: datetime) -> bool:
    return card.waits_until is not None and now < card.waits_until


def _count(session: Session, card: Card, now: datetime) -> None:
    card.waits_until = None
    cards.update_answer(session, card.answer_id)
    stages.advance(session, session.get_one(Trial, card.trial_id), now)


def _waited(session: Session, now: datetime) -> Sequence[Card]:
    return session.exec(_WAIT_IS_OVER, params={"from": now, "to": now + 3 * WAIT}).all()


def _expired(session: Session, now: datetime) -> Sequence[Card]:
    return session.exec(_HOLD_IS_OVER, params={"from": now - HOLD, "to": now + HOLD}).all()
