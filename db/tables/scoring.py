"""What judges do with answers: their cards and their notes."""

from datetime import datetime
from enum import IntEnum, StrEnum

from sqlalchemy import CheckConstraint, Index, UniqueConstraint
from sqlmodel import Field

from db.tables.base import NEVER_REUSE_IDS, Row, telegram_id


class AnswerState(StrEnum):
    OPEN = "open"
    DISPUTED = "disputed"
    SETTLED = "settled"
    REUSED = "reused"  # it keeps the marks that people gave the same answer in an earlier trial
    UNREAD = "unread"  # outside the sample, or in a screening
    # One judge looks for a veto and gives no other mark. The result stands on that judge's card.
    VETO_OPEN = "veto_open"
    VETO_SETTLED = "veto_settled"


VETO_ONLY = (AnswerState.VETO_OPEN, AnswerState.VETO_SETTLED)


class CardState(StrEnum):
    OPEN = "open"
    DONE = "done"
    SKIPPED = "skipped"
    RETURNED = "returned"  # to the queue, unfinished


class Round(IntEnum):
    FIRST_LOOK = 1
    SECOND_LOOK = 2  # two judges who differ score again


class Card(Row, table=True):
    """One judge's turn at one answer."""

    __table_args__ = (
        UniqueConstraint("answer_id", "judge_id", "round"),
        Index(None, "trial_id", "judge_id", "state", "step"),
        Index(None, "trial_id", "judge_id", "round", "state", "wanted"),
        Index(None, "state", "touched_at"),
        Index(None, "judge_id", "step"),
        CheckConstraint("marks BETWEEN 0 AND 63", name="ck_card_marks"),
        NEVER_REUSE_IDS,
    )

    token: str = Field(unique=True)  # all that a button says about it
    trial_id: int = Field(foreign_key="trial.id")
    answer_id: int = Field(foreign_key="answer.id")
    judge_id: int = telegram_id()
    round: int = Round.FIRST_LOOK
    state: str = CardState.OPEN
    touched_at: datetime
    taps: int = 0  # the questions answered so far
    marks: int | None = None  # those that passed so far, a bit for each
    place: int | None = None  # first, second or third to finish this answer
    step: int = 0  # rises with each card that the judge scores or skips, whatever the clock does
    waits_until: datetime | None = Field(default=None, index=True)  # a new score counts from then
    seconds: float = 0
    wanted: bool = False  # a copy of the answer's, so that a judge's tally reads one index
    bad_case: bool = False

    @property
    def is_second_look(self) -> bool:
        return self.round == Round.SECOND_LOOK


class JudgeNote(Row, table=True):
    """What a judge wrote in reply to a card. Nobody reads it before the trial closes."""

    __tablename__ = "judge_note"

    card_id: int = Field(foreign_key="card.id", index=True)
    trial_id: int = Field(foreign_key="trial.id", index=True)
    case_id: int = Field(foreign_key="trial_case.id")
    at: datetime
    text: str
