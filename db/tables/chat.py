"""What makes the chat survive a restart. All text is scrubbed before it gets here."""

from datetime import date as Date
from datetime import datetime
from enum import StrEnum
from typing import Any

from sqlalchemy import JSON
from sqlmodel import Field, SQLModel

from db.tables.base import GENERAL_TOPIC, NEVER_REUSE_IDS, Row, telegram_id


def _key() -> Any:
    return telegram_id(primary_key=True, sa_column_kwargs={"autoincrement": False})


class Handled(SQLModel, table=True):
    """An update that has had its effect. It holds ids only, never the update."""

    key: str = Field(primary_key=True)
    at: datetime = Field(index=True)
    heard: bool  # whether the usher may hear it, should it come again
    checksum: int | None = None  # of a message that was used: shows whether an edit changed it
    part_count: int = 1  # of the paste or album that it belongs to

    @property
    def was_used(self) -> bool:
        return self.checksum is not None


class StoredUpdate(Row, table=True):
    """An update that is slow to handle, kept until it is done. Its text is scrubbed."""

    __structural__ = ("key",)

    key: str = Field(unique=True)
    data: dict[str, Any] = Field(sa_type=JSON)  # who sent it and where, and its files' ids
    text: str
    quoted: str  # the text of the message that it replies to


class Action(StrEnum):
    SEND = "send"
    EDIT = "edit"
    DELETE = "delete"
    DOCUMENT = "document"
    PHOTO = "photo"


class Outgoing(Row, table=True):
    """A message to send, committed together with the change that it tells of."""

    __table_args__ = NEVER_REUSE_IDS
    __structural__ = ("subject", "batch", "on_reply", "file_name")

    chat_id: int = telegram_id(index=True)
    user_id: int = telegram_id(default=0)  # whom it answers; 0 for the bot's own news
    topic_id: int = GENERAL_TOPIC
    action: str = Action.SEND
    message_id: int | None = telegram_id(default=None)
    reply_to: int | None = telegram_id(default=None)
    subject: str | None = None  # a newer message on the same subject replaces an unsent one
    batch: str = ""  # the same for messages that were queued together
    on_reply: str | None = None  # the route, with its arguments, that gets a reply to it
    retry_at: datetime | None = None  # set while later messages may pass it
    text: str = ""  # HTML; for a delete, what to say if it fails
    buttons: list[Any] = Field(default=[], sa_type=JSON)
    file_name: str | None = None
    file: bytes | None = None


class SentMessage(SQLModel, table=True):
    """A message of the bot's that takes replies."""

    __structural__ = ("on_reply",)

    chat_id: int = _key()
    message_id: int = _key()
    on_reply: str = Field(index=True)
    at: datetime


class Question(SQLModel, table=True):
    """What a person's messages in a chat are for, until they finish it or open another."""

    __structural__ = ("data", "token")

    user_id: int = _key()
    chat_id: int = _key()
    topic_id: int
    data: str  # the route that gets the messages, with its arguments
    token: str  # ties a Cancel button to this question
    has_offered: bool = False  # in a group: they know that their talk is left alone


class PasteEnd(SQLModel, table=True):
    """A person's last message in a chat, if it may be a part of a paste or album."""

    __tablename__ = "paste_end"
    __structural__ = ("best_break", "album", "goes_to")

    user_id: int = _key()
    chat_id: int = _key()
    topic_id: int
    message_id: int = telegram_id()
    replied_id: int | None = telegram_id(default=None)
    at: datetime
    length: int
    best_break: str  # that the client passed over, which shows at which kind it cut
    album: str | None = None
    goes_to: str = ""  # the route that takes the rest, with its arguments


class Exchange(Row, table=True):
    """A question put to a tool with /ask, and its answer."""

    __table_args__ = NEVER_REUSE_IDS
    __structural__ = ("tool",)

    chat_id: int = telegram_id()
    topic_id: int
    message_id: int = telegram_id()
    user_id: int = telegram_id()
    tool: str
    asked_at: datetime = Field(index=True)
    parent_id: int | None = None
    pending: bool = Field(default=True, index=True)
    told_to_wait: bool = False
    corrects: bool = False  # the question corrects its parent's answer
    unheard: bool = Field(default=False, index=True)  # answered, and the usher is yet to be told
    question: str
    answer: str | None = None


class DraftStep(StrEnum):
    """What a draft is waiting for."""

    INPUT = "input"
    OUTCOME_OR_INPUT = "doubt"  # which of the two an "Outcome:" line belongs to
    BUCKET = "bucket"
    OUTCOME = "outcome"
    TITLE = "title"
    DATE = "date"
    PREVIEW = "preview"


class Draft(Row, table=True):
    """A case that is still being written."""

    __table_args__ = NEVER_REUSE_IDS
    __structural__ = ("album", "case_version", "parts", "outcome_source", "last_source")

    user_id: int = telegram_id(index=True)
    album: str | None = None  # files of one album belong together, whichever has the caption
    chat_id: int = telegram_id()  # where it gathers text
    topic_id: int
    touched_at: datetime
    revision: int = 0  # a button that was shown under an earlier one may be out of date
    step: str = DraftStep.INPUT
    case_id: int | None = None  # set when it edits a saved case
    case_version: str | None = None  # shows whether someone else has changed that case since
    bucket: str | None = None
    title: str | None = None
    date: Date | None = None
    outcome: str | None = None
    outcome_source: str | None = None  # the message that gave the outcome
    last_source: str | None = None  # the newest message, whose rest may still come
    input: str = ""
    parts: list[Any] = Field(default=[], sa_type=JSON)  # which message gave which of its lines
    was_split: bool = False  # the client cut a paste, so white space may differ
