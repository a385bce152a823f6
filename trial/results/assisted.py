"""An assistant's marks beside people's: the rate over all cases, and what its marks are worth.

The rate is by post-stratification, with an effective sample size after Korn and Graubard (1998).
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from fractions import Fraction
from typing import NamedTuple, Self

from sqlmodel import Session

from db.tables.trials import Trial
from trial import stats
from trial.plan import Plan, real_tools
from trial.results import evidence
from trial.results.cases import CaseResult, case_results, every_run_passes
from trial.results.evidence import AnswerRow, CaseRow, Evidence
from trial.stats import Key, Rate

FEWEST_SCORED = 5  # in a group, for its rate to stand for the group's other cases
SAMPLE, CASES = 40, 200  # the assisted trial that a calibration works out the worth for
_CLEAR, _SLIGHT = 50, 44  # effective cases: a quarter more than the sample, and a tenth more
POOR_KAPPA = 0.4  # below it, agreement is no more than "fair" (Landis and Koch, 1977)


class Stratum(NamedTuple):
    """The cases that the assistant calls correct, or the rest."""

    size: int
    scored: int  # by people
    right: int  # of the scored


@dataclass(frozen=True)
class Estimate:
    exact: Fraction
    effective: float  # people would have to score this many cases for as narrow an interval
    uses_assistant: bool = False

    @classmethod
    def of(cls, counted: stats.Rate) -> Self:
        return cls(Fraction(counted.correct, counted.total), counted.total)

    @property
    def rate(self) -> float:
        return float(self.exact)

    @property
    def low(self) -> float:
        return stats.wilson(self.rate, self.effective)[0]

    @property
    def high(self) -> float:
        return stats.wilson(self.rate, self.effective)[1]

    def reaches(self, percent: float) -> bool:
        return stats.reaches(self.exact, percent)


@dataclass(frozen=True)
class Errors:
    """An assistant's passes and fails, held against people's."""

    total: int
    false_passes: int
    false_fails: int
    kappa: float | None

    @classmethod
    def of(cls, pairs: Iterable[tuple[bool, bool]]) -> Self:
        """Each pair is the assistant's result, then people's."""
        given = list(pairs)
        false_passes, false_fails = given.count((True, False)), given.count((False, True))
        return cls(len(given), false_passes, false_fails, stats.kappa(given))

    @classmethod
    def on(cls, answers: Iterable[AnswerRow], passes: Callable[[int], bool]) -> Self:
        """Over those of the answers that people settled."""
        both = ((a.assistant.marks, a.marks) for a in answers if a.marks is not None)
        return cls.of((passes(its), passes(theirs)) for its, theirs in both)


def groups(assistant: Mapping[Key, bool], people: Mapping[Key, bool]) -> list[Stratum]:
    """`assistant` says of every case whether it is correct, and `people` of the sample."""
    found = []
    for called_correct in (True, False):
        cases = [case for case, correct in assistant.items() if correct == called_correct]
        scored = [people[case] for case in cases if case in people]
        found.append(Stratum(len(cases), len(scored), scored.count(True)))
    return found


def estimate(split: Sequence[Stratum]) -> Estimate:
    """People must have scored at least one case. If they scored all, this is their own rate."""
    held = [group for group in split if group.size]
    if len(held) == 1 or any(group.scored < FEWEST_SCORED for group in held):
        scored = sum(group.scored for group in held)
        return Estimate(Fraction(sum(group.right for group in held), scored), scored)
    cases = sum(group.size for group in held)
    rate = sum(Fraction(g.size, cases) * Fraction(g.right, g.scored) for g in held)
    return Estimate(Fraction(rate), _effective_cases(held), uses_assistant=True)


def sample_worth(pairs: Sequence[tuple[bool, bool]]) -> float | None:
    """The effective cases to expect of a sample, if the assistant goes on as in `pairs`.

    Each pair says whether the assistant, then people, called one case correct.
    """
    if not pairs:
        return None
    expected = []
    for called_correct in (True, False):
        people = [right for assistant, right in pairs if assistant == called_correct]
        share, right = len(people) / len(pairs), people.count(True) / len(pairs)
        expected.append((CASES * share, SAMPLE * share, SAMPLE * right))
    if any(scored < FEWEST_SCORED for _, scored, _ in expected):
        return float(SAMPLE)
    return _effective_cases(expected)


def _effective_cases(split: Sequence[tuple[float, float, float]]) -> float:
    cases = sum(size for size, _, _ in split)
    overall = extra = 0.0
    for size, scored, right in split:
        # The half keeps a group that was all right, or all wrong, from claiming to be certain.
        smooth = (right + 0.5) / (scored + 1)
        overall += size / cases * smooth
        extra += (size / cases) ** 2 * (1 / scored - 1 / size) * smooth * (1 - smooth)
    return cases / (1 + cases * extra / (overall * (1 - overall)))


@dataclass(frozen=True)
class Assisted:
    estimate: Estimate  # after an early close, the worst case
    best_case: Estimate
    sample: int
    called_correct: Stratum
    own_rate: Rate  # the cases that the assistant calls correct, which is never the team's figure
    on_cases: Errors
    on_answers: Errors
    differences: list[tuple[CaseRow, AnswerRow]]  # on answers that people settled
    answers: int
    unreadable: int  # or never given
    unread: int  # answers that no person read

    @property
    def is_poor(self) -> bool:
        errors = self.on_answers
        is_ever_wrong = errors.false_passes > 0 or errors.false_fails > 0
        return is_ever_wrong and errors.kappa is not None and errors.kappa < POOR_KAPPA


def assisted(plan: Plan, results: Sequence[CaseResult]) -> Assisted:
    called = {r.case.id: bool(r.by_assistant) and not r.failed_check for r in results}
    sample = {r.case.id: r.correct for r in results if r.case.sampled}
    answers = [(r.case, answer) for r in results for answer in r.answers]
    split = groups(called, {case: correct is True for case, correct in sample.items()})
    best_split = groups(called, {case: correct is not False for case, correct in sample.items()})
    return Assisted(
        estimate=estimate(split),
        best_case=estimate(best_split),
        sample=len(sample),
        called_correct=split[0],
        own_rate=Rate.of(called.values()),
        on_cases=Errors.of((called[n], team) for n, team in sample.items() if team is not None),
        # The assistant picked the answers outside the sample, so they are fair to no rate.
        on_answers=Errors.on((a for case, a in answers if case.sampled), plan.rubric.passes),
        differences=[(case, answer) for case, answer in answers if _differ(plan, answer)],
        answers=len(answers),
        unreadable=sum(not answer.assistant.is_readable for _, answer in answers),
        unread=sum(answer.marks is None and not answer.cards for _, answer in answers),
    )


def _differ(plan: Plan, answer: AnswerRow) -> bool:
    """On any mark. Tests, and a reply that cannot be read, give only a pass or a fail."""
    its, theirs = answer.assistant, answer.marks
    if theirs is None:
        return False
    if (plan.assistant and plan.assistant.is_check) or not its.is_readable:
        return plan.rubric.passes(its.marks) != plan.rubric.passes(theirs)
    return its.marks != theirs


class Worth(StrEnum):
    CLEAR = "clear"
    SLIGHT = "slight"
    NONE = "none"
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class Calibration:
    """An assistant's marks on a closed trial, held against the team's: is it worth using?"""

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


def calibration(session: Session, started: Trial) -> Calibration:
    plan = Plan.of(started)
    source, rubric = session.get_one(Trial, plan.same_as), plan.rubric
    found = evidence.load(session, source, evidence.assistant_marks(session, started))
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
