"""What the one chart shows: each rate with its interval, against the bar."""

import functools
import json
import multiprocessing
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor

from bot.report import advice, drawing
from bot.report.decision import SAYS, decision, shortfall
from bot.report.drawing import Picture, Point, ToolLine
from trial import words
from trial.results.assisted import Estimate
from trial.results.figures import Figures
from trial.results.report import Report
from trial.stats import Rate


def chart(report: Report) -> bytes:
    """A PNG of a closed trial."""
    return _drawn(json.dumps(picture(report)))


def picture(report: Report) -> Picture:
    tools, rubric = report.tools, report.plan.rubric
    held = [key for key, rate in tools[0].buckets.items() if rate.total]
    buckets = {rubric.buckets[key].label: [_bucket(each, key) for each in tools] for key in held}
    return Picture(
        title=f"Trial {report.trial.id}: {decision(report).sentence}",
        bar=report.plan.bar,
        tools=[_tool(each) for each in tools],
        buckets=buckets if len(buckets) > 1 else {},
        key=list(_key(report)),
    )


def _tool(result: Figures) -> ToolLine:
    if result.estimate.uses_assistant:
        label = f"about {advice.estimated(result, result.estimate)}"
    else:
        label = words.rate(result.overall)
    return ToolLine(
        name=result.tool.name,
        verdict=result.verdict,
        status=": ".join(filter(None, (SAYS[result.verdict], shortfall(result)))),
        overall=_point(result.estimate, result.best_estimate, label),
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
