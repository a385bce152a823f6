"""Which member is fetching which answer of a manual tool."""

from datetime import datetime
from enum import StrEnum

from sqlalchemy import JSON, UniqueConstraint
from sqlmodel import Field

from db.tables.base import NEVER_REUSE_IDS, Row, telegram_id


class DealState(StrEnum):
    OPEN = "open"  # a member has one of these at most
    LEFT = "left"
    SKIPPED = "skipped"
    SAVED = "saved"


class Deal(Row, table=True):
    """A manual tool's run that was dealt to a member. It goes when the trial's runs have ended."""

    __table_args__ = (UniqueConstraint("run_id", "user_id"), NEVER_REUSE_IDS)
    __structural__ = ("state", "parts")

    run_id: int = Field(foreign_key="run.id")
    user_id: int = telegram_id()
    state: str = DealState.OPEN
    at: datetime  # when it came into its state
    revision: int = 0  # goes up with each save, so that an old Undo takes back no newer reply
    text: str = ""  # the reply so far, scrubbed; once saved, kept for a later part to be joined to
    # For each message of it: its id (0 if an edit cannot replace it) and its number of lines.
    parts: list[list[int]] = Field(default=[], sa_type=JSON)
