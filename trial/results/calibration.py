"""An assistant's marks on a closed trial, held against the team's: is it worth using?"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Self

from sqlalchemy.orm import defer
from sqlmodel import Session, col, select

from db.tables.runs import Answer, AssistantMark, Run, RunState
from db.tables.trials import Trial, TrialCase
from trial.graders import marks
from trial.graders.marks import is_read
from trial.plan import Plan, real_tools
from trial.results import evidence
from trial.results.assisted import Errors, sample_worth
from trial.results.cases import every_run_passes
from trial.rubric.model import Rubric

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
        return sample_worth(self.cases)

    @property
    def worth(self) -> Worth:
        # Outside a sample only a model looks for a veto. With the check, a judge does.
        if self.missed_vetoes and not (self.plan.assistant and self.plan.assistant.is_check):
            return Worth.NONE
        effective = self.effective_cases
        if effective is None:
            return Worth.UNKNOWN
        # One that is mostly wrong also sorts the cases, but nobody should rely on that.
        if self.answers.kappa is not None and self.answers.kappa < 0:
            return Worth.NONE
        if effective >= _CLEAR:
            return Worth.CLEAR
        return Worth.SLIGHT if effective >= _SLIGHT else Worth.NONE


def result(session: Session, calibration: Trial) -> Calibration:
    plan = Plan.of(calibration)
    assert plan.same_as is not None
    rubric, given = plan.rubric, marks.by_answer(session, calibration.id)
    team = team_marks(session, plan.same_as)
    both = [(given[answer_id].marks, settled) for answer_id, settled in team.items()]
    source = session.get_one(Trial, plan.same_as)
    vetoed = [given[answer_id] for answer_id in team_vetoes(session, source)]
    # Any assistant gets a baseline's cases right.
    tools = real_tools(plan.tools)
    marked = [MarkedRuns.load(session, plan.same_as, tool.name, given, rubric) for tool in tools]
    return Calibration(
        plan=plan,
        answers=Errors.of((rubric.passes(its), rubric.passes(theirs)) for its, theirs in both),
        marks={
            key: Errors.of((mark.passed(its), mark.passed(theirs)) for its, theirs in both)
            for key, mark in rubric.marks.items()
        },
        cases=[case for runs in marked for case in runs.against_team()],
        unreadable=len([answer for answer in team if not is_read(given[answer])]),
        vetoes=len(vetoed),
        missed_vetoes=len([mark for mark in vetoed if not rubric.fails_veto(mark.marks)]),
    )


def team_marks(session: Session, trial_id: int) -> dict[int, int]:
    """Outside the sample people saw only what an assistant flagged, which is fair to no rate."""
    query = select(Answer.id, Answer.marks).join(TrialCase).where(Answer.trial_id == trial_id)
    rows = session.exec(query.where(col(TrialCase.sampled)))
    return {answer_id: settled for answer_id, settled in rows if settled is not None}


def team_vetoes(session: Session, trial: Trial) -> list[int]:
    """The answers that failed a veto: in or out of the sample, by all marks or by one tap."""
    found = evidence.load(session, trial)
    return [
        answer_id
        for answer_id in found.answers
        if (settled := found.settled_marks(answer_id)) is not None
        and found.plan.rubric.fails_veto(settled)
    ]


@dataclass(frozen=True)
class MarkedRuns:
    """One tool's runs in one trial, with the assistant's marks and the team's by answer."""

    tool: str
    by_case: Mapping[int, Sequence[Run]]
    given: Mapping[int, AssistantMark]
    team: Mapping[int, int]
    rubric: Rubric

    @classmethod
    def load(
        cls,
        session: Session,
        trial_id: int,
        tool: str,
        given: Mapping[int, AssistantMark],
        rubric: Rubric,
    ) -> Self:
        query = (
            select(TrialCase.case_id, Run)
            .join(Run, col(Run.case_id) == TrialCase.id)
            .where(Run.trial_id == trial_id, Run.tool == tool)
            .order_by(col(TrialCase.case_id), col(Run.number))
            .options(defer(Run.reasoning))  # type: ignore[arg-type]
        )
        by_case = defaultdict(list)
        for case, run in session.exec(query):
            by_case[case].append(run)
        return cls(tool, dict(by_case), given, team_marks(session, trial_id), rubric)

    @property
    def runs(self) -> list[Run]:
        return [run for runs in self.by_case.values() for run in runs]

    @property
    def errors(self) -> int:
        return len([run for run in self.runs if run.state != RunState.ANSWERED])

    @property
    def served(self) -> list[str]:
        return sorted({run.served_model for run in self.runs if run.served_model})

    @property
    def unreadable(self) -> set[int]:
        return {mark.answer_id for mark in self._marks(self.runs) if not is_read(mark)}

    @property
    def vetoes(self) -> int:
        read = filter(is_read, self._marks(self.runs))
        return len({mark.answer_id for mark in read if self.rubric.fails_veto(mark.marks)})

    def correct(self) -> dict[int, bool | None]:
        """By the assistant's marks. None where it hangs on one that is unreadable."""
        return {case: self._is_correct(runs) for case, runs in self.by_case.items()}

    def against_team(self) -> list[tuple[bool, bool]]:
        """Whether the assistant, then the team, found a case correct, for each that both marked.

        A case with a run that got no answer is left out, since any assistant gets that right.
        """
        pairs = []
        for runs in self.by_case.values():
            answered = [run.answer_id for run in runs if run.state == RunState.ANSWERED]
            settled = [
                self.team[answer] for answer in filter(None, answered) if answer in self.team
            ]
            if len(settled) == len(runs):
                by_team = every_run_passes(map(self.rubric.passes, settled))
                pairs.append((bool(self._is_correct(runs)), bool(by_team)))
        return pairs

    def failed_vetoes(self, case: int) -> dict[str, str]:
        """The reason for each. The team's marks stand in for any that are unreadable."""
        failed: dict[str, str] = {}
        for mark in self._marks(self.by_case.get(case, ())):
            by_team = self.team.get(mark.answer_id, self.rubric.all_passed)
            passed = mark.marks if is_read(mark) else by_team
            failed |= {m.key: mark.reason for m in self.rubric.vetoes if not m.passed(passed)}
        return failed

    def marked(self, case: int) -> set[int | None]:
        """Which marks decide the case; None stands for a run without an answer."""
        runs = self.by_case.get(case, ())
        errors = {None for run in runs if run.state != RunState.ANSWERED}
        return errors | {mark.id for mark in self._marks(runs)}

    def reason(self, case: int) -> str:
        """Why the case failed, or else why it passed."""
        runs = self.by_case[case]
        if errors := [run.error for run in runs if run.state != RunState.ANSWERED]:
            return f"No answer: {errors[0]}."
        deciding = min(self._marks(runs), key=lambda mark: self.rubric.passes(mark.marks))
        return deciding.reason if is_read(deciding) else "The assistant's reply could not be read."

    def _is_correct(self, runs: Sequence[Run]) -> bool | None:
        answered = [run.state == RunState.ANSWERED for run in runs]
        passed = [self.rubric.passes(m.marks) if is_read(m) else None for m in self._marks(runs)]
        return every_run_passes([*answered, *passed])

    def _marks(self, runs: Iterable[Run]) -> list[AssistantMark]:
        """A failed run has one too if it wrote something, which may fail a veto."""
        answers = filter(None, (run.answer_id for run in runs))
        return [self.given[answer] for answer in answers if answer in self.given]
