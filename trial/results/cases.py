"""What became of each case, from the settled marks of its runs."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum

from trial.results.evidence import CaseRow, Evidence, RunRow
from trial.rubric.model import Mark
from trial.stats import Rate


class CaseState(StrEnum):
    CORRECT = "correct"
    LOST = "lost"  # on a mark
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
        return self.failed[0] if self.state is CaseState.LOST else None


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


def _result(evidence: Evidence, case: CaseRow, runs: Sequence[RunRow]) -> CaseResult:
    """Every run must pass: pass^k in tau-bench (Yao et al., 2024)."""
    rubric = evidence.plan.rubric
    given = [evidence.marks(run) for run in runs if not run.is_error]
    settled = [marks for marks in given if marks is not None]
    common = rubric.all_passed
    for marks in settled:
        common &= marks

    if len(given) < len(runs):
        state = CaseState.ERROR
    elif not rubric.passes(common):
        state = CaseState.LOST
    elif len(settled) < len(runs):
        state = CaseState.UNSCORED
    else:
        state = CaseState.CORRECT
    return CaseResult(
        case=case,
        state=state,
        failed=rubric.failed(common),
        passed=common if len(settled) == len(runs) else 0,
        flaky=state in (CaseState.ERROR, CaseState.LOST) and rubric.all_passed in settled,
        answer_ids=frozenset(run.answer_id for run in runs if run.answer_id is not None),
    )
