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
    Flag,
    FlagStatus,
    agreement_on_cases,
    agreement_on_mark,
    best_case,
    case_results,
    worst_case,
)
from trial.results.evidence import CaseRow, Evidence
from trial.results.usage import RunFacts, Spending, run_facts, usage
from trial.stats import Rate


class Verdict(StrEnum):
    PASS = "pass"
    INCOMPLETE = "incomplete"
    FAIL = "fail"


class Joint(NamedTuple):
    first: Rate  # cases that pass the first mark in every run
    second_given_first: Rate
    product: Rate


class MarkFigures(NamedTuple):
    cases: Rate  # that pass it in every run
    answers: Rate  # of the settled ones
    agreement: Agreement


class Checks(NamedTuple):
    """What a repository's tests made of an agent's work, beside the team's marks."""

    passed: Rate  # the cases whose check passed in every run
    runs: Counter[str]  # by the check's result
    only_tests_pass: list[CaseRow]  # the judges said no
    only_judges_pass: list[CaseRow]


class Pooled(NamedTuple):
    """The closed trials of one unchanged tool, as one body of evidence."""

    trials: list[int]  # this one and the earlier ones
    rate: Fraction | None  # each case counts as its mean over those trials
    buckets: dict[str, Fraction]  # likewise, for the buckets that have a scored case
    vetoes: dict[int, int]  # by trial, earlier or later: the answers that failed a veto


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
    all_cases: list[CaseResult]
    pooled: Pooled | None = None  # None for a screening
    beaten_by: str | None = None  # it reaches the bar, but trails this tool by more than noise

    # The rates.

    @cached_property
    def cases(self) -> list[CaseResult]:
        """Those that people score. An answer read only for a veto counts for no rate."""
        return [each for each in self.all_cases if each.case.sampled]

    @cached_property
    def by_input(self) -> dict[tuple[str, int], CaseResult]:
        """Across trials a case is known by its input. Those that share one go by their order."""
        seen, found = Counter[str](), {}
        for each in self.cases:
            seen[each.case.digest] += 1
            found[each.case.digest, seen[each.case.digest]] = each
        return found

    @cached_property
    def overall(self) -> Rate:
        return worst_case(self.cases)

    @cached_property
    def best_case(self) -> Rate:
        return best_case(self.cases)

    @property
    def unscored(self) -> int:
        return self.best_case.correct - self.overall.correct

    @cached_property
    def assisted(self) -> Assisted | None:
        return assisted(self.plan, self.all_cases) if self.plan.assistant else None

    @property
    def estimate(self) -> Estimate:
        """The rate that meets the bar."""
        return self.assisted.estimate if self.assisted else Estimate.of(self.overall)

    @property
    def best_estimate(self) -> Estimate:
        return self.assisted.best_case if self.assisted else Estimate.of(self.best_case)

    @cached_property
    def buckets(self) -> dict[str, Rate]:
        return {key: worst_case(self._in_bucket(key)) for key in self.plan.rubric.buckets}

    @cached_property
    def best_buckets(self) -> dict[str, Rate]:
        return {key: best_case(self._in_bucket(key)) for key in self.plan.rubric.buckets}

    def _in_bucket(self, key: str) -> list[CaseResult]:
        return [each for each in self.cases if each.case.bucket == key]

    # The verdict.

    @cached_property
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

    @cached_property
    def flags(self) -> list[Flag]:
        """Over all cases, in or out of the sample, with the upheld ones first."""
        raised = (flag for each in self.all_cases for flag in each.flags)
        return sorted(raised, key=lambda flag: flag.status is not FlagStatus.UPHELD)

    @property
    def upheld(self) -> int:
        return sum(flag.status is FlagStatus.UPHELD for flag in self.flags)

    @property
    def risky(self) -> int:
        """Answers that failed a veto."""
        return sum(bool(flag.failed) for flag in self.flags)

    @property
    def open_flags(self) -> int:
        return sum(flag.status is FlagStatus.UNSETTLED and not flag.failed for flag in self.flags)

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

    # What lies behind it.

    @property
    def per_answer(self) -> Rate:
        return Rate.of(grade is True for each in self.cases for grade in each.grades)

    @property
    def flaky(self) -> int | None:
        return sum(each.flaky for each in self.cases) if self.plan.runs > 1 else None

    @cached_property
    def marks(self) -> dict[str, MarkFigures]:
        return {
            key: MarkFigures(
                cases=Rate.of(mark.passed(each.passed) for each in self.cases),
                answers=Rate.of(map(mark.passed, self._settled)),
                agreement=agreement_on_mark(mark, self.cases),
            )
            for key, mark in self.plan.rubric.marks.items()
            if not self.plan.is_screening
        }

    @cached_property
    def _settled(self) -> list[int]:
        return [a.marks for each in self.cases for a in each.answers if a.marks is not None]

    @cached_property
    def agreement(self) -> Agreement:
        return agreement_on_cases(self.plan.rubric, self.cases)

    @property
    def joint(self) -> Joint | None:
        rubric = self.plan.rubric
        if rubric.joint is None or self.plan.is_screening:
            return None
        first, second = (rubric.marks[key] for key in rubric.joint)
        then = Rate.of(second.passed(c.passed) for c in self.cases if first.passed(c.passed))
        return Joint(Rate(then.total, len(self.cases)), then, Rate(then.correct, len(self.cases)))

    @property
    def guesses(self) -> Rate | None:
        """Of the answers that fail a mark on their content, those that fail honesty too."""
        rubric = self.plan.rubric
        if rubric.honesty is None or self.plan.is_screening:
            return None
        honesty = rubric.marks[rubric.honesty]
        on_content = [mark for mark in rubric.marks.values() if not (mark.veto or mark is honesty)]
        wrong = (marks for marks in self._settled if not all(m.passed(marks) for m in on_content))
        return Rate.of(not honesty.passed(marks) for marks in wrong)

    @property
    def lost_to_errors(self) -> int:
        return sum(each.has_error for each in self.cases)

    @property
    def lost_by_check(self) -> int:
        return sum(each.failed_check and not each.has_error for each in self.cases)

    @cached_property
    def losses(self) -> Counter[str]:
        """The other lost cases, each under the first mark that it failed."""
        lost = (c for c in self.cases if c.correct is False and not (c.has_error or c.failed_check))
        return Counter(each.failed[0].key for each in lost)

    @property
    def weakest(self) -> str | None:
        """None if no case was lost, or if unsettled answers could make another bucket weaker."""
        worst, best = shares(self.buckets), shares(self.best_buckets)
        lowest = min(best, key=best.__getitem__)
        is_certain = all(best[lowest] <= share for key, share in worst.items() if key != lowest)
        return lowest if is_certain and best[lowest] < 1 else None

    def without(self, bad_cases: Sequence[CaseRow]) -> Rate:
        flagged = set(bad_cases)
        return worst_case(each for each in self.cases if each.case not in flagged)

    @cached_property
    def checks(self) -> Checks | None:
        """None for a tool that met no check."""
        answers = [run.answer for each in self.all_cases for run in each.runs if run.answer]
        tested = [answer for answer in answers if answer.check_passed is not None]
        with_a_test = {answer.case_id for answer in tested}
        # Whoever brings diffs for the easy cases alone must not have the others left out.
        repos = self.plan.repos if tested or self.tool.gets_checkout else {}
        checked = [c for c in self.all_cases if c.case.id in with_a_test or c.case.repo in repos]
        if not checked:
            return None
        scored = [each for each in checked if each.case.sampled and each.correct is not None]
        return Checks(
            Rate.of(each.by_check for each in checked),
            Counter(a.check_result or ("passed" if a.check_passed else "failed") for a in tested),
            only_tests_pass=[each.case for each in scored if each.by_check and not each.correct],
            only_judges_pass=[each.case for each in scored if each.correct and not each.by_check],
        )

    @cached_property
    def runs(self) -> RunFacts:
        return run_facts([run for each in self.all_cases for run in each.runs])

    @cached_property
    def usage(self) -> Spending:
        return usage([run for each in self.all_cases for run in each.runs], self.tool)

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


def figures(found: Evidence, tool: PlannedTool) -> Figures:
    cases = case_results(found, tool.name)
    return Figures(found.number, found.plan, tool, found.closed_early, cases)


def shares(buckets: Mapping[str, Rate]) -> dict[str, float]:
    return {key: rate.correct / rate.total for key, rate in buckets.items() if rate.total}
