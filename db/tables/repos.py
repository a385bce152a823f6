"""Cases that wait for review, and the commits that mining has tried. All text is scrubbed."""

from datetime import date as Date
from datetime import datetime
from enum import StrEnum

from sqlalchemy import String, UniqueConstraint
from sqlmodel import Field

from db.tables.base import NEVER_REUSE_IDS, Row, telegram_id


class Origin(StrEnum):
    FIX = "fix"  # tests that fail without a commit's change
    PASSING_RUN = "passing_run"  # tests that pass, and print lines that look like errors
    CORRECTION = "correction"  # a person corrected the tool's answer


class Decision(StrEnum):
    WAITING = "waiting"
    KEPT = "kept"
    NOT_A_BUG = "not_a_bug"
    GIVES_ITSELF_AWAY = "gives_itself_away"


class Candidate(Row, table=True):
    """No trial takes it until someone keeps it. Its text then moves to the case."""

    __table_args__ = NEVER_REUSE_IDS
    __structural__ = ("decision", "digest", "fingerprint")

    origin: Origin = Field(sa_type=String)
    decision: Decision = Field(default=Decision.WAITING, sa_type=String, index=True)
    bucket: str | None = None  # a suggestion
    title: str = ""
    date: Date
    repo: str | None = None
    commit: str | None = None
    fix_commit: str | None = None
    digest: str = Field(default="", index=True)  # of the input as it was offered
    fingerprint: str | None = Field(default=None, index=True)  # the same for a cherry-pick
    revision: int = 0  # of its text: a button under an older one is out of date
    reviewer_id: int | None = telegram_id(default=None)  # who has it open, or who decided
    dealt_at: datetime | None = None
    skips: int = 0
    case_id: int | None = None  # the case that it became
    doubt: int = 0  # that it is a bug: a `triage.Doubt`
    corrected_answer: str = ""  # of a correction: what the tool had said
    outcome: str
    input: str


class DropReason(StrEnum):
    FAILS_WITH_FIX = "fails_with_fix"
    PASSES_WITHOUT_FIX = "passes_without_fix"
    FLAKY = "flaky"
    TIMED_OUT = "timed_out"
    SETUP_FAILED = "setup_failed"
    UNREADABLE = "unreadable"
    DUPLICATE = "duplicate"


class MinedCommit(Row, table=True):
    __tablename__ = "mined_commit"
    __table_args__ = (UniqueConstraint("repo", "fix_commit"),)
    __structural__ = ("dropped",)

    repo: str
    fix_commit: str
    date: Date
    subject: str
    settings_hash: str  # a dropped commit is tried again under other settings
    dropped: DropReason | None = Field(default=None, sa_type=String)
    log: str = ""  # of the run that dropped it
