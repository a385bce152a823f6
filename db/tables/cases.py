"""The team's cases. All text is scrubbed before it gets here."""

from datetime import datetime

from sqlalchemy import JSON
from sqlmodel import Field

from db.tables.base import NEVER_REUSE_IDS, Row, telegram_id
from db.tables.case_texts import CaseFields, StoredText, text_behind


class Case(CaseFields, table=True):
    __tablename__ = "team_case"
    __table_args__ = NEVER_REUSE_IDS
    __structural__ = ("sketch", "former_digests")

    ref: str | None = None  # the `id` that a case file gave it
    submitted_by: int | None = telegram_id(default=None)
    # Of each input that it had before an edit or a redaction, with spaces between them. They keep
    # an old file from adding it again.
    former_digests: str = ""
    gives_away: bool = False  # the outcome stands in the input
    sketch: bytes = b""  # finds cases that are nearly the same

    input_text: StoredText = text_behind("Case.input_id")
    outcome_text: StoredText = text_behind("Case.outcome_id")


class SentFile(Row, table=True):
    """What the buttons under an import need. The file itself stays with Telegram."""

    __tablename__ = "sent_file"
    __table_args__ = NEVER_REUSE_IDS
    __structural__ = ("file_id", "tool", "added")

    user_id: int = telegram_id()
    file_id: str
    name: str
    sent_at: datetime
    trial_id: int | None = None  # with `tool`, whose answers it holds; None for cases
    tool: str | None = None
    names: list[str] = Field(default_factory=list, sa_type=JSON)  # the columns to choose from
    choices: dict[str, str] = Field(default_factory=dict, sa_type=JSON)  # named like the flags
    # For each case that came of it: its number, and its version at that time.
    added: list[list[int]] = Field(default_factory=list, sa_type=JSON)
