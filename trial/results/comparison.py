"""Tools against each other: which of one trial's to adopt, and what changed between two trials."""

import itertools
import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import NamedTuple

from sqlmodel import Session

from db.tables.trials import TrialState
from trial import stats, trials, words
from trial.errors import Refused, Step
from trial.plan import Plan, PlannedTool, real_tools
from trial.results import evidence
from trial.results.evidence import CaseRow, Evidence
from trial.results.figures import Figures, Verdict
from trial.results.pooled import pooled_figures
from trial.rubric.model import Rubric
from trial.stats import Pairing
from trial.tools.toolbox import differences


class Lead(NamedTuple):
    """The best tool against another."""

    ahead: Figures
    behind: Figures
    pairing: Pairing[CaseRow]  # from behind to ahead: "fixed" cases are those only the leader got
    p_value: float  # corrected for the other tools that the leader is tested against

    @property
    def beyond_noise(self) -> bool:
        return self.p_value < stats.SIGNIFICANT

    @property
    def is_clear(self) -> bool:
        return self.beyond_noise and len(self.pairing.fixed) > len(self.pairing.broken)


@dataclass(frozen=True)
class Shortlist:
    """The tools to adopt; of a screening, those for people to score."""

    tools: list[Figures]  # the best first. The trial cannot tell them apart
    leads: list[Lead]  # of the best tool on trial over each other one

    @property
    def cheapest(self) -> Figures | None:
        """Per correct case, among several whose costs are known and not the same."""
        costs = [(each.cost_per_correct_case, each) for each in self.tools]
        known = sorted(((c, each) for c, each in costs if c is not None), key=lambda both: both[0])
        return (
            known[0][1] if len(known) > 1 and not math.isclose(known[0][0], known[1][0]) else None
        )

    @property
    def is_clearly_cheapest(self) -> bool:
        """Whether the interval of the cheapest lies below that of every other."""
        ends = sorted(each.cost_interval for each in self.tools if each.cost_interval)
        return len(ends) > 1 and all(ends[0][1] < low for low, _ in ends[1:])

    @property
    def cases_to_settle(self) -> int | None:
        """To tell the best from the next, if they go on as they did."""
        if len(self.tools) < 2:
            return None
        pairing = pair_tools(self.tools[1], self.tools[0])
        counts = len(pairing.fixed), len(pairing.broken), len(pairing.paired)
        return stats.cases_to_tell_apart(*counts, tests=len(self.tools) - 1)


def shortlist(tools: Sequence[Figures]) -> Shortlist:
    """Every tool that passes, and is not behind the best of those by more than noise."""
    best = contenders(tools)[0]
    wanted = Verdict.INCOMPLETE if best.plan.is_screening else Verdict.PASS
    rivals = [each for each in contenders(tools)[1:] if each.verdict is wanted]
    named = {each.tool.name for each in (best, *rivals)}
    others = [each for each in by_verdict(tools) if each.tool.name not in named]
    # Corrected apart, so that adding a hopeless tool cannot change which ones are adopted.
    over_rivals = _leads(best, rivals)
    kept = [best, *(lead.behind for lead in over_rivals if not lead.is_clear)]
    return Shortlist(kept if best.verdict is wanted else [], over_rivals + _leads(best, others))


def ranked(tools: Sequence[Figures]) -> list[Figures]:
    """By rate, with each tool knowing whether it lost its place on the shortlist."""
    beaten = {
        lead.behind.tool.name: lead.ahead.tool.name
        for lead in shortlist(tools).leads
        if lead.is_clear and lead.behind.verdict is lead.ahead.verdict is not Verdict.FAIL
    }
    return [replace(each, beaten_by=beaten.get(each.tool.name)) for each in by_rate(tools)]


def pair_tools(before: Figures, after: Figures) -> Pairing[CaseRow]:
    """Over the cases that were decided on both sides."""
    sides = ((before.by_input.get(key), now) for key, now in after.by_input.items())
    return Pairing(
        {
            now.case: (was.correct, now.correct)
            for was, now in sides
            if was and was.correct is not None and now.correct is not None
        }
    )


def by_rate(tools: Sequence[Figures]) -> list[Figures]:
    """Among equals the cheaper comes first."""

    def place(each: Figures) -> tuple[Fraction, int, float]:
        cost = each.cost_per_correct_case
        return -each.estimate.exact, each.risky, math.inf if cost is None else cost

    return sorted(tools, key=place)


def by_verdict(tools: Sequence[Figures]) -> list[Figures]:
    """The order to show: a tool that fails never stands above one that passes."""
    order = list(Verdict)
    return sorted(by_rate(tools), key=lambda each: order.index(each.verdict))


def is_certain(ranking: Sequence[Figures]) -> bool:
    """False if answers that an early close left unsettled could change the order."""
    return all(
        ahead.estimate.exact >= behind.best_estimate.exact
        for ahead, behind in itertools.combinations(ranking, 2)
    )


def contenders(tools: Sequence[Figures]) -> list[Figures]:
    """Beside real tools the baseline is a yardstick, so its own verdict decides nothing."""
    return [each for each in by_verdict(tools) if not each.tool.is_baseline] or by_verdict(tools)


def _leads(best: Figures, others: Sequence[Figures]) -> list[Lead]:
    pairings = [pair_tools(other, best) for other in others]
    corrected = stats.holm([pairing.p_value for pairing in pairings])
    return [Lead(best, *parts) for parts in zip(others, pairings, corrected, strict=True)]


@dataclass(frozen=True)
class ToolComparison:
    before: Figures
    after: Figures
    pairing: Pairing[CaseRow]  # by the later trial's cases
    left_out: int  # cases that people did not score in both trials
    changes: dict[str, tuple[object, object]]  # each as it was before, and after


@dataclass(frozen=True)
class Comparison:
    trials: tuple[int, int]
    tools: list[ToolComparison]
    unpaired: dict[str, int]  # tools that only one trial has, with that trial's number
    edited: list[CaseRow]  # their bucket or known outcome differs between the trials

    @property
    def worst(self) -> ToolComparison:
        """The one to quote where there is room for one only, so that no loss hides."""
        real = [each for each in self.tools if not each.after.tool.is_baseline] or self.tools
        return min(
            real,
            key=lambda each: (
                not each.pairing.is_worse,
                len(each.pairing.fixed) - len(each.pairing.broken),
                -len(each.pairing.broken),
            ),
        )


def by_bucket(pairing: Pairing[CaseRow], rubric: Rubric) -> dict[str, Pairing[CaseRow]]:
    results = pairing.results.items()
    return {
        key: Pairing({case: both for case, both in results if case.bucket == key})
        for key in rubric.buckets
    }


def compare(session: Session, first: int, second: int, tool: str | None = None) -> Comparison:
    if first == second:
        raise Refused(f"That is trial {first} twice. Name two different trials.")
    (old, before), (new, after) = _results(session, first), _results(session, second)
    if old.plan.is_screening != new.plan.is_screening:
        raise Refused(
            f"Tests alone decided one of trials {first} and {second}, and people the other, so "
            "they cannot be compared. Name two screenings, or two trials that people scored."
        )
    if not old.plan.rubric.judges_like(new.plan.rubric):
        raise Refused(
            f"Trials {first} and {second} were scored by different rubrics, so their marks do not "
            "mean the same and they cannot be compared.",
            Step.RERUN,
        )
    pairs = matching_tools(old.tools, new.tools, tool)
    compared = [compare_tool(before[was.name], after[now.name]) for was, now in pairs]
    if not any(each.pairing.paired for each in compared):
        raise Refused(
            f"Trials {first} and {second} have no scored case in common, so they cannot be "
            "compared.",
            Step.RERUN,
        )
    unpaired = {
        planned.name: number
        for side, (number, found) in enumerate([(first, old), (second, new)])
        for planned in found.tools
        if tool is None and planned not in [both[side] for both in pairs]
    }
    expected = defaultdict(set)
    for case in old.cases:
        expected[case.digest].add((case.bucket, case.outcome_id))
    edited = [c for c in new.cases if expected[c.digest] - {(c.bucket, c.outcome_id)}]
    return Comparison((first, second), compared, unpaired, edited)


def default_pair(session: Session) -> tuple[int, int]:
    """The newest closed trial, after the one that it re-ran or the last on the same set."""
    closed = trials.in_state(session, TrialState.CLOSED)
    if len(closed) < 2:
        raise Refused("Comparing takes two closed trials.", Step.RERUN)
    *earlier, newest = closed
    is_screening = Plan.of(newest).is_screening
    earlier = [each for each in earlier if Plan.of(each).is_screening == is_screening] or earlier
    original = [each for each in earlier if each.id == Plan.of(newest).same_as]
    same = [each for each in earlier if each.set_hash == newest.set_hash]
    return (original or same or earlier)[-1].id, newest.id


def matching_tools(
    old: list[PlannedTool], new: list[PlannedTool], wanted: str | None = None
) -> list[tuple[PlannedTool, PlannedTool]]:
    """Each tool with its namesake. A side's only other tool stands for one that has none."""
    old_tools, new_tools = ({tool.name: tool for tool in side} for side in (old, new))
    if wanted and wanted not in old_tools | new_tools:
        held = words.listing(old_tools | new_tools)
        raise Refused(f"Neither trial has that tool. They hold {held}.")
    if wanted:
        sides = [[held[wanted]] if wanted in held else [] for held in (old_tools, new_tools)]
        pairs, was, now = [], sides[0] or real_tools(old), sides[1] or real_tools(new)
    else:
        pairs = [(tool, new_tools[name]) for name, tool in old_tools.items() if name in new_tools]
        was = [tool for tool in real_tools(old) if tool.name not in new_tools]
        now = [tool for tool in real_tools(new) if tool.name not in old_tools]
    if len(was) == 1 or len(now) == 1:
        pairs += [(before, after) for before in was for after in now]
    elif was and now and all(tool.is_baseline for tool, _ in pairs):
        raise Refused("These trials hold several tools, and none is in both.", Step.NAME_TOOL)
    return sorted(pairs, key=lambda both: both[1].is_baseline)


def _results(session: Session, number: int) -> tuple[Evidence, dict[str, Figures]]:
    trial = trials.get(session, number)
    found = evidence.load(session, trial)
    evidence.require_answers_open(session, trial)
    return found, {each.tool.name: each for each in pooled_figures(session, trial, found)}


def compare_tool(before: Figures, after: Figures) -> ToolComparison:
    pairing, was, now = pair_tools(before, after), _conditions(before), _conditions(after)
    changes = {key: (was[key], now[key]) for key in was if was[key] != now[key]}
    every = {each.case.digest for each in (*before.all_cases, *after.all_cases)}
    left_out = max(0, len(every) - len(pairing.paired))
    return ToolComparison(
        before, after, pairing, left_out, differences(before.tool, after.tool) | changes
    )


def _conditions(result: Figures) -> dict[str, object]:
    """What may differ between two trials besides a tool's settings."""
    return {
        "served_model": words.listing(result.runs.served_models) or None,
        "fingerprint": words.listing(result.runs.fingerprints) or None,
        "judges": result.plan.judges,
        "runs": result.plan.runs,
    }
