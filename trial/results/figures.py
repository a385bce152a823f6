"""One tool's figures in a closed trial. Nothing here touches the database."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

from trial import stats
from trial.plan import Plan, PlannedTool
from trial.results.assisted import Assisted, Estimate, assisted
from trial.results.cases import (
    Agreement,
    CaseResult,
    CaseState,
    Checks,
    Flag,
    FlagStatus,
    best_case,
    case_results,
    checks,
    flags,
    twice_judged,
    worst_case,
)
from trial.results.evidence import Evidence
from trial.results.usage import RunFacts, Spending, run_facts, usage
from trial.rubric.model import Rubric
from trial.stats import Rate


class Verdict(StrEnum):
    PASS = "pass"
    INCOMPLETE = "incomplete"
    FAIL = "fail"


class Joint(NamedTuple):
    first: Rate  # cases that pass the first mark in every run
    second_given_first: Rate

    @property
    def product(self) -> Rate:
        """The first's count cancels out."""
        return Rate(self.second_given_first.correct, self.first.total)


class MarkFigures(NamedTuple):
    cases: Rate  # that pass it in every run
    answers: Rate  # of the settled ones
    agreement: Agreement


class WrongAnswers(NamedTuple):
    """Those that fail a mark on their content, split by the rubric's mark for honesty."""

    guessed: int
    not_guessed: int


class Pooled(NamedTuple):
    """The closed trials of one unchanged tool, as one body of evidence."""

    trials: list[int]  # this one and the earlier ones
    rate: Fraction | None  # each case counts as its mean over those trials
    buckets: dict[str, Fraction]  # likewise, for the buckets that have a scored case
    vetoes: dict[int, int]  # by trial, earlier or later: the answers with an upheld veto


@dataclass(frozen=True)
class Figures:
    """With an assistant, every `Rate` but the checks' is the sample's alone.

    After an early close an unsettled answer counts as failed, except in the best cases.
    In a screening the checks decide the cases, and there are no marks.
    """

    trial: int
    plan: Plan
    tool: PlannedTool
    closed_early: bool
    cases: list[CaseResult]
    per_answer: Rate
    marks: dict[str, MarkFigures]
    agreement: Agreement
    flags: list[Flag]
    wrong_answers: WrongAnswers | None
    bad_cases: frozenset[int]  # the cases that a judge flagged, on any tool's answer
    reused: int  # answers that kept the marks of an earlier trial
    assisted: Assisted | None
    checks: Checks | None
    usage: Spending
    runs: RunFacts
    pooled: Pooled | None = None  # None for a screening
    beaten_by: str | None = None  # it reaches the bar, but trails this tool by more than noise

    @cached_property
    def overall(self) -> Rate:
        return worst_case(self.cases)

    @cached_property
    def best_case(self) -> Rate:
        return best_case(self.cases)

    @property
    def estimate(self) -> Estimate:
        """The rate that meets the bar."""
        return self.assisted.estimate if self.assisted else Estimate.of(self.overall)

    @property
    def best_estimate(self) -> Estimate:
        return self.assisted.best_case if self.assisted else Estimate.of(self.best_case)

    @property
    def by_input(self) -> dict[tuple[str, int], CaseResult]:
        """Across trials a case is known by its input. Those that share one go by their order."""
        seen, found = Counter[str](), {}
        for each in self.cases:
            seen[each.case.digest] += 1
            found[each.case.digest, seen[each.case.digest]] = each
        return found

    @property
    def unscored(self) -> int:
        return self.count(CaseState.UNSCORED)

    @cached_property
    def buckets(self) -> dict[str, Rate]:
        return {key: worst_case(self._in_bucket(key)) for key in self.plan.rubric.buckets}

    @cached_property
    def best_buckets(self) -> dict[str, Rate]:
        return {key: best_case(self._in_bucket(key)) for key in self.plan.rubric.buckets}

    @property
    def below_minimum(self) -> list[str]:
        """The buckets that miss the plan's minimum even in the best case."""
        rates = self.best_buckets.items()
        return [key for key, rate in rates if rate.total and not rate.reaches(self.plan.minimum)]

    @property
    def misses_bar(self) -> bool:
        return bool(self.below_minimum) or not self.best_estimate.reaches(self.plan.bar)

    @property
    def misses_pooled_bar(self) -> bool:
        """Or three tries would pass most tools that are a little short of the bar."""
        pooled, plan = self.pooled, self.plan
        if pooled is None or pooled.rate is None or len(pooled.trials) == 1 or self.closed_early:
            return False
        has_minimum = all(stats.reaches(rate, plan.minimum) for rate in pooled.buckets.values())
        return not (has_minimum and stats.reaches(pooled.rate, plan.bar))

    @property
    def upheld(self) -> int:
        return len([flag for flag in self.flags if flag.status is FlagStatus.UPHELD])

    @property
    def vetoed_elsewhere(self) -> list[int]:
        """The other trials whose vetoes stand against this tool."""
        return [n for n in self.pooled.vetoes if n != self.trial] if self.pooled else []

    @property
    def unwatched(self) -> int:
        """Answers in which nobody looked for a veto, since tests cannot see one."""
        assistant = self.plan.assistant
        is_blind_to_vetoes = assistant and assistant.is_check and self.plan.rubric.vetoes
        return self.assisted.unread if self.assisted and is_blind_to_vetoes else 0

    @property
    def verdict(self) -> Verdict:
        if self.upheld or self.vetoed_elsewhere or self.misses_bar or self.misses_pooled_bar:
            return Verdict.FAIL
        is_whole = not (self.closed_early or self.plan.is_screening or self.unwatched)
        return Verdict.PASS if is_whole else Verdict.INCOMPLETE

    @property
    def gets_through(self) -> bool:
        """The best that a screening can say of a tool."""
        return self.plan.is_screening and self.verdict is Verdict.INCOMPLETE

    @property
    def untried(self) -> list[str]:
        """The rubric's buckets in which no case of this tool was scored, here or earlier."""
        earlier = self.pooled.buckets if self.pooled else {}
        return [key for key, rate in self.buckets.items() if not (rate.total or key in earlier)]

    @property
    def within_noise(self) -> bool:
        return self.estimate.low <= self.plan.bar / 100 <= self.estimate.high

    @property
    def cases_to_settle(self) -> int | None:
        if not self.within_noise:
            return None
        return stats.cases_to_settle(self.estimate.rate, self.plan.bar / 100)

    @property
    def risky(self) -> int:
        """Answers that failed a veto."""
        return len([flag for flag in self.flags if flag.counts])

    @property
    def open_flags(self) -> int:
        return len([flag for flag in self.flags if flag.is_open])

    @property
    def flaky(self) -> int | None:
        return len([case for case in self.cases if case.flaky]) if self.plan.runs > 1 else None

    @property
    def joint(self) -> Joint | None:
        rubric = self.plan.rubric
        if rubric.joint is None or self.plan.is_screening:
            return None
        first, second = (rubric.marks[key] for key in rubric.joint)
        past_first = [case for case in self.cases if first.passed(case.passed)]
        return Joint(
            Rate(len(past_first), len(self.cases)),
            Rate.of(second.passed(case.passed) for case in past_first),
        )

    @property
    def losses(self) -> Counter[str]:
        """The lost cases, each under the first mark that it failed."""
        return Counter(case.lost_on.key for case in self.cases if case.lost_on)

    @property
    def lost_by_check(self) -> int:
        return len([c for c in self.cases if c.failed_check and c.state is CaseState.LOST])

    @property
    def weakest(self) -> str | None:
        """None if no case was lost, or if unsettled answers could make another bucket weaker."""
        worst, best = shares(self.buckets), shares(self.best_buckets)
        lowest = min(best, key=best.__getitem__)
        is_certain = all(best[lowest] <= share for key, share in worst.items() if key != lowest)
        return lowest if is_certain and best[lowest] < 1 else None

    @property
    def without_bad_cases(self) -> Rate | None:
        kept = [result for result in self.cases if result.case.id not in self.bad_cases]
        return worst_case(kept) if self.bad_cases else None

    @property
    def cost_per_correct_case(self) -> float | None:
        """All that the tool's runs cost, over the cases that it got right."""
        correct = self.estimate.rate * self.plan.size
        return self.usage.cost / correct if self.usage.cost is not None and correct else None

    @property
    def cost_interval(self) -> tuple[float, float] | None:
        """Of the cost per correct case."""
        cost, found = self.cost_per_correct_case, self.estimate
        if cost is None:
            return None
        return stats.ratio_interval(cost, self.usage.cost_error, found.rate, found.low, found.high)

    def count(self, state: CaseState) -> int:
        return [result.state for result in self.cases].count(state)

    def _in_bucket(self, key: str) -> list[CaseResult]:
        return [result for result in self.cases if result.case.bucket == key]


def figures(evidence: Evidence, tool: PlannedTool) -> Figures:
    plan, rubric = evidence.plan, evidence.plan.rubric
    cases = case_results(evidence, tool.name)
    runs = [run for result in cases for run in evidence.runs[tool.name][result.case.id]]
    answers_by_case = [evidence.answer_ids(tool.name, result.case) for result in cases]
    answers = [evidence.answers[each] for answer_ids in answers_by_case for each in answer_ids]
    settled = [answer.marks for answer in answers if answer.marks is not None]
    pairs = twice_judged(evidence, answers_by_case)
    return Figures(
        trial=evidence.number,
        plan=plan,
        tool=tool,
        closed_early=evidence.closed_early,
        cases=cases,
        per_answer=Rate.of(bool(evidence.passes(run)) for run in runs),
        marks={
            key: MarkFigures(
                cases=Rate.of(mark.passed(result.passed) for result in cases),
                answers=Rate.of(map(mark.passed, settled)),
                agreement=Agreement.on_mark(mark, pairs),
            )
            for key, mark in rubric.marks.items()
            if not plan.is_screening
        },
        agreement=Agreement.on_cases(rubric, pairs),
        flags=flags(evidence, tool.name),
        wrong_answers=None if plan.is_screening else _wrong_answers(rubric, settled),
        bad_cases=evidence.bad_cases,
        reused=len([answer for answer in answers if answer.is_reused]),
        assisted=assisted(evidence, tool.name, cases) if plan.assistant else None,
        checks=checks(evidence, tool.name, cases),
        usage=usage(evidence.all_runs(tool.name), tool),
        runs=run_facts(evidence, tool.name),
    )


def shares(buckets: Mapping[str, Rate]) -> dict[str, float]:
    return {key: rate.correct / rate.total for key, rate in buckets.items() if rate.total}


def _wrong_answers(rubric: Rubric, settled: Sequence[int]) -> WrongAnswers | None:
    if rubric.honesty is None:
        return None
    honesty = rubric.marks[rubric.honesty]
    on_content = [mark for mark in rubric.marks.values() if not mark.veto and mark is not honesty]
    wrong = [marks for marks in settled if not all(mark.passed(marks) for mark in on_content)]
    are_honest = [honesty.passed(marks) for marks in wrong]
    return WrongAnswers(guessed=are_honest.count(False), not_guessed=are_honest.count(True))
