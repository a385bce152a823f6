"""The blind audit: members say whether randomly drawn signals were useful."""

import secrets
from datetime import datetime, timedelta
from typing import NamedTuple

from sqlmodel import Session, col, delete, select, update

from db.tables.usher import Audit, Event, EventKind, StoredSignal
from trial.errors import Refused
from usher.signals import events_after

HOLD = timedelta(minutes=30)  # after which another judge may take an unanswered card
UNDO = timedelta(minutes=10)  # any longer, and a judge could go by the report
DOUBLE_TAP = timedelta(seconds=1)
LINES = 8
EVENTS_PER_CARD = LINES + 1  # the trigger may be among them


class Line(NamedTuple):
    by_tool: bool
    text: str


class AuditCard(NamedTuple):
    """Nothing here depends on the credit, not even the choice of lines."""

    token: str
    fired_at: datetime
    context: str  # with a case's outcome, so the card is for private chat only
    trigger: str
    followed: list[Line]  # the first replies and messages in the signal's window


def next_audit(session: Session, judge_id: int, now: datetime) -> AuditCard | None:
    """The judge's open card, or a new one. None when no signal with text is left.

    Asking again gives the same card, so that nobody can pick the signals to be judged.
    """
    audit = session.exec(
        select(Audit)
        .filter_by(judge_id=judge_id, done=False)
        .join(StoredSignal)
        .where(col(StoredSignal.has_text))
        .order_by(col(Audit.id))
    ).first() or _draw(session, judge_id, now)
    if audit is None:
        return None
    audit.shown_at = now
    signal = session.get_one(StoredSignal, audit.signal_id)
    context = "\n".join(filter(None, (signal.context, signal.outcome)))
    lines = [
        Line(event.kind == EventKind.REPLY, event.text)
        for event in session.exec(events_after(signal).limit(EVENTS_PER_CARD))
        if not _is_trigger(event, signal)
    ]
    return AuditCard(audit.token, signal.fired_at, context, signal.trigger or "", lines[:LINES])


def is_unread(session: Session, token: str, now: datetime) -> bool:
    """Whether the card came too lately for anyone to have read it."""
    shown_at = session.exec(select(Audit.shown_at).filter_by(token=token, done=False)).first()
    return shown_at is not None and abs(now - shown_at) < DOUBLE_TAP


def record_audit(
    session: Session, token: str, judge_id: int, useful: bool | None, now: datetime
) -> bool:
    """False, and no change, for a card that is answered, is another's or has been passed on."""
    card = update(Audit).filter_by(token=token, judge_id=judge_id, done=False)
    return bool(session.exec(card.values(done=True, useful=useful, shown_at=now)).rowcount)


def undo_audit(session: Session, token: str, judge_id: int, now: datetime) -> None:
    """The same judge gets the same card again, so an Undo is no way to skip one."""
    audit = session.exec(select(Audit).filter_by(token=token, judge_id=judge_id, done=True)).first()
    if audit is None:
        raise Refused("That is undone already.")
    if now - audit.shown_at > UNDO or not session.get_one(StoredSignal, audit.signal_id).has_text:
        raise Refused(f"It is too late: an audit can be undone for {UNDO.seconds // 60} minutes.")
    audit.done, audit.useful = False, None


def _draw(session: Session, judge_id: int, now: datetime) -> Audit | None:
    taken = select(Audit.signal_id).where(col(Audit.done) | (col(Audit.shown_at) > now - HOLD))
    signal_id = session.exec(
        select(StoredSignal.id)
        .filter_by(has_text=True)
        .where(col(StoredSignal.id).not_in(taken))
        .order_by(col(StoredSignal.shuffle))
        .limit(1)
    ).first()
    if signal_id is None:
        return None
    session.exec(delete(Audit).filter_by(signal_id=signal_id, done=False))
    audit = Audit(token=secrets.token_hex(8), signal_id=signal_id, judge_id=judge_id, shown_at=now)
    session.add(audit)
    return audit


def _is_trigger(event: Event, signal: StoredSignal) -> bool:
    if event.kind == EventKind.REPLY or event.at != signal.fired_at or not signal.trigger:
        return False
    return event.text.startswith(signal.trigger.removesuffix("…"))
