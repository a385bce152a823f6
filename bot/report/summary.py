"""The report itself: the decision first, or progress only while the trial is open."""

from collections.abc import Iterator
from datetime import tzinfo

from bot.report import costs, decision, details, notes
from bot.report.document import Section, section, with_interval
from bot.report.plan import departures, identity, schedule
from bot.settings import Settings
from db.tables.trials import TrialState
from trial import words
from trial.answers.waiting import bring_answers
from trial.errors import Step
from trial.plan import PlannedTool
from trial.report import Progress, Report
from trial.results.figures import Figures

_BAD_CASES_SHOWN = 10


def summary(report: Report, settings: Settings, in_shell: bool = False) -> list[Section]:
    zone, plan, step = settings.timezone, report.plan, next_step(report, in_shell)
    if not report.ranking:
        about = (*facts(report, zone), *departures(plan), *notes.method_notes(report))
        return [_progress(report, settings, in_shell), section("", *about)]
    decided = decision.decision(report)
    if plan.is_screening:
        body = _screened_tools(report, settings.currency, in_shell)
    elif len(report.ranking) == 1:
        body = _one_tool(report, settings.currency)
    else:
        body = _several_tools(report, settings.currency)
    return [
        section(decided.headline, *decided.reason),
        *body,
        *bad_cases(report, _BAD_CASES_SHOWN),
        section("", *notes.method_notes(report), _judges_notes(report)),
        section("", *(f"{tool} was paused: {why}" for tool, why in report.trial.withdrawn.items())),
        # A fold shows its first lines, which name the tool and the date.
        section("", *facts(report, zone), *notes.set_notes(report), folded=True),
        *([section("Next", step)] if step else []),
    ]


def scope(report: Report) -> str:
    """Who graded how many cases, in a few words."""
    plan = report.plan
    cases = words.count(plan.size, "case")
    if plan.is_screening:
        return f"{cases}, checked by tests alone"
    if report.trial.closed_early:
        return f"{cases}, scored blind in part"
    if plan.sample and plan.sample < plan.size:
        return f"{cases}, {plan.sample:,} of them scored blind by people"
    return f"{cases}, scored blind"


def spending(done: Progress, currency: str, budget: float | None = None) -> str | None:
    """The spend so far, and the estimate for the rest."""
    if done.spent is None:
        return None
    spent = f"{'at least ' if done.uncounted_calls else ''}{words.money(done.spent, currency)}"
    of = f" of a budget of {words.money(budget, currency)}" if budget else ""
    rest = f"; about {words.money(done.to_spend, currency)} to go" if done.to_spend else ""
    unpriced = (
        f" The cost of {words.listing(done.unpriced)} is not known, and not counted: set "
        "input_price and output_price."
    )
    return f"Spent {spent}{of}{rest}.{unpriced if done.unpriced else ''}"


def next_step(report: Report, in_shell: bool = False) -> str | None:
    """What a person does now, as the chat's command or the shell's."""
    trial, number = report.trial, report.trial.id
    if trial.state == TrialState.RUNNING:
        return "`blindtrial run` works off the runs." if in_shell else None
    if trial.state == TrialState.PAUSED:
        return _after_pause(report, in_shell)
    if trial.state == TrialState.SCORING:
        return _to_score(report, in_shell)
    if not (report.ranking and report.plan.is_screening):
        return None
    if report.scored_in:
        see = "`blindtrial report {}`" if in_shell else "/report {}"
        return f"People’s verdict is trial {report.scored_in}: {see.format(report.scored_in)}."
    if not report.shortlist.tools:
        again = f"`blindtrial trial start --same-as {number}`" if in_shell else f"/rerun {number}"
        return f"Change a tool’s model or prompt, and screen these cases again with {again}."
    alone = " --judges 1" if report.judges_joined < 2 else ""
    shell = f"`blindtrial trial start --answers-of {number}{alone}`"
    start = shell if in_shell else f"/trial answers={number}"
    return f"Have people score the finalists’ answers, with no new call: {start}"


def pause_reasons(report: Report) -> Iterator[str]:
    for reason in dict.fromkeys(report.pauses.values()):
        tools = [tool for tool, its_reason in report.pauses.items() if its_reason == reason]
        yield f"{words.listing(tools)}: {reason}"


def _after_pause(report: Report, in_shell: bool) -> str:
    if report.trial.is_over_budget:
        return Step.RAISE_BUDGET.wording(in_shell)
    resume = "`blindtrial run`" if in_shell else "/resume"
    step = f"Once that is mended, {resume} goes on with blindtrial.toml and .env as they are then."
    if not report.withdrawable:
        return f"{step} If it cannot be, {Step.ABANDON.wording(in_shell)}"
    which = f"{report.trial.id} {report.withdrawable[0]}"
    withdraw = f"`blindtrial trial withdraw {which}`" if in_shell else f"/withdraw {which}"
    return f"{step} If it cannot be, {withdraw} lets the others go on without it."


def _to_score(report: Report, in_shell: bool) -> str:
    step = Step.SCORE.wording(in_shell)
    if report.plan.judges == 2 and report.judges_joined < 2:
        return f"{step} Each answer needs 2 judges; `blindtrial chat` offers to score alone."
    return step


def _progress(report: Report, settings: Settings, in_shell: bool) -> Section:
    trial, done, step = report.trial, report.progress, next_step(report, in_shell)
    errors = f", {words.count(done.run_errors, 'error')}" if done.run_errors else ""
    runs = f"Runs: {done.runs_done:,} of {done.runs:,} done{errors}."
    spent = spending(done, settings.currency, trial.budget)
    if trial.state == TrialState.ABANDONED:
        counts = " Any answer that people settled still counts in other trials of the same tool."
        results = f"It has no results.{counts if done.scores_done else ''}"
        return section(f"Trial {trial.id} was abandoned", runs, spent, results)
    hidden = "Results stay hidden until scoring closes."
    if trial.state == TrialState.SCORING:
        ties = done.ties and words.count(done.ties, "answer waits", "answers wait")
        return section(
            f"Trial {trial.id} is being scored",
            runs,
            f"Scores: {done.scores_done:,} of {done.scores:,} given, apart from tie-breaks.",
            f"{ties} for a tie-break." if ties else None,
            f"{hidden} {step}",
        )
    if trial.state == TrialState.PAUSED:
        return section(f"⏸ Trial {trial.id} is paused", runs, spent, *pause_reasons(report), step)
    if report.plan.is_screening:
        hidden = "The ranking comes when the last check has ended."
    waits = (*_waiting_for(report, in_shell), *schedule(report.plan, settings.timezone))
    return section(f"Trial {trial.id} is running", runs, spent, *waits, hidden, step)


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
    flagged = report.evidence.bad_cases
    if not flagged:
        return []
    return [
        section(
            "Bad case flags",
            f"Judges flagged {words.count(len(flagged), 'case')} for a wrong outcome or an input "
            "that gives itself away. The verdict still counts them.",
            *details.case_names(flagged, most, " in the dossier"),
            *(details.without_bad_cases(result, flagged) for result in report.tools),
        )
    ]


def _one_tool(report: Report, currency: str) -> list[Section]:
    (result,) = report.ranking
    return [
        section("Recommendation", decision.recommendation(result), *_warnings(result)),
        section("", notes.earlier_trials(result)),
        *([section("Assistant", *notes.assistance(result))] if result.assisted else []),
        section(f"By bucket{details.of_sample(result)}", *details.buckets(result)),
        section(f"Scores{details.of_sample(result)}", *details.scored(result)),
        section(
            "", *details.observed(result), *costs.price(result, currency), costs.of_cases(report)
        ),
    ]


def _several_tools(report: Report, currency: str) -> list[Section]:
    body = []
    for result in report.tools:
        body += [
            section(
                f"{decision.SIGNS[result.verdict]} {decision.says(result)}",
                decision.reason(result),
                notes.earlier_trials(result),
                *details.check_rates(result),
                *costs.price(result, currency),
                *_warnings(result),
            ),
            section(
                "",
                None if result.tool.is_baseline else decision.recommendation(result),
                decision.noise(result),
                decision.origin(result),
                *notes.assistance(result),
                *details.faults(result),
                "From the people’s sample alone:" if result.assisted else None,
                *details.buckets(result),
                *details.scored(result),
                folded=True,
            ),
        ]
    unranked = None if report.is_ranked else "Scoring closed too early to rank the tools."
    return [
        *body,
        section("Head-to-head", unranked, *details.leads(report)),
        section("", costs.of_cases(report)),
    ]


def _screened_tools(report: Report, currency: str, in_shell: bool) -> list[Section]:
    ranked = [
        section(
            f"{place}. {decision.says(result)}",
            f"Solved: {with_interval(result.overall)}",
            *costs.price(result, currency),
            # A message stays in the judges' sight, and a card says how its check failed.
            *(details.failed_checks(result) if in_shell else ()),
            *(details.faults(result) if result.runs.errors else ()),
            *_warnings(result),
        )
        for place, result in enumerate(report.tools, 1)
    ]
    leads = list(details.leads(report))
    return [*ranked, section("Head-to-head", *leads)] if leads else ranked


def _warnings(result: Figures) -> list[str]:
    return [f"⚠️ {each}" for each in (*notes.warnings(result), *notes.assistant_limits(result))]


def _judges_notes(report: Report) -> str | None:
    written = sum(bool(said.note) for a in report.evidence.answers.values() for said in a.remarks)
    return (
        f"Judges left {words.count(written, 'note')}, which the dossier holds." if written else None
    )


def _waiting_for(report: Report, in_shell: bool) -> Iterator[str]:
    plan, done = report.plan, report.progress
    if done.runs_done < done.runs:
        yield from (bring_answers(report.trial.id, tool, in_shell) for tool in plan.manual_tools)
    if done.checks_waiting:
        yield f"{words.count(done.checks_waiting, 'check is', 'checks are')} still to run."
    elif done.runs_done == done.runs and plan.assistant:
        yield f"Scoring opens once the assistant {plan.assistant.name} has marked every answer."


def _tool(tool: PlannedTool, served: list[str]) -> str:
    is_other = served and served != [tool.model] and not tool.is_baseline
    served_as = f", served as {words.listing(served, 4)}" if is_other else ""
    return f"{tool.name}: {identity(tool)}{served_as}"
