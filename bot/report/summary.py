"""The report itself: the decision first, or progress only while the trial is open."""

from collections.abc import Iterator
from datetime import tzinfo

from bot.report import advice, figure_lines, notes
from bot.report.decision import SIGNS, decision, says
from bot.report.details import case_name
from bot.report.document import Section, section
from bot.report.plan import departures, identity, schedule
from bot.settings import Settings
from db.tables.trials import TrialState
from trial import words
from trial.plan import PlannedTool
from trial.results.figures import Figures
from trial.results.report import MINUTES_PER_CASE, Report

_BAD_CASES_SHOWN = 10


def summary(report: Report, settings: Settings) -> list[Section]:
    zone = settings.timezone
    if not report.ranking:
        return [progress(report, zone), section("", *facts(report, zone), *departures(report.plan))]
    decided = decision(report)
    if len(report.ranking) == 1:
        body = _one_tool(report, settings.currency)
    else:
        body = _several_tools(report, settings.currency)
    return [
        section(decided.headline, *decided.reason),
        *body,
        *bad_cases(report, _BAD_CASES_SHOWN),
        section("", *notes.method_notes(report), _judges_notes(report)),
        # A fold shows its first lines, which name the tool and the date.
        section("", *facts(report, zone), *notes.set_notes(report), folded=True),
    ]


def progress(report: Report, zone: tzinfo) -> Section:
    trial, done = report.trial, report.progress
    errors = f", {words.count(done.run_errors, 'error')}" if done.run_errors else ""
    runs = f"Runs: {done.runs_done:,} of {done.runs:,} done{errors}."
    if trial.state == TrialState.ABANDONED:
        return section(f"Trial {trial.id} was abandoned", runs, "It has no results.")
    hidden = "Results stay hidden until scoring closes."
    if trial.state == TrialState.SCORING:
        return section(
            f"Trial {trial.id} is being scored",
            runs,
            f"Scores: {done.scores_done:,} of {done.scores:,} given, apart from tie-breaks.",
            f"{words.count(done.ties, 'answer waits', 'answers wait')} for a tie-break."
            if done.ties
            else None,
            f"{hidden} Send /score to do your share.",
        )
    if trial.state == TrialState.PAUSED:
        reasons = (f"{tool}: {reason}" for tool, reason in report.pauses.items())
        step = "Once that is mended, /resume or `blindtrial run` goes on."
        return section(f"⏸ Trial {trial.id} is paused", runs, *reasons, step)
    waits = (*_waiting_for(report), *schedule(report.plan, zone))
    return section(f"Trial {trial.id} is running", runs, *waits, hidden)


def facts(report: Report, zone: tzinfo) -> list[str]:
    trial, plan = report.trial, report.plan
    tools = [_tool(tool, report.served_models[tool.name]) for tool in plan.tools]
    if plan.assistant:
        tools.append(f"Assistant {_tool(plan.assistant, [])}")
    started = f"Started {trial.started_at.astimezone(zone):%Y-%m-%d}"
    ended = "closed early" if trial.closed_early else trial.state
    closed = f", {ended} {trial.closed_at.astimezone(zone):%Y-%m-%d}" if trial.closed_at else ""
    again = f" · re-run of trial {plan.same_as}" if plan.same_as else ""
    return [*tools, f"{started}{closed}{again} · plan {trial.plan_hash[:12]}"]


def bad_cases(report: Report, most: int) -> list[Section]:
    """Names up to `most` of them."""
    flagged = report.bad_cases
    if not flagged:
        return []
    return [
        section(
            "Bad case flags",
            f"Judges flagged {words.count(len(flagged), 'case')} for a wrong outcome or an input "
            "that gives itself away. The verdict still counts them.",
            *(case_name(case) for case in flagged[:most]),
            f"…and {len(flagged) - most:,} more in the dossier."
            if 0 < most < len(flagged)
            else None,
            *map(figure_lines.without_bad_cases, report.tools),
        )
    ]


def build_cost(report: Report) -> str:
    size = report.plan.size
    mined = (
        f" ({report.repo_cases:,} were mined, which takes far less)" if report.repo_cases else ""
    )
    return (
        f"Build cost: {words.count(size, 'case')} × {MINUTES_PER_CASE} min = "
        f"{size * MINUTES_PER_CASE:,} min = {report.build_hours:g} h, one-time{mined}"
    )


def _one_tool(report: Report, currency: str) -> list[Section]:
    (result,) = report.ranking
    return [
        section("Recommendation", advice.recommendation(result), *_warnings(result)),
        *([section("Assistant", *notes.assistance(result))] if result.assisted else []),
        section(f"By bucket{figure_lines.of_sample(result)}", *figure_lines.buckets(result)),
        section(f"Scores{figure_lines.of_sample(result)}", *figure_lines.scored(result)),
        section("", *figure_lines.observed(result), *_price(result, currency), build_cost(report)),
    ]


def _several_tools(report: Report, currency: str) -> list[Section]:
    body = []
    for result in report.tools:
        body += [
            section(
                f"{SIGNS[result.verdict]} {says(result)}",
                advice.reason(result),
                *figure_lines.checks(result),
                *_price(result, currency),
                *_warnings(result),
            ),
            section(
                "",
                None if result.tool.is_baseline else advice.recommendation(result),
                advice.noise(result),
                *notes.assistance(result),
                "From the people’s sample alone:" if result.assisted else None,
                *figure_lines.buckets(result),
                *figure_lines.scored(result),
                *figure_lines.faults(result),
                folded=True,
            ),
        ]
    unranked = None if report.is_ranked else "Scoring closed too early to rank the tools."
    return [
        *body,
        section("Head-to-head", unranked, *figure_lines.leads(report)),
        section("", build_cost(report)),
    ]


def _warnings(result: Figures) -> list[str]:
    return [f"⚠️ {each}" for each in (*notes.warnings(result), *notes.assistant_limits(result))]


def _price(result: Figures, currency: str) -> Iterator[str]:
    if result.cost_per_correct_case is not None:
        yield f"Cost per correct case: {figure_lines.cost_per_correct_case(result, currency)}"
    if result.usage.median_seconds is not None:
        yield f"Time per answer: {figure_lines.time_per_answer(result)}"


def _judges_notes(report: Report) -> str | None:
    written = len([remark for remark in report.remarks if remark.note])
    return (
        f"Judges left {words.count(written, 'note')}, which the dossier holds." if written else None
    )


def _waiting_for(report: Report) -> Iterator[str]:
    plan, done = report.plan, report.progress
    if done.runs_done < done.runs and plan.manual_tools:
        yield (
            f"People bring the answers of {words.listing(plan.manual_tools)}: send /answer in "
            "private, or use `blindtrial answers import`."
        )
    if done.runs_done == done.runs and plan.assistant:
        yield f"Scoring opens once the assistant {plan.assistant.name} has marked every answer."


def _tool(tool: PlannedTool, served: list[str]) -> str:
    is_other = served and served != [tool.model] and not tool.is_baseline
    served_as = f", served as {words.listing(served, 4)}" if is_other else ""
    return f"{tool.name}: {identity(tool)}{served_as}"
