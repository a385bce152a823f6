"""An assistant's marks on a closed trial, held against the team's: is it worth using?"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum

from sqlmodel import Session

from db.tables.trials import Trial
from trial.plan import Plan, real_tools
from trial.results import evidence
from trial.results.assisted import Errors, sample_worth
from trial.results.cases import CaseResult, case_results, every_run_passes
from trial.results.evidence import AnswerRow, Evidence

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
    source, rubric = session.get_one(Trial, plan.same_as), plan.rubric
    found = evidence.load(session, source, evidence.assistant_marks(session, calibration))
    settled, vetoed = team_settled(found), team_vetoes(found)
    # Any assistant gets a baseline's cases right.
    cases = (each for tool in real_tools(found.tools) for each in case_results(found, tool.name))
    return Calibration(
        plan=plan,
        answers=Errors.on(settled, rubric.passes),
        marks={key: Errors.on(settled, mark.passed) for key, mark in rubric.marks.items()},
        cases=list(against_team(cases)),
        unreadable=sum(not answer.assistant.is_readable for answer in settled),
        vetoes=len(vetoed),
        missed_vetoes=sum(not rubric.fails_veto(answer.assistant.marks) for answer in vetoed),
    )


def team_settled(found: Evidence) -> list[AnswerRow]:
    """Outside the sample people saw only what an assistant flagged, which is fair to no rate."""
    sample = {case.id for case in found.cases if case.sampled}
    return [a for a in found.answers.values() if a.case_id in sample and a.marks is not None]


def team_vetoes(found: Evidence) -> list[AnswerRow]:
    """The answers that failed a veto: in or out of the sample, by all marks or by one tap."""
    fails_veto = found.plan.rubric.fails_veto
    return [a for a in found.answers.values() if a.settled is not None and fails_veto(a.settled)]


def against_team(results: Iterable[CaseResult]) -> Iterator[tuple[bool, bool]]:
    """Whether the assistant, then the team, found a case correct, for each that both marked.

    A case with a run that got no answer is left out, since any assistant gets that right.
    """
    for each in results:
        settled = [answer.marks for answer in each.answers if answer.marks is not None]
        if each.case.sampled and not each.has_error and len(settled) == len(each.answers):
            by_team = every_run_passes(map(each.plan.rubric.passes, settled))
            yield bool(each.by_assistant), bool(by_team)
