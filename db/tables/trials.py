"""A trial, its plan and its cases."""

from datetime import datetime
from enum import StrEnum
from typing import Any

from sqlalchemy import JSON, Column
from sqlmodel import Field, col

from db.tables.base import GENERAL_TOPIC, NEVER_REUSE_IDS, Row, telegram_id
from db.tables.cases import CaseFields, StoredText, text_behind


class TrialKind(StrEnum):
    """Only a `TRIAL` has a number, judges and a verdict. The others borrow its runner."""

    TRIAL = "trial"
    GATE = "gate"  # started by a shell, which alone makes its calls
    WATCH = "watch"  # a gate on a schedule
    CALIBRATION = "calibration"


class TrialState(StrEnum):
    RUNNING = "running"
    PAUSED = "paused"
    SCORING = "scoring"
    CLOSED = "closed"
    ABANDONED = "abandoned"
    ENDED = "ended"  # a gate, watch or calibration whose calls are all done


class Trial(Row, table=True):
    """The id of a people's trial is its number. Nobody sees the id of another kind."""

    __structural__ = ("plan", "announced", "repeat_assistant")  # the plan's hash is on record

    kind: str = TrialKind.TRIAL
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
    budget: float | None = None  # outside the plan, since an owner may raise it
    withdrawn: dict[str, str] = Field(default_factory=dict, sa_type=JSON)  # by tool, why it paused
    spent: float = 0  # on every attempt so far, as far as its cost is known
    served_models: list[str] = Field(default_factory=list, sa_type=JSON)  # once all runs ended
    chat_id: int | None = telegram_id(default=None)  # where its news goes
    topic_id: int = GENERAL_TOPIC
    announced: str | None = None  # the state that the group last heard of
    repeat_days: int | None = None
    repeat_at: datetime | None = None
    repeat_assistant: str | None = None  # with one, the repeat is a gate and people score nothing
    repeat_reuse: bool = False

    @property
    def is_over_budget(self) -> bool:
        return self.budget is not None and money_left(self.budget, self.spent) <= 0

    @property
    def title(self) -> str:
        return f"Trial {self.id}" if self.kind == TrialKind.TRIAL else self.kind.capitalize()


NUMBERED = col(Trial.kind) == TrialKind.TRIAL


def money_left(budget: float, spent: float) -> float:
    """Rounded, since as floats ten calls at 0.02 add up to less than 0.2."""
    return round(budget - spent, 9)


class TrialCase(CaseFields, table=True):
    """A case as it was when the plan was locked."""

    __tablename__ = "trial_case"

    trial_id: int = Field(foreign_key="trial.id", index=True)
    case_id: int = Field(index=True)  # no foreign key: the case may be deleted later
    revision: int = 0  # goes up with each redaction

    input_text: StoredText = text_behind("TrialCase.input_id")
    outcome_text: StoredText = text_behind("TrialCase.outcome_id")
    sampled: bool = True  # people score it


class PlanCard(Row, table=True):
    """The choices on a plan that is shown but not yet locked."""

    __table_args__ = NEVER_REUSE_IDS
    __structural__ = ("choices",)

    choices: dict[str, Any] = Field(sa_type=JSON)
    trial_id: int | None = None  # set by the lock, so that a second tap starts nothing


class WatchRun(Row, table=True):
    """One run of a gate that is on a schedule."""

    __tablename__ = "watch_run"
    __structural__ = ("outcome",)

    source_id: int = Field(foreign_key="trial.id", index=True)  # the closed trial
    gate_id: int | None = Field(default=None, foreign_key="trial.id")  # None if it could not start
    started_at: datetime
    result: dict[str, Any] | None = Field(default=None, sa_column=Column(JSON(none_as_null=True)))
