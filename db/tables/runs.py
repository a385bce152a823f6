"""The calls to the tools, the check and the assistant, and what they answered."""

from datetime import UTC, datetime
from enum import StrEnum
from typing import Any

from sqlalchemy import JSON, CheckConstraint, Index, UniqueConstraint
from sqlmodel import Field, SQLModel

from db.tables.base import NEVER_REUSE_IDS, Row, telegram_id

# As a due time. Not the present, which a clock that is set back would put in the future.
AT_ONCE = datetime(2000, 1, 1, tzinfo=UTC)


class RunState(StrEnum):
    WAITING = "waiting"
    ANSWERED = "answered"
    FAILED = "failed"


class Pause(SQLModel, table=True):
    __structural__ = ("tool",)

    trial_id: int = Field(foreign_key="trial.id", primary_key=True)
    tool: str = Field(primary_key=True)
    reason: str
    told: bool = False


class Answer(Row, table=True):
    """What judges score. Runs of one case that gave the same words share one."""

    __table_args__ = (
        UniqueConstraint("case_id", "digest"),
        Index(None, "trial_id", "wanted", "shuffle"),
        Index(None, "trial_id", "state"),
    )
    __structural__ = ("digest", "state", "check_result")

    trial_id: int = Field(foreign_key="trial.id")
    case_id: int = Field(foreign_key="trial_case.id")
    digest: str
    shuffle: int  # a random place in the queue, since ids follow the order of the tools
    state: str = "open"  # an AnswerState
    wanted: bool = True  # another judge may take it
    marks: int | None = None  # the settled marks, a bit for each that passed
    cut_off: bool = False
    refused: bool = False  # by the provider's safety system
    actions: str = ""  # calls that it proposed, and what each of its attempts wrote
    steps: list[dict[str, str]] = Field(default=[], sa_type=JSON)  # each an action and a result
    patch: str = ""  # all that it changed in a checkout, for the check
    diff: str = ""  # the same, as judges read it
    edits_approved: bool = False
    check_passed: bool | None = None  # None when no check ran
    check_result: str | None = None  # None also where the check went by an exit code
    check_tests: dict[str, list[str]] = Field(default={}, sa_type=JSON)  # names, by result
    check_log: str = ""
    text: str


class LeasedRow(Row):
    """A call that is to be made. One worker at a time holds it."""

    trial_id: int = Field(foreign_key="trial.id")
    case_id: int = Field(foreign_key="trial_case.id")
    tool: str
    state: str = RunState.WAITING
    due_at: datetime | None  # while a worker holds it, the end of the lease
    worker: str | None = Field(default=None, index=True)
    failures: int = 0
    ended_at: datetime | None = None
    seconds: float | None = None
    error: str | None = None  # the cause, in a few fixed words


class UsageFields(SQLModel):
    """What an attempt used, or all the attempts at a call together. None is unknown."""

    served_models: list[str] = Field(default=[], sa_type=JSON)
    input_tokens: int | None = None
    cached_tokens: int | None = None  # among the input tokens
    output_tokens: int | None = None
    cost: float | None = None
    uncounted_calls: int = 0  # broke off before telling their tokens, so the figures are too low


class ModelCall(LeasedRow, UsageFields):
    served_model: str | None = None  # the one that did most of the work


class Run(ModelCall, table=True):
    """A failed run has an answer only if it wrote something, which judges must see."""

    __table_args__ = (
        UniqueConstraint("case_id", "tool", "number"),
        Index(None, "trial_id", "tool", "state", "due_at"),
        CheckConstraint(
            "state = 'failed' OR (state = 'answered') = (answer_id IS NOT NULL)",
            name="ck_run_answer",
        ),
    )
    __structural__ = ("tool", "state", "worker", "error", "response_id")

    number: int
    answer_id: int | None = Field(default=None, foreign_key="answer.id")
    supplied_by: int | None = telegram_id(default=None)  # the member who brought the answer
    fingerprint: str | None = None
    response_id: str | None = None
    finish_reason: str | None = None
    cached: bool = False
    prompt_cut: bool = False  # only in trials from before such a reply paused them
    reasoning: str | None = None


class AssistantMark(ModelCall, table=True):
    """The assistant's marks on one answer. They never settle it.

    `trial_id` is the trial whose plan names the assistant. A gate or a calibration marks the
    answers of another trial.
    """

    __tablename__ = "assistant_mark"
    __table_args__ = (
        UniqueConstraint("trial_id", "answer_id"),
        Index(None, "trial_id", "tool", "state", "due_at"),
    )
    __structural__ = ("tool", "state", "worker", "error")

    answer_id: int = Field(foreign_key="answer.id")
    marks: int = 0  # a bit for each that passed; none where the call failed or was unreadable
    unreadable: bool = False
    reason: str = ""  # or the start of an unreadable reply


class AnswerCheck(LeasedRow, table=True):
    """A repository's tests on one answer's patch. `tool` gave the answer, and its worker checks."""

    __tablename__ = "answer_check"
    __table_args__ = (
        UniqueConstraint("answer_id", "tool"),
        Index(None, "trial_id", "tool", "state", "due_at"),
    )

    answer_id: int = Field(foreign_key="answer.id")


class CaseBaseline(SQLModel, table=True):
    """What the tests make of a case's real fix, found at the case's first check."""

    __tablename__ = "case_baseline"

    case_id: int = Field(foreign_key="trial_case.id", primary_key=True)
    baseline: dict[str, Any] = Field(sa_type=JSON)


class AttemptRow(Row, UsageFields):
    at: datetime
    seconds: float
    result: str  # "answer", or the cause of the failure
    detail: str | None = None
    actions: str = ""  # what it wrote, where it did not give the run's answer
    steps: list[dict[str, str]] = Field(default=[], sa_type=JSON)  # likewise


class Attempt(AttemptRow, table=True):
    __structural__ = ("result",)

    run_id: int = Field(foreign_key="run.id", index=True)


class AssistantAttempt(AttemptRow, table=True):
    __tablename__ = "assistant_attempt"
    __structural__ = ("result",)

    mark_id: int = Field(foreign_key="assistant_mark.id", index=True)


class CheckAttempt(AttemptRow, table=True):
    __tablename__ = "check_attempt"
    __structural__ = ("result",)

    check_id: int = Field(foreign_key="answer_check.id", index=True)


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
