"""Schedules, and a watch's trend, in words. Every figure here is the assistant's."""

from collections.abc import Iterator, Sequence
from datetime import tzinfo
from typing import Any

from sqlmodel import Session

from bot.report.document import Section, section
from db.tables.trials import Trial
from trial import watch, words
from trial.plan import Plan
from trial.results.gate import Doubt, GatedTool, Outcome
from trial.watch import WatchResult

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


def stopped_in_words(session: Session, number: int, stopped: Trial | None) -> str:
    if stopped is None:
        told = f"Trial {number} has no schedule, so nothing was stopped."
    elif stopped.id == number:
        told = f"The schedule of trial {number} is stopped."
    else:
        told = f"Trial {number} is a re-run of trial {stopped.id}, whose schedule is now stopped."
    others = [trial.id for trial in watch.scheduled(session)]
    return f"{told} Still on a schedule: trial {words.listing(others)}." if others else told


def watch_sections(session: Session, trial: Trial, zone: tzinfo) -> list[Section]:
    """A re-run's report shows the watch on its original, as /report opens the newest trial."""
    runs, original = watch.history(session, trial.id), Plan.of(trial).same_as
    if not (runs or trial.repeat_at):
        source = original and session.get(Trial, original)
        return watch_sections(session, source, zone) if source and source.repeat_at else []
    schedule = schedule_in_words(trial, zone) if trial.repeat_at else "The watch has been stopped."
    if not (runs or trial.repeat_assistant):
        return [section("Schedule", schedule)]
    if not runs:
        return [section("Watch", schedule, "It has not run yet.")]
    at, last = runs[-1]
    return [
        section(
            "Watch",
            schedule,
            f"It last ran on {at.astimezone(zone):%Y-%m-%d}: {_OUTCOMES[last.outcome]}.",
            last.fault,
            *_trends(runs[-_TREND_RUNS:]),
        )
    ]


def watch_json(session: Session, trial: Trial) -> dict[str, Any] | None:
    recent = watch.history(session, trial.id)[-_TREND_RUNS:]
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


def _trends(runs: Sequence[WatchResult]) -> Iterator[str]:
    by_run = [{tool.name: tool for tool in run.result.tools} for run in runs]
    newest = {name: tool for tools in by_run for name, tool in tools.items()}
    for name, tool in newest.items():
        steps = [_step(tools.get(name)) for tools in by_run]
        yield (
            f"Trend of {name}, in cases of {tool.cases:,} that the assistant calls correct: "
            f"{' → '.join(steps)} (the trial's answers: {tool.correct_before:,}). Not a verdict."
        )


def _step(tool: GatedTool | None) -> str:
    is_sound = tool and (tool.outcome is not Outcome.UNKNOWN or tool.doubt is Doubt.TOO_FEW_CASES)
    return f"{tool.correct_now:,}" if tool and is_sound else "?"
