"""What a tool's calls cost, and what else its runs show apart from their marks."""

import math
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from trial import stats
from trial.plan import PlannedTool
from trial.results.evidence import AssistantRow, RunRow

Call = RunRow | AssistantRow
Number = TypeVar("Number", int, float)


@dataclass(frozen=True)
class Spending:
    """Of every attempt, whether or not it gave an answer."""

    input_tokens: int | None
    cached_tokens: int | None  # among the input tokens
    output_tokens: int | None  # with reasoning
    cost: float | None
    uncounted_calls: int  # they broke off before telling their tokens, so the sums are too low
    cost_error: float  # the standard error of a case's mean cost, as a share of that mean
    median_seconds: float | None
    seconds_interval: tuple[float, float] | None  # of the median
    p95_seconds: float | None


@dataclass(frozen=True)
class RunFacts:
    """Over all of a tool's runs, in or out of a sample."""

    errors: Counter[str]  # by cause
    refused: int  # by the provider's safety filter
    cut_off: int
    not_fresh: int  # from a cache or to a cut prompt, in a trial from before those paused it
    steps: int | None
    served_models: list[str]  # of each run, the one that did most of the work
    fingerprints: list[str]


def usage(calls: Sequence[Call], tool: PlannedTool) -> Spending:
    def total(parts: Iterable[Number | None]) -> Number | None:
        """None unless every answer has its part: a partial sum would pass for the whole."""
        known = []
        for call, part in zip(calls, parts, strict=True):
            if part is not None:
                known.append(part)
            elif not call.is_error:
                return None
        return sum(known) if known else None

    costs, by_case = [_cost(call, tool) for call in calls], defaultdict[int, float](float)
    for call, cost in zip(calls, costs, strict=True):
        by_case[call.case_id] += cost or 0
    timed = [call for call in calls if not call.is_error]
    seconds = sorted(call.seconds for call in timed if call.seconds is not None)
    timed_cases = len({call.case_id for call in timed})
    return Spending(
        input_tokens=total(call.input_tokens for call in calls),
        cached_tokens=total(call.cached_tokens for call in calls),
        output_tokens=total(call.output_tokens for call in calls),
        cost=total(costs),
        uncounted_calls=sum(call.uncounted_calls for call in calls),
        cost_error=_relative_error(list(by_case.values())),
        median_seconds=statistics.median(seconds) if seconds else None,
        seconds_interval=stats.median_interval(seconds, timed_cases) if seconds else None,
        p95_seconds=seconds[math.ceil(0.95 * len(seconds)) - 1] if seconds else None,
    )


def run_facts(runs: Sequence[RunRow]) -> RunFacts:
    answers = [run.answer for run in runs if run.answer]
    return RunFacts(
        errors=Counter(run.error or "no answer" for run in runs if run.is_error),
        refused=sum(answer.refused for answer in answers),
        cut_off=sum(answer.cut_off for answer in answers),
        not_fresh=sum(run.cached or run.prompt_cut for run in runs),
        steps=sum(answer.steps for answer in answers) or None,
        served_models=sorted({run.served_model for run in runs if run.served_model}),
        fingerprints=sorted({run.fingerprint for run in runs if run.fingerprint}),
    )


def _cost(call: Call, tool: PlannedTool) -> float | None:
    """What was recorded, else its tokens at the plan's prices for a million."""
    if call.cost is not None:
        return call.cost
    rates = (call.input_tokens, tool.input_price), (call.output_tokens, tool.output_price)
    priced = [(tokens, price) for tokens, price in rates if price is not None]
    parts = [tokens * price / 1e6 for tokens, price in priced if tokens is not None]
    return sum(parts) if parts and len(parts) == len(priced) else None


def _relative_error(costs: Sequence[float]) -> float:
    if len(costs) < 2 or not any(costs):
        return 0
    return statistics.stdev(costs) / math.sqrt(len(costs)) / statistics.fmean(costs)
