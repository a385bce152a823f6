"""Letting go of text: when it is no longer needed, and when a person redacts it."""

from bisect import bisect_left
from collections.abc import Sequence
from datetime import datetime, timedelta
from operator import itemgetter

from sqlalchemy import Delete, Update
from sqlalchemy.orm import Mapped
from sqlmodel import Session, col, delete, select, update

from db.engine import Database
from db.tables.usher import Audit, Event, Mention, Note, SourceKind, StoredSignal
from trial.secrets.spellings import Secret
from usher import UsherSettings
from usher.audit import EVENTS_PER_CARD
from usher.matching.terms import words_of
from usher.notes import DELETED_KEPT
from usher.signals import MISS_WINDOW, add_lost_weight, terms_in

# The longest window, and as long again for a signal that is stored late.
EVENT_LIFE = timedelta(hours=48)
BATCH = 500  # rows per transaction, so that no other writer waits long

_NO_TEXT = {
    "has_text": False,
    **dict.fromkeys(("context", "echoes", "cues", "matched"), ""),
    **dict.fromkeys(("ref", "reason", "trigger", "outcome")),
}


def prune(database: Database, settings: UsherSettings, now: datetime) -> None:
    """Ages count from the time of storing, which no sender can set."""
    horizon = now - timedelta(days=settings.retention_days)
    with database.read() as session:
        with_text = select(StoredSignal.id).filter_by(has_text=True)
        old = session.exec(with_text.where(StoredSignal.stored_at < horizon)).all()
    _in_batches(database, update(StoredSignal).values(_NO_TEXT), col(StoredSignal.id), old)
    with database.read() as session:
        needless = _needless_events(session, now, horizon)
    _in_batches(database, delete(Event), col(Event.id), list(needless))
    with database.write() as session:
        faded = now - timedelta(hours=settings.fade_hours) - EVENT_LIFE
        session.exec(delete(Mention).where(col(Mention.at) < faded))
        session.exec(delete(Note).where(col(Note.deleted_at) < now - DELETED_KEPT))


def _in_batches(
    database: Database, change: Update | Delete, id_column: Mapped[int], ids: Sequence[int]
) -> None:
    for start in range(0, len(ids), BATCH):
        with database.write() as session:
            session.exec(change.where(id_column.in_(ids[start : start + BATCH])))


def _needless_events(session: Session, now: datetime, horizon: datetime) -> set[int]:
    """Those past every window, except what an audit card may still show."""
    past_windows = Event.stored_at < now - EVENT_LIFE
    needless = set(session.exec(select(Event.id).where(past_windows)))
    in_order = select(Event.at, Event.id).order_by(col(Event.at), col(Event.id))
    audited = select(Audit.signal_id).filter_by(done=True)
    unaudited = select(StoredSignal.fired_at).where(col(StoredSignal.id).not_in(audited))
    topics = select(Event.chat_id, Event.topic_id).where(past_windows).distinct()
    for topic in session.connection().execute(topics).mappings().all():
        events = session.exec(in_order.filter_by(**topic)).all()
        for fired_at in session.exec(unaudited.filter_by(**topic, has_text=True)):
            first = bisect_left(events, fired_at, key=itemgetter(0))
            card = events[first : first + EVENTS_PER_CARD]
            needless -= {event_id for at, event_id in card if at <= fired_at + MISS_WINDOW}
    return needless.union(session.exec(select(Event.id).where(Event.stored_at < horizon)))


def forget(session: Session, text: str) -> bool:
    """Replace the text in every row, and drop the terms made from it. False if none held it."""
    secret, held = Secret(text), False
    for note in session.exec(select(Note).execution_options(yield_per=BATCH)):
        if _redact(note, secret, "text"):
            note.revision, held = note.revision + 1, True
    for event in session.exec(select(Event).execution_options(yield_per=BATCH)):
        if _redact(event, secret, "text", "answer", "question"):
            left, held = words_of(event.text), True
            event.echoes = " ".join(term for term in event.echoes.split() if term in left)
    signals = select(StoredSignal).filter_by(has_text=True).execution_options(yield_per=BATCH)
    for signal in session.exec(signals):
        held |= _forget_in_signal(signal, secret)
    session.flush()
    return held


def _forget_in_signal(signal: StoredSignal, secret: Secret) -> bool:
    # The watcher's own ref and reason hold nobody's text, and it finds open signals by the ref.
    labels = ("ref", "reason") if signal.source == SourceKind.OUTSIDE else ()
    terms_before = terms_in(signal)
    if held := _redact(signal, secret, "context", "outcome", "trigger", *labels):
        add_lost_weight(signal, terms_before)
        signal.echoes = " ".join(terms_in(signal) & set(signal.echoes.split()))
        signal.matched = _still_in(signal.context, signal.matched)
        signal.cues = _still_in(signal.trigger or "", signal.cues)
    return held


def _redact(row: object, secret: Secret, *columns: str) -> bool:
    changed = False
    for name in columns:
        if (old := getattr(row, name)) and (new := secret.removed_from(old)) != old:
            setattr(row, name, new)
            changed = True
    return changed


def _still_in(text: str, words: str) -> str:
    left = set(words_of(text).values())
    return " ".join(word for word in words.split() if word in left)
