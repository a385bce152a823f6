"""Which answer a judge gets next."""

import random
import secrets
from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from sqlalchemy.orm import aliased
from sqlmodel import Session, col, func, select

from db.tables.trials import Answer, Card, Trial
from trial import team, trials
from trial.scoring import marks
from trial.trials import State

_WINDOW = 100  # answers weighed for one deal, which keeps it quick in a large trial
_APART = 8  # cards that should lie between two answers to one case


def deal(session: Session, judge_id: int, now: datetime, rng: random.Random) -> Card | None:
    """The judge's open card, or a new one: ordinary ones, then second looks, then skipped ones."""
    release_expired(session, now)
    if card := marks.open_card(session, judge_id):
        card.touched_at = now
        return card
    for pick in (_returned, _fresh, _second_look, _skipped):
        for trial in trials.in_state(session, State.SCORING):
            if card := pick(session, trial, judge_id, rng):
                card.marks = None
                marks.take(session, card, now)
                return card
    return None


def release_expired(session: Session, now: datetime) -> None:
    for card in expired(session, now):
        marks.put_back(session, card, "returned", now)


def expired(session: Session, now: datetime) -> Sequence[Card]:
    held = select(Card).where(Card.state == "open", Card.touched_at <= now - marks.HOLD)
    return session.exec(held.join(Trial).where(Trial.state == State.SCORING)).all()


def tally(session: Session, trial_id: int, judge_id: int) -> tuple[int, int]:
    """The judge's finished cards, and those that they could still be given.

    Second looks are left out: a total that rose after a tap would show a disagreement, in time
    for Undo.
    """
    mine = (Card.trial_id == trial_id, Card.judge_id == judge_id, Card.round == 1)
    by_state = select(Card.state, func.count()).where(*mine).group_by(Card.state)
    cards = dict(session.exec(by_state).all())
    free = select(func.count()).where(*_wanted(trial_id), ~_has_card(judge_id, 1, "open", "done"))
    return cards.get("done", 0), cards.get("open", 0) + session.exec(free).one()


def has_work(session: Session, judge_id: int) -> bool:
    return any(
        tally(session, trial.id, judge_id)[1] or _to_reconcile(session, trial, judge_id, "done")
        for trial in trials.in_state(session, State.SCORING)
    )


def last_done(session: Session, trial_id: int, judge_id: int) -> Card | None:
    done = (Card.trial_id == trial_id, Card.judge_id == judge_id, Card.state == "done")
    newest = select(Card).where(*done).order_by(col(Card.touched_at).desc())
    return session.exec(newest.limit(1)).first()


def _wanted(trial_id: int) -> tuple[Any, ...]:
    return Answer.trial_id == trial_id, col(Answer.wanted).is_(True)


def _has_card(judge_id: int, round_: int, *states: str) -> Any:
    card = aliased(Card)
    mine = (card.answer_id == Answer.id, card.judge_id == judge_id, card.round == round_)
    return select(card.id).where(*mine, col(card.state).in_(states)).exists()


def _waiting(session: Session, trial: Trial, judge_id: int, state: str) -> Card | None:
    mine = (Card.trial_id == trial.id, Card.judge_id == judge_id, Card.state == state)
    oldest = select(Card).join(Answer).where(*mine, col(Answer.wanted).is_(True))
    # A second look is void once an Undo has ended the dispute.
    alive = (col(Card.round) == 1) | (col(Answer.state) == "disputed")
    return session.exec(oldest.where(alive).order_by(col(Card.touched_at)).limit(1)).first()


def _returned(session: Session, trial: Trial, judge_id: int, _: random.Random) -> Card | None:
    return _waiting(session, trial, judge_id, "returned")


def _skipped(session: Session, trial: Trial, judge_id: int, _: random.Random) -> Card | None:
    return _waiting(session, trial, judge_id, "skipped")


def _fresh(session: Session, trial: Trial, judge_id: int, rng: random.Random) -> Card | None:
    """Tie-breaks are dealt from the same heap, so they look like any other card."""
    unseen = ~_has_card(judge_id, 1, "open", "done", "skipped", "returned")
    heap = select(Answer.id, Answer.case_id).where(*_wanted(trial.id), unseen)
    cut = rng.getrandbits(31)
    window: list[tuple[int, int]] = []
    for half in (Answer.shuffle >= cut, Answer.shuffle < cut):
        if room := _WINDOW - len(window):
            window += session.exec(heap.where(half).order_by(col(Answer.shuffle)).limit(room))
    return _new_card(session, trial, judge_id, 1, window, rng)


def _second_look(session: Session, trial: Trial, judge_id: int, rng: random.Random) -> Card | None:
    window = _to_reconcile(session, trial, judge_id, "open", "done", "skipped", "returned")
    return _new_card(session, trial, judge_id, 2, window, rng)


def _to_reconcile(
    session: Session, trial: Trial, judge_id: int, *had: str
) -> list[tuple[int, int]]:
    """The judge's disputes that no third member can decide, or all if an owner asked."""
    disputes = select(Answer.id, Answer.case_id).where(
        *_wanted(trial.id),
        Answer.state == "disputed",
        _has_card(judge_id, 1, "done"),
        ~_has_card(judge_id, 2, *had),
    )
    if not trial.reconcile:
        for other in team.judges(session):
            disputes = disputes.where(_has_card(other.user_id, 1, "done"))
    return list(session.exec(disputes.limit(_WINDOW)))


def _new_card(
    session: Session,
    trial: Trial,
    judge_id: int,
    round_: int,
    window: Sequence[tuple[int, int]],
    rng: random.Random,
) -> Card | None:
    if not window:
        return None
    seen = (
        select(Answer.case_id)
        .join(Card)
        .where(Card.trial_id == trial.id, Card.judge_id == judge_id, Card.state == "done")
        .order_by(col(Card.touched_at).desc())
    )
    recent = session.exec(seen.limit(_APART)).all()
    nearness = {case_id: place for place, case_id in enumerate(reversed(recent), 1)}
    left = Counter(case_id for _, case_id in window)
    # Cases with the most answers left go first, or two of one case could end up last.
    answer_id, _ = min(
        window, key=lambda row: (nearness.get(row[1], 0), -left[row[1]], rng.random())
    )
    return Card(
        token=secrets.token_hex(8),
        trial_id=trial.id,
        answer_id=answer_id,
        judge_id=judge_id,
        round=round_,
        touched_at=trial.locked_at,
    )
