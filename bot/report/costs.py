"""What a trial took in money and time, in words."""

from collections.abc import Iterator

from bot.report.document import Section, section
from trial import words
from trial.report import MINUTES_PER_CASE, Report
from trial.results.figures import Figures
from trial.results.usage import Spending


def per_correct_case(result: Figures, currency: str) -> str:
    """Unsettled cases can only lower it, and uncounted calls only raise it."""
    cost, usage = result.cost_per_correct_case, result.usage
    if usage.cost is None or (result.unscored and (cost is None or usage.uncounted_calls)):
        return "not known"
    if cost is None:
        return "none correct"
    amount = words.money(cost, currency)
    if result.unscored or usage.uncounted_calls:
        return f"at {'most' if result.unscored else 'least'} {amount}"
    return f"about {amount}" if result.estimate.uses_assistant else amount


def time_per_answer(result: Figures) -> str:
    median = result.usage.median_seconds
    return "not known" if median is None else words.duration(median)


def price(result: Figures, currency: str) -> Iterator[str]:
    """A screening is read for cost and time, so there they come with their intervals."""
    is_screening = result.plan.is_screening
    if costs := result.cost_interval:
        ends = f" [{'–'.join(words.money(end, currency) for end in costs)}]" if is_screening else ""
        yield f"Cost per correct case: {per_correct_case(result, currency)}{ends}"
    if times := result.usage.seconds_interval:
        ends = f" [{'–'.join(map(words.duration, times))}]" if is_screening else ""
        yield f"Time per answer: {time_per_answer(result)}{ends}"


def of_tool(result: Figures, currency: str) -> Section:
    lines = list(_usage(result.usage, currency))
    if result.usage.cost is not None:
        lines.append(f"Per correct case: {per_correct_case(result, currency)}")
    return section(f"Time and cost of {result.tool.name}", *lines)


def of_scoring(report: Report, currency: str) -> Iterator[Section]:
    seconds, assistant, spent = report.judge_seconds, report.plan.assistant, report.assistant_usage
    if assistant and spent and not assistant.is_check:
        yield section(f"Time and cost of the assistant {assistant.name}", *_usage(spent, currency))
    if report.ranking and not report.plan.is_screening:
        judging = "no data" if seconds is None else f"{words.duration(seconds)}, measured"
        yield section("People’s time", f"Judging: {judging}", of_cases(report))


def of_cases(report: Report) -> str:
    written, mined = report.written_cases, words.count(report.repo_cases, "case")
    if not written:
        return f"Build cost: {mined} mined from a repository, and none written by hand"
    minutes = written * MINUTES_PER_CASE
    return (
        f"Build cost: {words.count(written, 'case')} × {MINUTES_PER_CASE} min = {minutes:,} min = "
        f"{minutes / 60:g} h, one-time{f', and {mined} mined' if report.repo_cases else ''}"
    )


def _usage(usage: Spending, currency: str) -> Iterator[str]:
    if usage.input_tokens is not None and usage.output_tokens is not None:
        cached = f" ({usage.cached_tokens:,} of them cached)" if usage.cached_tokens else ""
        yield f"Tokens: {usage.input_tokens:,} in{cached}, {usage.output_tokens:,} out"
    if usage.median_seconds is not None and usage.p95_seconds is not None:
        median, slow = words.duration(usage.median_seconds), words.duration(usage.p95_seconds)
        yield f"Time per answer: median {median}, 95th percentile {slow}"
    if usage.cost is None:
        yield "Cost: not known. It takes a reported cost, or tokens and prices, for every answer."
        return
    cost, uncounted = words.money(usage.cost, currency), words.count(usage.uncounted_calls, "call")
    if usage.uncounted_calls:
        yield f"Cost in all: at least {cost}, since {uncounted} broke off and went uncounted"
    else:
        yield f"Cost in all: {cost}, with every attempt"
