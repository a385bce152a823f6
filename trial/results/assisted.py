"""The rate over all cases, from an assistant's marks on all and people's marks on a sample.

This is post-stratification, with an effective sample size after Korn and Graubard (1998).
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple, Self

from trial import stats
from trial.results.cases import CaseResult, every_run_passes
from trial.results.evidence import CaseRow, Evidence, RunRow
from trial.stats import Key, Rate

FEWEST_SCORED = 5  # in a group, for its rate to stand for the group's other cases
SAMPLE, CASES = 40, 200  # the assisted trial that a calibration works out the worth for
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
        return cls(
            total=len(given),
            false_passes=given.count((True, False)),
            false_fails=given.count((False, True)),
            kappa=stats.kappa(given),
        )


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


class Difference(NamedTuple):
    case: CaseRow
    answer_id: int
    assistant: int  # its marks
    people: int


@dataclass(frozen=True)
class Assisted:
    estimate: Estimate  # after an early close, the worst case
    best_case: Estimate
    sample: int
    unsampled: list[CaseRow]
    called_correct: Stratum
    own_rate: Rate  # the cases that the assistant calls correct, which is never the team's figure
    on_cases: Errors
    on_answers: Errors
    differences: list[Difference]  # on answers that people settled
    answers: int
    unreadable: int  # or never given
    unread: int  # answers that no person read

    @property
    def is_poor(self) -> bool:
        errors = self.on_answers
        is_ever_wrong = errors.false_passes > 0 or errors.false_fails > 0
        return is_ever_wrong and errors.kappa is not None and errors.kappa < POOR_KAPPA


def assisted(evidence: Evidence, tool: str, sample: Sequence[CaseResult]) -> Assisted:
    rubric = evidence.plan.rubric
    called = {
        case.id: bool(every_run_passes(_passes(evidence, r) for r in evidence.runs[tool][case.id]))
        for case in evidence.cases
    }
    answers = {
        answer_id: case for case in evidence.cases for answer_id in evidence.answer_ids(tool, case)
    }
    marked_by_both = [
        Difference(case, answer_id, evidence.assistant_on(answer_id).marks, marks)
        for answer_id, case in answers.items()
        if (marks := evidence.answers[answer_id].marks) is not None
    ]
    unsettled = [each for each in answers if evidence.answers[each].marks is None]
    split = groups(called, {r.case.id: r.is_correct for r in sample})
    return Assisted(
        estimate=estimate(split),
        best_case=estimate(groups(called, {r.case.id: r.may_be_correct for r in sample})),
        sample=len(sample),
        unsampled=[case for case in evidence.cases if not case.sampled],
        called_correct=split[0],
        own_rate=Rate.of(called.values()),
        on_cases=Errors.of((called[r.case.id], r.is_correct) for r in sample if r.is_decided),
        on_answers=Errors.of(
            (rubric.passes(each.assistant), rubric.passes(each.people))
            for each in marked_by_both
            if each.case.sampled  # the assistant picked the others, so they are no fair sample
        ),
        differences=[each for each in marked_by_both if _differ(evidence, each)],
        answers=len(answers),
        unreadable=len([each for each in answers if not evidence.assistant_on(each).is_readable]),
        unread=len([each for each in unsettled if each not in evidence.cards]),
    )


def _passes(evidence: Evidence, run: RunRow) -> bool:
    marks = evidence.assistant_on(run.answer_id or 0).marks
    return not evidence.is_lost_unread(run) and evidence.plan.rubric.passes(marks)


def _differ(evidence: Evidence, both: Difference) -> bool:
    """On any mark. Tests, and a reply that cannot be read, give only a pass or a fail."""
    plan = evidence.plan
    is_check = plan.assistant is not None and plan.assistant.is_check
    if is_check or not evidence.assistant_on(both.answer_id).is_readable:
        return plan.rubric.passes(both.assistant) != plan.rubric.passes(both.people)
    return both.assistant != both.people
