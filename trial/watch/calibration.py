"""Whether an assistant is worth using: its marks on a closed trial, held against the team's."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from sqlalchemy import ColumnElement
from sqlmodel import Session, col, select

from db.tables.runs import Answer, AssistantMark, Run, RunState
from db.tables.trials import Trial, TrialCase, TrialKind, TrialState
from trial import trials
from trial.errors import Refused
from trial.graders import marks
from trial.plan import Plan, hash_of
from trial.plan.equipment import Equipment
from trial.results.estimate import Errors, sample_worth
from trial.watch import side_trials

SAMPLE, CASES = 40, 200  # the assisted trial that its worth is worked out for

_CLEAR, _SLIGHT = 50, 44  # effective cases: a quarter more than the sample, and a tenth more


class Worth(StrEnum):
    CLEAR = "clear"
    SLIGHT = "slight"
    NONE = "none"
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class Calibration:
    plan: Plan  # the closed trial's, with the assistant
    answers: Errors
    marks: Mapping[str, Errors]
    cases: Sequence[tuple[bool, bool]]  # whether the assistant, then the team, found each correct
    unreadable: int
    vetoes: int  # answers on which the team failed a veto
    missed_vetoes: int

    @property
    def effective_cases(self) -> float | None:
        """None unless the team found cases of both kinds, which it takes to tell anything."""
        if len({team for _, team in self.cases}) < 2:
            return None
        return sample_worth(self.cases, SAMPLE, CASES)

    @property
    def worth(self) -> Worth:
        effective = self.effective_cases
        if effective is None:
            return Worth.UNKNOWN
        # One that is mostly wrong also sorts the cases, but nobody should rely on that.
        if self.answers.kappa is not None and self.answers.kappa < 0:
            return Worth.NONE
        if effective >= _CLEAR:
            return Worth.CLEAR
        return Worth.SLIGHT if effective >= _SLIGHT else Worth.NONE


def start(session: Session, source: Trial, kit: Equipment, now: datetime) -> Trial:
    """Or go on with the same calibration, if one was stopped."""
    trials.require(source, "used to calibrate an assistant", TrialState.CLOSED)
    if not _team_marks(session, source.id, _IN_SAMPLE):
        raise Refused(f"The team settled no answer of trial {source.id}. Choose another trial.")
    if kit.assistant and kit.assistant.is_check and not Plan.of(source).repos:
        raise Refused(
            f"The assistant “check” goes by a repository's tests, and trial {source.id} ran none."
        )
    assistance = {"assistant": kit.assistant, "assistant_prompt": kit.assistant_prompt}
    plan = Plan.of(source).model_copy(update={"same_as": source.id, **assistance})
    plan_hash = hash_of(["calibration", plan.stored()])
    side_trials.prune(session, now)
    side = session.exec(select(Trial).filter_by(plan_hash=plan_hash)).first()
    if side is None:
        side = Trial(
            id=trials.next_id(session, TrialKind.CALIBRATION),
            kind=TrialKind.CALIBRATION,
            state=TrialState.RUNNING,
            plan=plan.stored(),
            plan_hash=plan_hash,
            set_hash=source.set_hash,
            locked_at=now,
            started_at=now,
        )
        session.add(side)
        session.flush()
        marks.request(session, side, (col(Answer.trial_id) == source.id) & _IS_SETTLED)
    elif side.state == TrialState.PAUSED:
        trials.resume(session, side)
    return side


_IS_SETTLED = col(Answer.marks).is_not(None)
# Outside the sample people saw only what an assistant flagged, which is fair to no rate.
_IN_SAMPLE = col(Answer.case_id).in_(select(TrialCase.id).where(col(TrialCase.sampled)))


def result(session: Session, side: Trial) -> Calibration:
    plan = Plan.of(side)
    assert plan.same_as is not None
    rubric, given = plan.rubric, marks.by_answer(session, side.id)
    team, anywhere = (
        _team_marks(session, plan.same_as, _IN_SAMPLE),
        _team_marks(session, plan.same_as),
    )
    both = [(given[answer_id].marks, settled) for answer_id, settled in team.items()]
    vetoed = [given[answer] for answer, settled in anywhere.items() if rubric.fails_veto(settled)]
    return Calibration(
        plan=plan,
        answers=Errors.of((rubric.passes(its), rubric.passes(theirs)) for its, theirs in both),
        marks={
            key: Errors.of((mark.passed(its), mark.passed(theirs)) for its, theirs in both)
            for key, mark in rubric.marks.items()
        },
        cases=_cases(session, plan, given, team),
        unreadable=len([answer for answer in team if not marks.is_read(given[answer])]),
        vetoes=len(vetoed),
        missed_vetoes=len([mark for mark in vetoed if not rubric.fails_veto(mark.marks)]),
    )


def _team_marks(session: Session, trial_id: int, *only: ColumnElement[bool]) -> dict[int, int]:
    query = select(Answer.id, Answer.marks).where(Answer.trial_id == trial_id, *only)
    return {answer_id: settled for answer_id, settled in session.exec(query) if settled is not None}


def _cases(
    session: Session, plan: Plan, given: Mapping[int, AssistantMark], team: Mapping[int, int]
) -> list[tuple[bool, bool]]:
    """Each real tool's cases in which the team marked every answer.

    A baseline's cases and runs without an answer are left out: any assistant gets those right.
    """
    tools = [tool for tool in plan.tools if not tool.is_baseline] or plan.tools
    runs = select(Run.case_id, Run.tool, Run.state, Run.answer_id).where(
        Run.trial_id == plan.same_as, col(Run.tool).in_([tool.name for tool in tools])
    )
    answers_by_case: dict[tuple[int, str], list[int | None]] = defaultdict(list)
    for case_id, tool, state, answer_id in session.exec(runs):
        answers_by_case[case_id, tool].append(answer_id if state == RunState.ANSWERED else None)
    pairs, passes = [], plan.rubric.passes
    for answers in answers_by_case.values():
        scored = [answer for answer in answers if answer is not None and answer in team]
        if len(scored) == len(answers):
            its = all(passes(given[answer].marks) for answer in scored)
            pairs.append((its, all(passes(team[answer]) for answer in scored)))
    return pairs
