"""The team's cases, and those still being written. All text is scrubbed before it gets here."""

from datetime import date as Date
from datetime import datetime

from sqlmodel import Field

from db.tables.base import NEVER_REUSE_IDS, Row, telegram_id


class CaseText(Row):
    bucket: str
    title: str
    date: Date
    digest: str = Field(index=True)  # of the input: finds duplicates, pairs cases across trials
    outcome: str
    input: str


class Case(CaseText, table=True):
    __tablename__ = "team_case"
    __table_args__ = NEVER_REUSE_IDS

    ref: str | None = None  # the `id` that a case file gave it
    submitted_by: int | None = telegram_id(default=None)
    # From before a redaction, so that importing the old file does not bring the secret back.
    former_digest: str | None = Field(default=None, index=True)
    gives_away: bool = False  # the outcome stands in the input
    sketch: bytes = b""  # finds cases that are nearly the same


class Draft(Row, table=True):
    __table_args__ = NEVER_REUSE_IDS

    user_id: int = telegram_id(index=True)
    active: bool = True  # the one of the member's drafts that their messages go to
    album: str | None = None  # files of one album belong together, whichever has the caption
    chat_id: int = telegram_id()  # where it gathers text
    topic_id: int
    touched_at: datetime
    step: str = "input"  # what the next message gives
    case_id: int | None = None  # set when it edits a saved case
    case_version: str | None = None  # shows whether someone else has changed that case since
    bucket: str | None = None
    title: str | None = None
    date: Date | None = None
    outcome: str | None = None
    input: str = ""
    carry: str = ""  # the scrubber's state between parts
