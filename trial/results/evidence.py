"""The marks, checks and usage that a trial's results are computed from.

It holds no log and no answer's text, so a report stays quick however long those are. It knows a
judge only by a letter.
"""

import itertools
import string
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from sqlalchemy import func, or_, select
from sqlmodel import Session, col

from db.tables.runs import Answer, AssistantMark, Run, RunState
from db.tables.scoring import AnswerState, Card, CardState, JudgeNote, Round
from db.tables.trials import NUMBERED, Trial, TrialCase, TrialState
from trial.errors import Refused, Step
from trial.plan import Plan, PlannedTool


class CaseRow(NamedTuple):
    id: int
    case_id: int  # the number that people know it by
    bucket: str
    title: str
    digest: str
    sampled: bool = True  # people score it
    repo: str | None = None
    outcome_id: int = 0  # the same for the same words


class CardRow(NamedTuple):
    answer_id: int
    round: int
    place: int
    marks: int
    seconds: float
    judge: str

    @property
    def is_second_look(self) -> bool:
        return self.round == Round.SECOND_LOOK


class Remark(NamedTuple):
    """All that one judge said about one answer. It moves no verdict."""

    judge: str
    bad_case: bool
    note: str  # empty for a flag alone


class AssistantRow(NamedTuple):
    answer_id: int
    marks: int  # none pass where there was no readable reply
    unreadable: bool = False
    state: str = RunState.ANSWERED
    reason: str = ""
    case_id: int = 0
    input_tokens: int | None = None
    cached_tokens: int | None = None
    output_tokens: int | None = None
    cost: float | None = None
    uncounted_calls: int = 0
    seconds: float | None = None

    @property
    def is_error(self) -> bool:
        return self.state != RunState.ANSWERED

    @property
    def is_readable(self) -> bool:
        return not (self.unreadable or self.is_error)


UNMARKED = AssistantRow(0, 0, state=RunState.FAILED)  # which is a fail on the assistant's side


class AnswerRow(NamedTuple):
    id: int
    case_id: int
    marks: int | None  # None unless people settled it
    state: str = AnswerState.SETTLED
    cut_off: bool = False
    refused: bool = False
    check_passed: bool | None = None
    check_result: str | None = None
    steps: int = 0
    cards: Sequence[CardRow] = ()  # in the order that they were finished
    remarks: Sequence[Remark] = ()
    assistant: AssistantRow = UNMARKED

    @property
    def settled(self) -> int | None:
        """The marks, also of an answer that was read for a veto only. No other mark passes then."""
        return self.cards[0].marks if self.state == AnswerState.VETO_SETTLED else self.marks

    @property
    def split(self) -> int:
        """The marks that failed because two judges still differed after their second look."""
        looks = [card.marks for card in self.cards if card.is_second_look]
        return looks[0] ^ looks[1] if len(looks) == 2 and self.marks == looks[0] & looks[1] else 0

    @property
    def is_reused(self) -> bool:
        return self.state == AnswerState.REUSED


class RunRow(NamedTuple):
    case_id: int
    tool: str
    number: int
    answer_id: int | None
    state: str = RunState.ANSWERED
    error: str | None = None
    served_model: str | None = None
    fingerprint: str | None = None
    input_tokens: int | None = None
    cached_tokens: int | None = None
    output_tokens: int | None = None
    cost: float | None = None  # of all its attempts
    uncounted_calls: int = 0
    seconds: float | None = None
    cached: bool = False
    prompt_cut: bool = False
    answer: AnswerRow | None = None  # a run that ended in an error has one if it wrote something

    @property
    def is_error(self) -> bool:
        return self.state == RunState.FAILED


@dataclass(frozen=True)
class Evidence:
    plan: Plan
    closed_early: bool = False
    cases: Sequence[CaseRow] = ()
    runs: Mapping[tuple[str, int], list[RunRow]] = field(default_factory=dict)  # by tool and case
    answers: Mapping[int, AnswerRow] = field(default_factory=dict)
    number: int = 1
    withdrawn: Collection[str] = ()

    @property
    def tools(self) -> list[PlannedTool]:
        """Those that have results."""
        return [tool for tool in self.plan.tools if tool.name not in self.withdrawn]

    @property
    def bad_cases(self) -> list[CaseRow]:
        """Those that a judge flagged, on any tool's answer."""
        flagged = {a.case_id for a in self.answers.values() for said in a.remarks if said.bad_case}
        return [case for case in self.cases if case.id in flagged]


def require_closed(trial: Trial) -> None:
    if trial.state == TrialState.ABANDONED:
        raise Refused(f"Trial {trial.id} was abandoned, so it has no results.", Step.RERUN)
    if trial.state != TrialState.CLOSED:
        now = "being scored" if trial.state == TrialState.SCORING else trial.state
        raise Refused(
            f"Trial {trial.id} is still {now}. Its results stay hidden until scoring closes."
        )


def scorings_of(session: Session, screening: Trial) -> list[Trial]:
    """The trials, open or closed, in which people score this one's answers."""
    later = select(Trial).where(NUMBERED, col(Trial.id) > screening.id)
    kept = session.scalars(later.where(col(Trial.state) != TrialState.ABANDONED))
    return [other for other in kept if other.plan.get("answers_of") == screening.id]


def require_answers_open(session: Session, trial: Trial) -> None:
    """Even a screening's counts can tell a card's tool: one finalist alone may have failed."""
    for other in scorings_of(session, trial):
        if other.state != TrialState.CLOSED:
            raise Refused(
                f"People are scoring the answers of trial {trial.id} blind, in trial {other.id}. "
                "Its results stay hidden until that closes."
            )


def load(
    session: Session, trial: Trial, marks: Mapping[int, AssistantRow] | None = None
) -> Evidence:
    """A gate and a calibration bring `marks` of their own assistant."""
    require_closed(trial)
    return load_unclosed(session, trial, marks)


def load_unclosed(
    session: Session, trial: Trial, marks: Mapping[int, AssistantRow] | None = None
) -> Evidence:
    """Never to be shown: for a gate, for pooling, and to find what needs a look for a veto."""
    if marks is None:
        marks = assistant_marks(session, trial)
    # Lettered by who scored the first answers of the set, which tells nothing about them.
    letters: dict[int, str] = defaultdict(_letters().__next__)
    cards = defaultdict(list)
    done = Card.state == CardState.DONE
    for row in _rows(session, trial, Card, CardRow, done, judge=Card.judge_id):
        answer_id, *_, judge_id = row
        cards[answer_id].append(CardRow._make([*row[:-1], letters[judge_id]]))
    remarks = _remarks(session, trial, letters)
    steps = func.json_array_length(Answer.steps)
    answers = {
        row.id: AnswerRow._make([*row, cards[row.id], remarks[row.id], marks.get(row.id, UNMARKED)])
        for row in _rows(session, trial, Answer, AnswerRow, steps=steps)
    }
    runs = defaultdict(list)
    for row in _rows(session, trial, Run, RunRow):
        runs[row.tool, row.case_id].append(RunRow._make([*row, answers.get(row.answer_id)]))
    cases = map(CaseRow._make, _rows(session, trial, TrialCase, CaseRow))
    in_order = sorted(cases, key=lambda case: case.case_id)
    return Evidence(
        Plan.of(trial), trial.closed_early, in_order, runs, answers, trial.id, trial.withdrawn
    )


def assistant_marks(session: Session, trial: Trial) -> dict[int, AssistantRow]:
    rows = _rows(session, trial, AssistantMark, AssistantRow)
    return {row.answer_id: AssistantRow._make(row) for row in rows}


def _rows(
    session: Session, trial: Trial, table: Any, shape: Any, *where: Any, **computed: Any
) -> list[Any]:
    """Its rows, with the columns that `shape` has a field for, sorted by the first three."""
    named = (computed.get(name, table.__table__.c.get(name)) for name in shape._fields)
    columns = [column for column in named if column is not None]
    query = select(*columns).where(table.trial_id == trial.id, *where).order_by(*columns[:3])
    return list(session.connection().execute(query).all())


def _remarks(session: Session, trial: Trial, letters: dict[int, str]) -> dict[int, list[Remark]]:
    """By answer. A judge may have left several notes on it, and have had two cards."""
    who_on_what = col(Card.answer_id), col(Card.judge_id)
    query = (
        select(*who_on_what, col(Card.bad_case), col(JudgeNote.text))
        .outerjoin(JudgeNote)
        .where(col(Card.trial_id) == trial.id, or_(col(Card.bad_case), col(JudgeNote.id) > 0))
        .order_by(*who_on_what, col(JudgeNote.id))
    )
    remarks = defaultdict(list)
    rows = session.connection().execute(query)
    for (answer_id, judge_id), said in itertools.groupby(rows, lambda row: row[:2]):
        *_, flags, notes = zip(*said, strict=True)
        note = "\n".join(filter(None, notes))
        remarks[answer_id].append(Remark(letters[judge_id], any(flags), note))
    return remarks


def _letters() -> Iterator[str]:
    for length in itertools.count(1):
        yield from map("".join, itertools.product(string.ascii_uppercase, repeat=length))
