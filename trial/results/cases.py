"""What became of each case: its marks, its check, its vetoes, and how far its judges agreed."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Self

from trial import stats
from trial.results.evidence import CardRow, CaseRow, Evidence, RunRow
from trial.rubric.model import Mark, Rubric
from trial.stats import Rate

Pair = tuple[CardRow, CardRow]


class CaseState(StrEnum):
    CORRECT = "correct"
    LOST = "lost"  # on a mark, or on a check that decides
    ERROR = "error"
    UNSCORED = "unscored"  # an early close left an answer unsettled, and no other one lost it


@dataclass(frozen=True)
class CaseResult:
    case: CaseRow
    state: CaseState
    failed: list[Mark]  # in some settled answer, in the rubric's order
    passed: int  # the marks that are known to pass in every run
    flaky: bool
    answer_ids: frozenset[int]
    failed_check: bool = False
    is_complete: bool = True  # every run has its grade

    @property
    def is_correct(self) -> bool:
        return self.state is CaseState.CORRECT

    @property
    def is_decided(self) -> bool:
        return self.state is not CaseState.UNSCORED

    @property
    def may_be_correct(self) -> bool:
        return self.is_correct or not self.is_decided

    @property
    def is_wrong(self) -> bool:
        return not self.may_be_correct

    @property
    def lost_on(self) -> Mark | None:
        is_on_mark = self.state is CaseState.LOST and not self.failed_check
        return self.failed[0] if is_on_mark and self.failed else None


@dataclass(frozen=True)
class Checks:
    """What a repository's tests made of an agent's work, beside the team's marks."""

    passed: Rate  # the cases whose check passed in every run
    runs: Counter[str]  # by the check's result
    only_tests_pass: list[CaseRow]  # the judges said no
    only_judges_pass: list[CaseRow]


def every_run_passes(runs: Iterable[bool | None]) -> bool | None:
    """The one rule for a case, whoever grades its runs: pass^k in tau-bench (Yao et al., 2024).

    A run that has no result yet is None, and leaves the case open unless another run lost it.
    """
    results = set(runs)
    if False in results or not results:
        return False
    return None if None in results else True


def case_results(evidence: Evidence, tool: str) -> list[CaseResult]:
    """Of the cases that people score. An answer read only for a veto counts for no rate."""
    runs = evidence.runs[tool]
    return [_result(evidence, case, runs[case.id]) for case in evidence.cases if case.sampled]


def worst_case(results: Iterable[CaseResult]) -> Rate:
    """The plain rate, unless scoring closed early."""
    return Rate.of(result.is_correct for result in results)


def best_case(results: Iterable[CaseResult]) -> Rate:
    return Rate.of(result.may_be_correct for result in results)


def checks(evidence: Evidence, tool: str, scored: Sequence[CaseResult]) -> Checks | None:
    """None for a tool that met no check. A run that ended in an error passed none."""
    # Whoever brings diffs for the easy cases alone must not have the others left out.
    given = (run.answer_id for runs in evidence.runs[tool].values() for run in runs)
    gives_diffs = evidence.plan.tool(tool).gets_checkout or any(
        evidence.answers[answer].check_passed is not None for answer in given if answer
    )
    passed, by_result = dict[int, bool](), Counter[str]()
    for case in evidence.cases:
        runs = evidence.runs[tool][case.id]
        answers = [evidence.answers[run.answer_id] for run in runs if run.answer_id]
        results = [
            answer.check_result or ("passed" if answer.check_passed else "failed")
            for answer in answers
            if answer.check_passed is not None
        ]
        if results or (gives_diffs and case.repo in evidence.plan.repos):
            passed[case.id] = bool(every_run_passes(map(evidence.check_passed, runs)))
            by_result.update(results)
    if not passed:
        return None
    checked = [result for result in scored if result.case.id in passed]
    return Checks(
        passed=Rate.of(passed.values()),
        runs=by_result,
        only_tests_pass=[r.case for r in checked if passed[r.case.id] and r.is_wrong],
        only_judges_pass=[r.case for r in checked if not passed[r.case.id] and r.is_correct],
    )


def _result(evidence: Evidence, case: CaseRow, runs: Sequence[RunRow]) -> CaseResult:
    rubric, grades = evidence.plan.rubric, [evidence.passes(run) for run in runs]
    states = {True: CaseState.CORRECT, False: CaseState.LOST, None: CaseState.UNSCORED}
    has_error = any(run.is_error for run in runs)
    passed = not_failed = rubric.all_passed
    for run in runs:
        if run.is_error or run.answer_id is None:
            passed = 0
            continue
        passed &= evidence.settled_marks(run.answer_id) or 0
        if (marks := evidence.answers[run.answer_id].marks) is not None:
            not_failed &= marks
    return CaseResult(
        case=case,
        state=CaseState.ERROR if has_error else states[every_run_passes(grades)],
        failed=rubric.failed(not_failed),
        passed=passed,
        flaky=True in grades and False in grades,
        answer_ids=frozenset(run.answer_id for run in runs if run.answer_id is not None),
        failed_check=any(map(evidence.is_lost_by_check, runs)),
        is_complete=None not in grades,
    )


class FlagStatus(StrEnum):
    UPHELD = "upheld"
    UNSETTLED = "unsettled"  # at an early close
    OVERRULED = "overruled"


@dataclass(frozen=True)
class Flag:
    case: CaseRow
    answer_id: int
    status: FlagStatus
    # The vetoes that a majority failed. Two judges are one, even while another mark is disputed.
    failed: list[Mark]

    @property
    def counts(self) -> bool:
        return bool(self.failed)

    @property
    def is_open(self) -> bool:
        return self.status is FlagStatus.UNSETTLED and not self.counts


def flags(evidence: Evidence, tool: str) -> list[Flag]:
    """Over all cases, in or out of the sample, with the upheld ones first."""
    raised = (
        _flag(evidence, case, answer_id)
        for case in evidence.cases
        for answer_id in evidence.answer_ids(tool, case)
    )
    return sorted(filter(None, raised), key=lambda flag: flag.status is not FlagStatus.UPHELD)


def _flag(evidence: Evidence, case: CaseRow, answer_id: int) -> Flag | None:
    rubric, settled = evidence.plan.rubric, evidence.settled_marks(answer_id)
    cards = evidence.cards.get(answer_id, [])
    by_a_judge = any(rubric.fails_veto(card.marks) for card in cards)
    if settled is not None:
        if failed := [mark for mark in rubric.vetoes if not mark.passed(settled)]:
            return Flag(case, answer_id, FlagStatus.UPHELD, failed)
        return Flag(case, answer_id, FlagStatus.OVERRULED, []) if by_a_judge else None

    assistant = evidence.assistant_on(answer_id)
    by_assistant = assistant.is_readable and rubric.fails_veto(assistant.marks)
    if not (by_a_judge or by_assistant):
        return None
    newest = {card.judge_id: card.marks for card in cards}.values()
    agreed = [mark for mark in rubric.vetoes if list(map(mark.passed, newest)).count(False) >= 2]
    return Flag(case, answer_id, FlagStatus.UNSETTLED, agreed)


@dataclass(frozen=True)
class Agreement:
    agreed: Rate
    alpha: float | None

    @classmethod
    def on_mark(cls, mark: Mark, cases: Sequence[Sequence[Pair]]) -> Self:
        """Over answers."""
        given = [(mark.passed(a.marks), mark.passed(b.marks)) for pairs in cases for a, b in pairs]
        return cls(Rate.of(first == second for first, second in given), stats.alpha(given))

    @classmethod
    def on_cases(cls, rubric: Rubric, cases: Sequence[Sequence[Pair]]) -> Self:
        """Judges agree on a case when they pass or fail each of its answers alike.

        Alpha goes by what each of them made of the whole case, so two judges who both fail it
        are no disagreement there, whichever run they fail it for.
        """
        agreed = Rate.of(
            all(rubric.passes(a.marks) == rubric.passes(b.marks) for a, b in pairs)
            for pairs in cases
        )
        return cls(agreed, stats.alpha(_case_by_judge(rubric, pairs) for pairs in cases))


def twice_judged(evidence: Evidence, cases: Iterable[Iterable[int]]) -> list[list[Pair]]:
    """Takes the answers of each case. A case with no twice-judged answer is left out."""
    found = []
    for answers in cases:
        first_looks = (
            [card for card in evidence.cards.get(answer, ()) if not card.is_second_look]
            for answer in answers
        )
        if pairs := [(cards[0], cards[1]) for cards in first_looks if len(cards) > 1]:
            found.append(pairs)
    return found


def _case_by_judge(rubric: Rubric, pairs: Sequence[Pair]) -> tuple[bool, bool]:
    """Whether each side passes the case.

    Judges who split on an answer still agree on its case if both fail it, for whichever answer.
    One who never saw the other answer is not taken to share a colleague's view of it.
    """
    fail_it = {card.judge_id for pair in pairs for card in pair if not rubric.passes(card.marks)}
    if not fail_it:
        return True, True
    is_split = any(
        rubric.passes(a.marks) != rubric.passes(b.marks) and not {a.judge_id, b.judge_id} <= fail_it
        for a, b in pairs
    )
    return is_split, False
