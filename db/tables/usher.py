"""The usher's tables. All text is scrubbed before it gets here."""

from datetime import datetime
from enum import StrEnum

from sqlalchemy import CheckConstraint, Index, String
from sqlmodel import Field, SQLModel

from db.tables.base import NEVER_REUSE_IDS, Row, telegram_id


class SourceKind(StrEnum):
    NOTE = "note"
    CASE = "case"
    OUTSIDE = "outside"  # an agent fired it over HTTP


class Credit(StrEnum):
    USE = "use"
    MISS = "miss"


class EventKind(StrEnum):
    REPLY = "reply"  # of the tool
    MESSAGE = "message"
    CORRECTION = "correction"


class Silence(StrEnum):
    """Why a person's message fired no signal."""

    TOO_SHORT = "too_short"
    UNRELATED = "unrelated"
    MENTIONED_LATELY = "mentioned_lately"
    ALREADY_OPEN = "already_open"
    CEILING = "ceiling"


class Note(Row, table=True):
    __tablename__ = "usher_note"
    __table_args__ = NEVER_REUSE_IDS

    chat_id: int = telegram_id()  # where it was written; it is watched for in every topic
    topic_id: int = telegram_id()
    author_id: int = telegram_id()
    written_at: datetime
    revision: int = Field(default=0, index=True)  # goes up with each change
    deleted_at: datetime | None = None  # the row goes a day later
    text: str


class StoredSignal(Row, table=True):
    """Never deleted, so that precision outlives the text."""

    __tablename__ = "usher_signal"
    # These words are taken from a text, and the usher takes them again after a redaction.
    __structural__ = ("acted_via", "echoes", "cues", "matched")
    __table_args__ = (
        Index(None, "chat_id", "topic_id", "fired_at"),
        Index(None, "chat_id", "topic_id", "open_until"),
        Index(None, "chat_id", "topic_id", "acted_via", "fired_at"),
        Index(None, "has_text", "shuffle"),
        CheckConstraint("(acted_via IS NULL) = (acted_at IS NULL)", name="ck_usher_signal_credit"),
    )

    chat_id: int = telegram_id()
    topic_id: int = telegram_id()
    key: str | None = Field(default=None, unique=True)  # a digest of the sender's own id
    source: SourceKind = Field(sa_type=String)
    fired_at: datetime = Field(index=True)
    stored_at: datetime
    open_until: datetime  # the time of its credit, or else the end of its last window
    acted_via: Credit | None = Field(default=None, sa_type=String)
    acted_at: datetime | None = None
    shuffle: int  # a random place in the audit's queue, drawn before any credit
    has_text: bool = True  # until retention clears the columns below
    weight: float  # of the terms that a cut or a redaction took from its context
    echoes: str = ""  # the terms that the trigger held too
    cues: str = ""  # the words on which the watcher fired
    matched: str = ""  # the words that earned the credit
    ref: str | None = None
    reason: str | None = None
    trigger: str | None = None
    context: str
    outcome: str | None = None  # of a case: counts for credit, and is never shown in a group


class Event(Row, table=True):
    """A reply or a message, kept for signals that are stored late and for the audit."""

    __tablename__ = "usher_event"
    __structural__ = ("echoes",)
    __table_args__ = (Index(None, "chat_id", "topic_id", "at"),)

    chat_id: int = telegram_id()
    topic_id: int = telegram_id()
    key: str | None = Field(default=None, unique=True)
    kind: EventKind = Field(sa_type=String)
    at: datetime
    stored_at: datetime = Field(index=True)
    foreseen: bool = False  # a correction that a signal bears on
    echoes: str = ""  # a reply's terms that its question held too
    question: str = ""  # that the reply, or the `answer`, responds to
    answer: str | None = None  # the tool's words, if a person's message replies to them
    text: str


class Mention(SQLModel, table=True):
    """When a topic last spoke of a note or a case."""

    __tablename__ = "usher_mention"
    __structural__ = ("ref",)

    chat_id: int = telegram_id(primary_key=True)
    topic_id: int = telegram_id(primary_key=True)
    ref: str = Field(primary_key=True)
    by_tool: bool = Field(primary_key=True)
    at: datetime


class TopicTally(SQLModel, table=True):
    """Counts that outlive the events."""

    __tablename__ = "usher_tally"
    __structural__ = ("last_silence",)

    chat_id: int = telegram_id(primary_key=True)
    topic_id: int = telegram_id(primary_key=True)
    replies: int = 0
    messages: int = 0  # corrections among them
    corrections: int = 0
    foreseen: int = 0
    last_silence: Silence | None = Field(default=None, sa_type=String)  # of the last message


class Failures(Row, table=True):
    """One row."""

    __tablename__ = "usher_failures"

    count: int = 0


class Audit(Row, table=True):
    """One member's look at one signal. A signal is audited once, so the sample is independent."""

    __tablename__ = "usher_audit"

    token: str = Field(unique=True)  # all that a button says about it
    signal_id: int = Field(foreign_key="usher_signal.id", unique=True)
    judge_id: int = telegram_id()
    shown_at: datetime  # or when it was answered
    done: bool = Field(default=False, index=True)
    useful: bool | None = None  # None once done: the judge could not tell
