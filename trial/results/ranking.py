"""The tools of one trial against each other, and which of them to adopt."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import NamedTuple

from trial import stats
from trial.results.evidence import CaseRow
from trial.results.figures import Figures, Verdict
from trial.stats import Pairing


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
