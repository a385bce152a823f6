"""A gate's result and a watch's trend in words. Every figure here is the assistant's."""

from collections.abc import Iterator, Sequence
from datetime import tzinfo
from typing import Any

from sqlmodel import Session

from bot.report.document import Section, section
from db.tables.trials import Trial
from trial import words
from trial.plan import Plan
from trial.watch import history
from trial.watch.gate_result import ChangedCase, GateResult, Outcome, ToolResult
from trial.watch.history import Look

_TREND_RUNS = 6
_OUTCOMES = {
    Outcome.WORSE: "worse",
    Outcome.NOT_WORSE: "not worse",
    Outcome.UNKNOWN: "could not tell",
}


def schedule_in_words(trial: Trial, zone: tzinfo) -> str:
    if not (trial.repeat_at and trial.repeat_days):
        return f"Trial {trial.id} has no schedule."
    every = "day" if trial.repeat_days == 1 else f"{trial.repeat_days} days"
    when = f"every {every}, next on {trial.repeat_at.astimezone(zone):%Y-%m-%d}"
    if trial.repeat_assistant:
        return (
            f"The set of trial {trial.id} is watched {when}. The assistant "
            f"{trial.repeat_assistant} marks the answers, and nobody has to score."
        )
    reuse = " Answers that people settled before keep their marks." if trial.repeat_reuse else ""
    return f"The set of trial {trial.id} will be re-run {when}.{reuse}"


def watch_sections(session: Session, trial: Trial, zone: tzinfo) -> list[Section]:
    """A re-run's report shows the watch on its original, as /report opens the newest trial."""
    looks, original = history.looks(session, trial.id), Plan.of(trial).same_as
    if not (looks or trial.repeat_at):
        source = original and session.get(Trial, original)
        return watch_sections(session, source, zone) if source and source.repeat_at else []
    schedule = schedule_in_words(trial, zone) if trial.repeat_at else "The watch has been stopped."
    if not (looks or trial.repeat_assistant):
        return [section("Schedule", schedule)]
    if not looks:
        return [section("Watch", schedule, "It has not run yet.")]
    at, last = looks[-1]
    return [
        section(
            "Watch",
            schedule,
            f"It last ran on {at.astimezone(zone):%Y-%m-%d}: {_OUTCOMES[last.outcome]}.",
            last.fault,
            *_trends(looks[-_TREND_RUNS:]),
        )
    ]


def watch_json(session: Session, trial: Trial) -> dict[str, Any] | None:
    recent = history.looks(session, trial.id)[-_TREND_RUNS:]
    if not (recent or trial.repeat_assistant):
        return None
    is_watched = trial.repeat_assistant is not None
    return {
        "assistant": trial.repeat_assistant,
        "days": trial.repeat_days if is_watched else None,
        "next_at": trial.repeat_at.isoformat() if is_watched and trial.repeat_at else None,
        "runs": [
            {"at": at.isoformat(), "outcome": result.outcome} | result.figures()
            for at, result in recent
        ],
    }


def _trends(looks: Sequence[Look]) -> Iterator[str]:
    by_look = [{tool.name: tool for tool in look.result.tools} for look in looks]
    newest = {name: tool for tools in by_look for name, tool in tools.items()}
    for name, tool in newest.items():
        steps = [_step(tools.get(name)) for tools in by_look]
        yield (
            f"Trend of {name}, in cases of {tool.cases:,} that the assistant calls correct: "
            f"{' → '.join(steps)} (the trial's answers: {tool.correct_before:,}). Not a verdict."
        )


def _step(tool: ToolResult | None) -> str:
    return f"{tool.correct_now:,}" if tool and tool.outcome is not Outcome.UNKNOWN else "?"


def headline(result: GateResult) -> str:
    worse = [tool.name for tool in result.tools if tool.outcome is Outcome.WORSE]
    names, since = worse or [tool.name for tool in result.tools], f"than in trial {result.trial}"
    subject = f"{words.listing(names)} {'is' if len(names) == 1 else 'are'}"
    if worse:
        return f"❌ {subject} worse {since}, by more than noise."
    if result.outcome is Outcome.UNKNOWN:
        return f"⚠️ The check against trial {result.trial} could not tell."
    no_worse = f"{subject} no worse {since}, beyond what noise explains"
    if any(tool.has_more_vetoes for tool in result.tools):
        return f"⚠️ {no_worse}, but more answers fail a veto."
    if not all(tool.can_fail for tool in result.tools):
        return f"⚠️ {no_worse}, but too few cases were correct to show a drop."
    return f"✅ {no_worse}."


def gate_sections(result: GateResult, most_cases: int) -> list[Section]:
    if result.fault:
        return [section("", result.fault)]
    whose = f"These marks are from the assistant {result.assistant} alone, and give no verdict."
    tools = [section(tool.name, *tool_lines(tool, most_cases)) for tool in result.tools]
    return [*tools, section("", whose)]


def tool_lines(tool: ToolResult, most_cases: int) -> Iterator[str]:
    yield (
        f"{tool.correct_now}/{tool.cases} cases correct now, and {tool.correct_before}/{tool.cases}"
        f" before: {tool.fixed} fixed, {tool.broken} broken ({words.p_value(tool.p_value)})."
    )
    if tool.model_changed:
        before = words.listing(tool.served_before) or "none"
        yield f"The served model changed from {before} to {words.listing(tool.served_now)}."
    if tool.run_errors:
        yield f"{tool.run_errors:,} of {words.count(tool.runs, 'run')} got no answer."
    if tool.unreadable:
        decides = tool.outcome is Outcome.UNKNOWN and tool.run_errors < tool.runs
        yield (
            f"The assistant gave no readable marks for {words.count(tool.unreadable, 'answer')}"
            f"{', which leaves the outcome open. Try another assistant' if decides else ''}."
        )
    if tool.has_more_vetoes:
        yield (
            f"The assistant fails a veto on {words.count(tool.vetoes_now, 'answer')}, and did on "
            f"{tool.vetoes_before:,} before. Have people look."
        )
    if tool.outcome is Outcome.NOT_WORSE and not tool.can_fail:
        yield "Too few cases were correct before for any drop to exceed noise: this shows nothing."
    yield from _cases("Broken", tool.broken_cases, most_cases)
    yield from _cases("Fixed", tool.fixed_cases, most_cases)


def _cases(change: str, cases: Sequence[ChangedCase], most: int) -> Iterator[str]:
    for case in cases[:most]:
        title, reason = words.shorten(case.title, 60), words.shorten(case.reason, 160)
        yield f"{change}: case {case.case}, {title}. {reason}".rstrip()
    if len(cases) > most:
        yield f"{change}: {len(cases) - most:,} more."
