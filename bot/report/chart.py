"""What the one chart shows: each rate with its interval, against the bar."""

import functools
import json
import multiprocessing
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor

from bot.report import decision, details, drawing
from bot.report.drawing import Cost, Picture, Point, ToolLine
from trial import words
from trial.report import Report
from trial.results.assisted import Estimate
from trial.results.figures import Figures
from trial.stats import Rate


def chart(report: Report, currency: str) -> bytes:
    """A PNG of a closed trial."""
    return _drawn(json.dumps(picture(report, currency)))


def picture(report: Report, currency: str) -> Picture:
    tools, rubric = report.tools, report.plan.rubric
    held = [key for key, rate in tools[0].buckets.items() if rate.total]
    buckets = {rubric.buckets[key].label: [_bucket(each, key) for each in tools] for key in held}
    return Picture(
        title=f"Trial {report.trial.id}: {decision.decision(report).sentence}",
        bar=report.plan.bar,
        tools=[_tool(each, currency) for each in tools],
        buckets=buckets if len(buckets) > 1 and not report.plan.is_screening else {},
        cost_axis=f"Cost per correct case, {currency}" if _weighs_cost(report) else None,
        key=list(_key(report)),
    )


def _weighs_cost(report: Report) -> bool:
    """An early close leaves the cost per correct case open."""
    is_choice = report.plan.is_screening or len(report.tools) > 1
    has_cost = any(each.cost_per_correct_case for each in report.tools)
    return is_choice and has_cost and not any(each.unscored for each in report.tools)


def _tool(result: Figures, currency: str) -> ToolLine:
    if result.estimate.uses_assistant:
        label = f"about {decision.estimated(result, result.estimate)}"
    else:
        label = words.rate(result.overall)
    cost, costs = result.cost_per_correct_case, result.cost_interval
    status = ": ".join(filter(None, (decision.verdict(result), decision.shortfall(result))))
    return ToolLine(
        name=result.tool.name,
        verdict=result.verdict,
        status=status,
        overall=_point(result.estimate, result.best_estimate, label),
        cost=Cost(low=costs[0], value=cost or 0, high=costs[1]) if costs else None,
        cost_in_words=f"Cost per correct case: {details.cost_per_correct_case(result, currency)}",
    )


def _bucket(result: Figures, key: str) -> Point:
    worst = result.buckets[key]
    return _point(worst, result.best_buckets[key], words.rate(worst))


def _point(worst: Rate | Estimate, best: Rate | Estimate, label: str) -> Point:
    """After an early close the line is the range: an interval of the worst case would mislead."""
    low, value, high, most = (
        100 * (x or 0) for x in (worst.low, worst.rate, worst.high, best.rate)
    )
    if most == value:
        return Point(low=low, value=value, high=high, best=None, label=label)
    return Point(low=value, value=value, high=most, best=most, label=f"{value:.0f}% to {most:.0f}%")


def _key(report: Report) -> Iterator[str]:
    yield "Cases correct, with 95% intervals."
    if report.plan.is_screening:
        yield "By the tests alone, which pass no tool."
    if any(each.unscored for each in report.ranking):
        yield "Closed early: a dotted line runs from the worst case to the best."
    if report.plan.assistant:
        yield f"Counts are from the people’s sample of {report.plan.sample:,} cases."
    if any(each.estimate.uses_assistant for each in report.ranking):
        yield f"“About” is an estimate for all {report.plan.size:,}, made with the assistant."


@functools.lru_cache(maxsize=32)
def _drawn(picture: str) -> bytes:
    try:
        return _worker().submit(drawing.draw, json.loads(picture)).result()
    except BrokenExecutor:
        _worker.cache_clear()  # it was killed, so the next chart starts another
        raise


@functools.cache
def _worker() -> ProcessPoolExecutor:
    """A process of its own: a thread would share the interpreter, and slow every tap."""
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), drawing.start_worker)
