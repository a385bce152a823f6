"""A trial and all that it gathers: its own copy of the cases, runs, answers and cards."""

from datetime import datetime
from typing import Any

from sqlalchemy import JSON, CheckConstraint, Index, UniqueConstraint
from sqlmodel import Field, SQLModel

from db.tables.base import GENERAL_TOPIC, NEVER_REUSE_IDS, Row, telegram_id
from db.tables.cases import CaseText


class Trial(Row, table=True):
    state: str = Field(index=True)
    plan: dict[str, Any] = Field(sa_type=JSON)
    plan_hash: str
    set_hash: str
    locked_at: datetime
    started_at: datetime
    opened_at: datetime | None = None  # for scoring
    closed_at: datetime | None = None
    closed_early: bool = False
    reconcile: bool = False  # an owner asked pairs to settle their own disputes
    redactions: int = 0
    served_models: list[str] = Field(default_factory=list, sa_type=JSON)  # once all runs ended
    chat_id: int | None = telegram_id(default=None)  # where its news goes
    topic_id: int = GENERAL_TOPIC
    announced: str | None = None  # the state that the group last heard of
    repeat_days: int | None = None
    repeat_at: datetime | None = None


class TrialCase(CaseText, table=True):
    """A case as it was when the plan was locked."""

    __tablename__ = "trial_case"

    trial_id: int = Field(foreign_key="trial.id", index=True)
    case_id: int = Field(index=True)  # no foreign key: the case may be deleted later
    revision: int = 0  # goes up with each redaction


class Pause(SQLModel, table=True):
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

    trial_id: int = Field(foreign_key="trial.id")
    case_id: int = Field(foreign_key="trial_case.id")
    digest: str
    shuffle: int  # a random place in the queue, since ids follow the order of the tools
    state: str = "open"  # open, disputed or settled
    wanted: bool = True  # another judge may take it
    marks: int | None = None  # the settled marks, as bits of `trial.rubric.Mark`
    cut_off: bool = False
    actions: str = ""
    text: str


class Run(Row, table=True):
    __table_args__ = (
        UniqueConstraint("case_id", "tool", "number"),
        Index(None, "trial_id", "tool", "state", "due_at"),
        CheckConstraint("(state = 'answered') = (answer_id IS NOT NULL)", name="ck_run_answer"),
    )

    trial_id: int = Field(foreign_key="trial.id")
    case_id: int = Field(foreign_key="trial_case.id")
    tool: str
    number: int
    state: str = "waiting"  # waiting, answered or failed
    due_at: datetime | None  # while a worker holds it, the end of the lease
    worker: str | None = Field(default=None, index=True)
    failures: int = 0
    ended_at: datetime | None = None
    answer_id: int | None = Field(default=None, foreign_key="answer.id")
    served_model: str | None = None
    fingerprint: str | None = None
    response_id: str | None = None
    finish_reason: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    seconds: float | None = None
    cached: bool = False
    prompt_cut: bool = False
    error: str | None = None  # the cause, in a few fixed words
    reasoning: str | None = None


class Attempt(Row, table=True):
    run_id: int = Field(foreign_key="run.id", index=True)
    at: datetime
    seconds: float
    result: str  # "answer", or the cause of the failure
    detail: str | None = None


class Card(Row, table=True):
    """One judge's turn at one answer."""

    __table_args__ = (
        UniqueConstraint("answer_id", "judge_id", "round"),
        Index(None, "trial_id", "judge_id", "state", "touched_at"),
        Index(None, "trial_id", "judge_id", "round", "state", "wanted"),
        Index(None, "state", "touched_at"),
        CheckConstraint("marks BETWEEN 0 AND 15", name="ck_card_marks"),
        NEVER_REUSE_IDS,
    )

    token: str = Field(unique=True)  # all that a button says about it
    trial_id: int = Field(foreign_key="trial.id")
    answer_id: int = Field(foreign_key="answer.id")
    judge_id: int = telegram_id()
    round: int = 1  # 2 when a pair reconciles
    state: str = "open"  # open, done, skipped or returned
    touched_at: datetime
    marks: int | None = None  # two of them after the first tap, all four once done
    place: int | None = None  # first, second or third to finish this answer
    seconds: float = 0
    wanted: bool = False  # a copy of the answer's, so that a judge's tally reads one index
    done: int = 0  # the judge's progress when it was shown
    left: int = 0
