"""What the one chart shows: each rate with its interval, against the bar."""

import functools
import multiprocessing
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor

from bot.report import costs, decision, drawing
from bot.report.drawing import Picture, Plotted, ToolLine
from trial import words
from trial.report import Report
from trial.results.assisted import Estimate
from trial.results.figures import Figures
from trial.stats import Rate


def chart(report: Report, currency: str) -> bytes:
    """A PNG of a closed trial."""
    return _drawn(picture(report, currency))


def picture(report: Report, currency: str) -> Picture:
    tools, plan = report.tools, report.plan
    held = [key for key, rate in tools[0].buckets.items() if rate.total]
    buckets = held if len(held) > 1 and not plan.is_screening else []
    # An early close leaves the cost per correct case open.
    has_cost = any(t.cost_per_correct_case for t in tools) and not any(t.unscored for t in tools)
    weighs_cost = has_cost and (plan.is_screening or len(tools) > 1)
    return Picture(
        title=f"Trial {report.trial.id}: {decision.decision(report).sentence}",
        bar=plan.bar,
        tools=tuple(_tool(each, buckets, currency) for each in tools),
        buckets=tuple(plan.rubric.buckets[key].label for key in buckets),
        cost_axis=f"Cost per correct case, {currency}" if weighs_cost else None,
        key=tuple(_key(report)),
    )


def _tool(result: Figures, buckets: list[str], currency: str) -> ToolLine:
    cost, ends = result.cost_per_correct_case, result.cost_interval
    sides = [(result.buckets[key], result.best_buckets[key]) for key in buckets]
    return ToolLine(
        name=result.tool.name,
        verdict=result.verdict,
        status=": ".join(filter(None, (decision.verdict(result), decision.shortfall(result)))),
        overall=_rate(result.estimate, result.best_estimate, decision.about(result)),
        buckets=tuple(_rate(worst, best, words.rate(worst)) for worst, best in sides),
        cost=Plotted(ends[0], cost or 0, ends[1]) if ends else None,
        cost_in_words=f"Cost per correct case: {costs.per_correct_case(result, currency)}",
    )


def _rate(worst: Rate | Estimate, best: Rate | Estimate, label: str) -> Plotted:
    """After an early close the line is the range: an interval of the worst case would mislead."""
    low, rate, high, most = (100 * (x or 0) for x in (worst.low, worst.rate, worst.high, best.rate))
    if most == rate:
        return Plotted(low, rate, high, label)
    return Plotted(rate, rate, most, f"{rate:.0f}% to {most:.0f}%", is_range=True)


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
def _drawn(shown: Picture) -> bytes:
    try:
        return _worker().submit(drawing.draw, shown).result()
    except BrokenExecutor:
        _worker.cache_clear()  # it was killed, so the next chart starts another
        raise


@functools.cache
def _worker() -> ProcessPoolExecutor:
    """A process of its own: a thread would share the interpreter, and slow every tap."""
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), drawing.start_worker)
