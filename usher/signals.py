"""Signals: how they are stored, and what may be shown of them."""

import re
import secrets
from collections.abc import Sequence, Set
from datetime import datetime, timedelta
from functools import lru_cache

from sqlmodel import Session, case, col, select
from sqlmodel.sql.expression import SelectOfScalar

from db.tables.usher import Event, SourceKind, StoredSignal
from trial.text.excerpts import cut
from usher.matching.coverage import Context
from usher.matching.terms import echoes, rarity, words_of
from usher.topics import Topic, scope

USE_WINDOW = timedelta(hours=6)  # both ends of a window count
MISS_WINDOW = timedelta(hours=24)
MOST_AHEAD = timedelta(days=2)  # of our clock: more than any mistake of zone explains
EVENT_CHARS = 8000
CONTEXT_CHARS = 4000
TRIGGER_CHARS = 2000
LABEL_CHARS = 300
_CASE_LABEL = re.compile(r"Case \d+ of trial \d+")  # for a title that gives the outcome away

_context = lru_cache(maxsize=512)(Context)  # each open signal meets every reply


def shown_reason(signal: StoredSignal) -> str | None:
    """A group may see this and the context, but never the outcome, which is a case's answer."""
    return f"{signal.reason}: {', '.join(signal.cues.split())}" if signal.cues else signal.reason


def recent_signals(
    session: Session, topic: Topic | None = None, limit: int = 10, offset: int = 0
) -> Sequence[StoredSignal]:
    """Newest first. One that was dated ahead stands where it arrived, or it would stay on top."""
    fired_at, stored_at = col(StoredSignal.fired_at), col(StoredSignal.stored_at)
    earlier = case((fired_at > stored_at, stored_at), else_=fired_at)
    query = select(StoredSignal).filter_by(**scope(topic))
    newest = query.order_by(earlier.desc(), col(StoredSignal.id).desc())
    return session.exec(newest.limit(limit).offset(offset)).all()


def events_after(signal: StoredSignal) -> SelectOfScalar[Event]:
    """The replies and messages of its topic within its longest window, in order."""
    return (
        select(Event)
        .filter_by(chat_id=signal.chat_id, topic_id=signal.topic_id)
        .where(col(Event.at).between(signal.fired_at, signal.fired_at + MISS_WINDOW))
        .order_by(col(Event.at), col(Event.id))
    )


def new_signal(
    topic: Topic,
    context: str,
    *,
    source: SourceKind,
    at: datetime,
    now: datetime,
    trigger: str | None = None,
    ref: str | None = None,
    reason: str | None = None,
    outcome: str | None = None,
) -> StoredSignal:
    """A row for scrubbed text. Weight and echoes come from the whole, so a cut earns nothing."""
    row = StoredSignal(
        **topic._asdict(),
        source=source,
        fired_at=at,
        stored_at=now,
        open_until=at + MISS_WINDOW,
        shuffle=secrets.randbits(31),
        weight=0,
        ref=ref and cut(ref, LABEL_CHARS),
        reason=reason and cut(reason, LABEL_CHARS),
        trigger=trigger and cut(trigger, TRIGGER_CHARS),
        context=cut(context, CONTEXT_CHARS),
        outcome=outcome and cut(outcome, CONTEXT_CHARS),
    )
    row.echoes = " ".join(echoes(terms_in(row), words_of(trigger or "").keys()))
    add_lost_weight(row, words_of(f"{context}\n{outcome or ''}").keys())
    return row


def terms_in(row: StoredSignal) -> Set[str]:
    return words_of(_whole_text(row)).keys()


def add_lost_weight(row: StoredSignal, terms_before: Set[str]) -> None:
    """Neither a cut nor a redaction may make a context easier to cover."""
    row.weight += sum(map(rarity, terms_before - terms_in(row)))


def context_in(row: StoredSignal, question: str = "", echoed: str = "") -> Context:
    echoed = f"{row.echoes} {echoed}"
    return _context(_whole_text(row), row.trigger or "", question, (*echoed.split(),), row.weight)


def _whole_text(row: StoredSignal) -> str:
    if row.source == SourceKind.CASE and _CASE_LABEL.fullmatch(row.context):
        return row.outcome or ""  # a label is no evidence
    return f"{row.context}\n{row.outcome or ''}"
