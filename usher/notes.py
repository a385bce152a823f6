"""Team facts and decisions, which the watcher looks out for in every topic."""

from datetime import datetime, timedelta

from sqlmodel import Session, col, func, select

from db.tables.usher import Mention, Note
from trial.errors import Refused
from usher.matching.coverage import MIN_SHARED_TERMS
from usher.matching.terms import words_of
from usher.signals import CONTEXT_CHARS
from usher.topics import Topic

NOTE_PREFIX = "note:"
DELETED_KEPT = timedelta(days=1)  # for Undo

_NOTES = select(Note).filter_by(deleted_at=None)


def note_ref(note_id: int) -> str:
    return f"{NOTE_PREFIX}{note_id}"


def add_note(
    session: Session, scrubbed_text: str, author_id: int, topic: Topic, now: datetime
) -> tuple[Note, bool]:
    """A new note, or the one that has the same text and False. Either way the topic mentions it."""
    text = _checked(scrubbed_text)
    twin = session.exec(_NOTES.filter_by(text=text)).first()
    note = twin or Note(**topic._asdict(), author_id=author_id, written_at=now, text=text)
    session.add(note)
    session.flush()
    _mention(session, note, topic, now)
    return note, twin is None


def edit_note(
    session: Session, note: Note, scrubbed_text: str, topic: Topic, now: datetime
) -> None:
    """Signals that it has fired keep the text that they fired with."""
    text = _checked(scrubbed_text)
    _refuse_twin(session, note, text)
    note.text = text
    note.revision += 1
    _mention(session, note, topic, now)


def delete_note(session: Session, note_id: int, now: datetime) -> None:
    """Its signals stay, since precision rests on them."""
    note = get_note(session, note_id)
    note.deleted_at = now
    note.revision += 1


def restore_note(session: Session, note_id: int) -> Note:
    note = session.get(Note, note_id)
    if note is None:
        raise Refused(f"Note {note_id} is gone, or never was. A deleted one is kept for a day.")
    _refuse_twin(session, note, note.text)
    note.deleted_at = None
    note.revision += 1
    return note


def find_note(session: Session, note_id: int) -> Note | None:
    return session.exec(_NOTES.filter_by(id=note_id)).first()


def get_note(session: Session, note_id: int) -> Note:
    if (note := find_note(session, note_id)) is None:
        raise Refused(f"There is no note {note_id}. Send /note to see the list.")
    return note


def count_notes(session: Session) -> int:
    return session.exec(select(func.count()).select_from(Note).filter_by(deleted_at=None)).one()


def list_notes(session: Session, limit: int | None = None, offset: int = 0) -> list[Note]:
    """Newest first."""
    return list(session.exec(_NOTES.order_by(col(Note.id).desc()).limit(limit).offset(offset)))


def _checked(text: str) -> str:
    text = text.strip()
    if len(text) > CONTEXT_CHARS:
        raise Refused(
            f"Not saved: a note holds at most {CONTEXT_CHARS:,} characters, and that has "
            f"{len(text):,}. Split it, one fact each."
        )
    if len(words_of(text)) < MIN_SHARED_TERMS:
        raise Refused(
            "Not saved: a note needs at least two meaningful words, or no message could match it. "
            "Say what the fact is about, as in: The frontend is built with pnpm."
        )
    return text


def _refuse_twin(session: Session, note: Note, text: str) -> None:
    twin = session.exec(_NOTES.filter_by(text=text)).first()
    if twin and twin.id != note.id:
        raise Refused(f"Note {twin.id} already says that, so nothing has changed.")


def _mention(session: Session, note: Note, topic: Topic, now: datetime) -> None:
    session.merge(Mention(**topic._asdict(), ref=note_ref(note.id), by_tool=False, at=now))
