"""What became of each case: its marks, its check, its vetoes, and how far its judges agreed."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

from trial import stats
from trial.plan import Plan
from trial.results.evidence import AnswerRow, CardRow, CaseRow, Evidence, RunRow
from trial.rubric.model import Mark, Rubric
from trial.stats import Rate

TwoCards = tuple[CardRow, CardRow]


class FlagStatus(StrEnum):
    UPHELD = "upheld"
    UNSETTLED = "unsettled"  # at an early close
    OVERRULED = "overruled"


class Flag(NamedTuple):
    case: CaseRow
    answer_id: int
    status: FlagStatus
    # The vetoes that a majority failed. Two judges are one, even while another mark is disputed.
    failed: list[Mark]


def every_run_passes(runs: Iterable[bool | None]) -> bool | None:
    """The one rule for a case, whoever grades its runs: pass^k in tau-bench (Yao et al., 2024).

    A run that has no result yet is None, and leaves the case open unless another run lost it.
    """
    results = set(runs)
    if False in results or not results:
        return False
    return None if None in results else True


@dataclass(frozen=True)
class CaseResult:
    """One tool's runs on one case, as people, the check and an assistant graded them."""

    plan: Plan
    case: CaseRow
    runs: list[RunRow]

    @cached_property
    def answers(self) -> list[AnswerRow]:
        """Two runs that gave the same words share one. What a failed run wrote may fail a veto."""
        return list({run.answer_id: run.answer for run in self.runs if run.answer}.values())

    @cached_property
    def grades(self) -> list[bool | None]:
        """The trial's own, for each run. None where its answer was never settled."""
        return [self._grade(run) for run in self.runs]

    @cached_property
    def correct(self) -> bool | None:
        """None if an early close left an answer unsettled, and no other run lost the case."""
        return every_run_passes(self.grades)

    @property
    def by_assistant(self) -> bool | None:
        """None where it hangs on a mark that is unreadable."""
        given, passes = (answer.assistant for answer in self.answers), self.plan.rubric.passes
        graded = (passes(mark.marks) if mark.is_readable else None for mark in given)
        return not self.has_error and every_run_passes(graded)

    @property
    def by_check(self) -> bool:
        graded = (bool(answer.check_passed) for answer in self.answers)
        return not self.has_error and bool(every_run_passes(graded))

    @cached_property
    def has_error(self) -> bool:
        return any(run.is_error for run in self.runs)

    @property
    def failed_check(self) -> bool:
        """One that decides, whatever marks the answer may get."""
        return self.plan.check_decides and not all(answer.check_passed for answer in self.answers)

    @property
    def lost_on_split(self) -> bool:
        """It would be correct, had the marks passed on which two judges stayed split."""
        kindly = ((answer.marks or 0) | answer.split for answer in self.answers)
        could_pass = self.correct is False and not (self.has_error or self.failed_check)
        return could_pass and all(map(self.plan.rubric.passes, kindly))

    @property
    def hangs_on_split(self) -> bool:
        """A split decided the case, or a veto in it."""
        vetoes = self.plan.rubric.vetoes
        return self.lost_on_split or any(v.passed(a.split) for a in self.answers for v in vetoes)

    @property
    def flaky(self) -> bool:
        return True in self.grades and False in self.grades

    @cached_property
    def failed(self) -> list[Mark]:
        """In some settled answer, in the rubric's order."""
        not_failed = self.plan.rubric.all_passed
        for run in self.runs:
            if run.answer and run.answer.marks is not None and not run.is_error:
                not_failed &= run.answer.marks
        return self.plan.rubric.failed(not_failed)

    @cached_property
    def passed(self) -> int:
        """The marks that are known to pass in every run."""
        passed = 0 if self.has_error else self.plan.rubric.all_passed
        for answer in self.answers:
            passed &= answer.settled or 0
        return passed

    @cached_property
    def flags(self) -> list[Flag]:
        return list(filter(None, map(self._flag, self.answers)))

    @cached_property
    def twice_judged(self) -> list[TwoCards]:
        """The first two looks at each answer that had two."""
        looks = ([c for c in answer.cards if not c.is_second_look] for answer in self.answers)
        return [(cards[0], cards[1]) for cards in looks if len(cards) > 1]

    def _grade(self, run: RunRow) -> bool | None:
        answer = None if run.is_error else run.answer
        if answer is None or (self.plan.check_decides and not answer.check_passed):
            return False
        if self.plan.is_screening:
            return True
        return None if answer.marks is None else self.plan.rubric.passes(answer.marks)

    def _flag(self, answer: AnswerRow) -> Flag | None:
        rubric, assistant = self.plan.rubric, answer.assistant
        by_a_judge = any(rubric.fails_veto(card.marks) for card in answer.cards)
        if answer.settled is not None:
            if failed := [mark for mark in rubric.vetoes if not mark.passed(answer.settled)]:
                return Flag(self.case, answer.id, FlagStatus.UPHELD, failed)
            return Flag(self.case, answer.id, FlagStatus.OVERRULED, []) if by_a_judge else None
        if not (by_a_judge or (assistant.is_readable and rubric.fails_veto(assistant.marks))):
            return None
        newest = {card.judge: card.marks for card in answer.cards}.values()
        agreed = [mark for mark in rubric.vetoes if list(map(mark.passed, newest)).count(False) > 1]
        return Flag(self.case, answer.id, FlagStatus.UNSETTLED, agreed)


def case_results(evidence: Evidence, tool: str) -> list[CaseResult]:
    return [CaseResult(evidence.plan, c, evidence.runs[tool, c.id]) for c in evidence.cases]


def worst_case(results: Iterable[CaseResult]) -> Rate:
    """The plain rate, unless scoring closed early."""
    return Rate.of(result.correct is True for result in results)


def best_case(results: Iterable[CaseResult]) -> Rate:
    return Rate.of(result.correct is not False for result in results)


class Agreement(NamedTuple):
    agreed: Rate
    alpha: float | None


def agreement_on_mark(mark: Mark, results: Sequence[CaseResult]) -> Agreement:
    """Over answers."""
    pairs = (pair for result in results for pair in result.twice_judged)
    given = [(mark.passed(a.marks), mark.passed(b.marks)) for a, b in pairs]
    return Agreement(Rate.of(first == second for first, second in given), stats.alpha(given))


def agreement_on_cases(rubric: Rubric, results: Sequence[CaseResult]) -> Agreement:
    """Judges agree on a case when they pass or fail each of its twice-judged answers alike.

    Alpha goes by what each of them made of the whole case, so two judges who both fail it are no
    disagreement there, whichever run they fail it for. One who never saw the other answer is not
    taken to share a colleague's view of it.
    """
    agreed, by_side = [], []
    for pairs in filter(None, (result.twice_judged for result in results)):
        fail_it = {card.judge for pair in pairs for card in pair if not rubric.passes(card.marks)}
        splits = [
            {a.judge, b.judge} for a, b in pairs if rubric.passes(a.marks) != rubric.passes(b.marks)
        ]
        one_passes_it = any(judges - fail_it for judges in splits)
        agreed.append(not splits)
        by_side.append((one_passes_it, False) if fail_it else (True, True))
    return Agreement(Rate.of(agreed), stats.alpha(by_side))
