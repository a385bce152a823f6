"""The marks, checks and usage that a trial's results are computed from.

It holds no log and no answer's text, so a report stays quick however long those are.
"""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from sqlalchemy import func, select
from sqlmodel import Session, col

from db.tables.runs import Answer, AssistantMark, Run, RunState
from db.tables.scoring import AnswerState, Card, CardState, Round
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


class RunRow(NamedTuple):
    case_id: int
    tool: str
    number: int
    answer_id: int | None  # a run that ended in an error has one if it wrote something
    state: str = RunState.ANSWERED
    error: str | None = None
    served_model: str | None = None
    fingerprint: str | None = None
    input_tokens: int | None = None
    cached_tokens: int | None = None
    output_tokens: int | None = None
    cost: float | None = None  # of all its attempts
    seconds: float | None = None
    cached: bool = False
    prompt_cut: bool = False

    @property
    def is_error(self) -> bool:
        return self.state == RunState.FAILED


class AnswerRow(NamedTuple):
    id: int
    marks: int | None  # None unless people settled it
    state: str = AnswerState.SETTLED
    cut_off: bool = False
    refused: bool = False
    check_passed: bool | None = None
    check_result: str | None = None
    steps: int = 0

    @property
    def is_reused(self) -> bool:
        return self.state == AnswerState.REUSED


class CardRow(NamedTuple):
    answer_id: int
    round: int
    place: int
    judge_id: int
    marks: int
    seconds: float = 0

    @property
    def is_second_look(self) -> bool:
        return self.round == Round.SECOND_LOOK


class AssistantRow(NamedTuple):
    answer_id: int
    marks: int  # none pass where there was no readable reply
    unreadable: bool = False
    state: str = RunState.ANSWERED
    case_id: int = 0
    input_tokens: int | None = None
    cached_tokens: int | None = None
    output_tokens: int | None = None
    cost: float | None = None
    seconds: float | None = None

    @property
    def is_error(self) -> bool:
        return self.state != RunState.ANSWERED

    @property
    def is_readable(self) -> bool:
        return not (self.unreadable or self.is_error)


@dataclass(frozen=True)
class Evidence:
    plan: Plan
    closed_early: bool
    cases: list[CaseRow]
    runs: dict[str, dict[int, list[RunRow]]]  # by tool, then case
    answers: dict[int, AnswerRow]
    cards: dict[int, list[CardRow]]  # by answer, in the order that they were finished
    assistant: dict[int, AssistantRow] = field(default_factory=dict)  # by answer
    bad_cases: frozenset[int] = frozenset()
    number: int = 1
    withdrawn: Collection[str] = ()

    @property
    def tools(self) -> list[PlannedTool]:
        """Those that have results."""
        return [tool for tool in self.plan.tools if tool.name not in self.withdrawn]

    def passes(self, run: RunRow) -> bool | None:
        """The trial's own grade of a run, or None if its answer was never settled."""
        if self.is_lost_unread(run):
            return False
        if self.plan.is_screening:
            return self.check_passed(run)
        marks = self.answers[run.answer_id or 0].marks
        return None if marks is None else self.plan.rubric.passes(marks)

    def check_passed(self, run: RunRow) -> bool:
        answer = None if run.is_error else self.answers.get(run.answer_id or 0)
        return bool(answer and answer.check_passed)

    def is_lost_unread(self, run: RunRow) -> bool:
        """Whatever marks it may get."""
        return run.is_error or run.answer_id is None or self.is_lost_by_check(run)

    def is_lost_by_check(self, run: RunRow) -> bool:
        answer = self.answers.get(run.answer_id or 0)
        return self.plan.check_decides and answer is not None and not answer.check_passed

    def settled_marks(self, answer_id: int) -> int | None:
        """Of an answer that was read for a veto only, no other mark passes."""
        answer = self.answers[answer_id]
        is_one_tap = answer.state == AnswerState.VETO_SETTLED
        return self.cards[answer_id][0].marks if is_one_tap else answer.marks

    def assistant_on(self, answer_id: int) -> AssistantRow:
        """An answer that the assistant never marked is a fail on its side."""
        return self.assistant.get(answer_id) or AssistantRow(answer_id, 0, state=RunState.FAILED)

    def all_runs(self, tool: str) -> list[RunRow]:
        return [run for case in self.cases for run in self.runs[tool][case.id]]

    def answer_ids(self, tool: str, case: CaseRow) -> list[int]:
        """Two runs that gave the same words share one answer."""
        given = (run.answer_id for run in self.runs[tool][case.id])
        return list(dict.fromkeys(each for each in given if each is not None))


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


def load(session: Session, trial: Trial) -> Evidence:
    require_closed(trial)
    return load_unclosed(session, trial)


def load_unclosed(session: Session, trial: Trial) -> Evidence:
    """Never to be shown: for pooling, and to decide whose answers need a look for a veto."""

    def rows(table: Any, shape: Any, *where: Any, **computed: Any) -> list[Any]:
        query = select(*(computed.get(name, getattr(table, name)) for name in shape._fields))
        found = session.connection().execute(query.where(table.trial_id == trial.id, *where))
        return list(map(shape._make, found.all()))

    runs: dict[str, dict[int, list[RunRow]]] = defaultdict(lambda: defaultdict(list))
    for run in sorted(rows(Run, RunRow), key=lambda run: run.number):
        runs[run.tool][run.case_id].append(run)
    cards = defaultdict(list)
    for card in sorted(rows(Card, CardRow, Card.state == CardState.DONE)):
        cards[card.answer_id].append(card)
    flagged = select(col(Answer.case_id)).join(Card).where(col(Card.bad_case))
    flagged = flagged.where(col(Card.trial_id) == trial.id)
    answers = rows(Answer, AnswerRow, steps=func.json_array_length(Answer.steps))
    return Evidence(
        plan=Plan.of(trial),
        closed_early=trial.closed_early,
        cases=sorted(rows(TrialCase, CaseRow), key=lambda case: case.case_id),
        runs=runs,
        answers={answer.id: answer for answer in answers},
        cards=dict(cards),
        assistant={mark.answer_id: mark for mark in rows(AssistantMark, AssistantRow)},
        bad_cases=frozenset(session.scalars(flagged)),
        number=trial.id,
        withdrawn=trial.withdrawn,
    )
