"""Letting go of text: when it is no longer needed, and when a person redacts it."""

import re
from datetime import datetime, timedelta
from itertools import islice

from sqlmodel import Session, col, delete, select, update

from db.engine import Database
from db.tables.usher import Audit, Event, Mention, Note, StoredSignal
from usher.audit import following
from usher.settings import UsherSettings
from usher.signals import keep_terms, stored_context
from usher.terms import words_of

# The longest window, and as long again for a signal that is stored late.
EVENT_LIFE = timedelta(hours=48)
REDACTED = "[REDACTED]"
BATCH = 500  # rows per transaction, so that no other writer waits long

_NO_TEXT = {
    "has_text": False,
    **dict.fromkeys(("context", "terms", "echoes", "cues", "matched"), ""),
    **dict.fromkeys(("ref", "reason", "trigger", "outcome")),
}


def prune(database: Database, settings: UsherSettings, now: datetime) -> None:
    """Ages count from the time of storing, which no sender can set."""
    horizon = now - timedelta(days=settings.retention_days)
    with database.read() as session:
        old = (
            select(StoredSignal.id).filter_by(has_text=True).where(StoredSignal.stored_at < horizon)
        )
        signal_ids = iter(session.exec(old).all())
    while batch := list(islice(signal_ids, BATCH)):
        with database.write() as session:
            session.exec(
                update(StoredSignal).where(col(StoredSignal.id).in_(batch)).values(_NO_TEXT)
            )
    with database.read() as session:
        event_ids = iter(_needless_events(session, now, horizon))
    while batch := list(islice(event_ids, BATCH)):
        with database.write() as session:
            session.exec(delete(Event).where(col(Event.id).in_(batch)))
    with database.write() as session:
        faded = now - timedelta(hours=settings.fade_hours) - EVENT_LIFE
        session.exec(delete(Mention).where(col(Mention.at) < faded))


def _needless_events(session: Session, now: datetime, horizon: datetime) -> set[int]:
    """Those past every window, except what the audit may still show."""
    old = session.exec(
        select(Event.id, Event.stored_at).where(Event.stored_at < now - EVENT_LIFE)
    ).all()
    needless = {event_id for event_id, _ in old}
    if needless:
        audited = select(Audit.signal_id).filter_by(done=True)
        waiting = select(StoredSignal.chat_id, StoredSignal.topic_id, StoredSignal.fired_at).where(
            col(StoredSignal.has_text), col(StoredSignal.id).not_in(audited)
        )
        for chat_id, topic_id, fired_at in session.exec(waiting).all():
            needless.difference_update(following(session, chat_id, topic_id, fired_at))
    return needless | {event_id for event_id, stored_at in old if stored_at < horizon}


def forget(session: Session, text: str) -> None:
    """Replace the text in every row, whatever its case, and drop the terms that came from it."""
    if not text.strip():
        return
    secret = re.compile(re.escape(text.strip()), re.IGNORECASE)
    for note in session.exec(select(Note).execution_options(yield_per=BATCH)):
        if _redact(note, secret, "text"):
            note.revision += 1
    for event in session.exec(select(Event).execution_options(yield_per=BATCH)):
        if _redact(event, secret, "text"):
            left = words_of(event.text)
            event.echoes = " ".join(term for term in event.echoes.split() if term in left)
    signals = select(StoredSignal).filter_by(has_text=True).execution_options(yield_per=BATCH)
    for signal in session.exec(signals):
        _forget_in_signal(signal, secret)
    session.flush()


def _forget_in_signal(signal: StoredSignal, secret: re.Pattern[str]) -> None:
    # The watcher's own ref and reason hold nobody's text, and it finds open signals by the ref.
    labels = ("ref", "reason") if signal.source == "outside" else ()
    if _redact(signal, secret, "context", "outcome", "trigger", *labels):
        # The weight stays, so a redaction makes no context easier to cover.
        keep_terms(signal, stored_context(signal.terms, signal.weight, signal.echoes))
        signal.matched = _still_in(signal.context, signal.matched)
        signal.cues = _still_in(signal.trigger or "", signal.cues)


def _redact(row: object, secret: re.Pattern[str], *columns: str) -> bool:
    found = [name for name in columns if secret.search(getattr(row, name) or "")]
    for name in found:
        setattr(row, name, secret.sub(REDACTED, getattr(row, name)))
    return bool(found)


def _still_in(text: str, words: str) -> str:
    left = set(words_of(text).values())
    return " ".join(word for word in words.split() if word in left)
