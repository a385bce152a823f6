"""A gate's result in words, as JSON and as JUnit XML; and schedules, with a watch's trend."""

import re
from collections.abc import Iterator, Sequence
from datetime import tzinfo
from typing import Any
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from sqlmodel import Session

from bot.report.document import Section, section
from bot.report.plan import own_work, rubric_kept
from db.tables.trials import Trial
from trial import watch, words
from trial.plan import Plan
from trial.planning.proposal import Proposal
from trial.results.gate import (
    DEFAULT_MARGIN,
    ChangedCase,
    GateDoubt,
    GatedTool,
    GateOutcome,
    GateResult,
    are_enough,
)
from trial.text import excerpts
from trial.watch import WatchResult

_NOT_IN_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")
_ELEMENTS = {GateOutcome.WORSE: "failure", GateOutcome.UNKNOWN: "error"}
_TREND_RUNS = 6
_OUTCOMES = {
    GateOutcome.WORSE: "worse",
    GateOutcome.NOT_WORSE: "not worse",
    GateOutcome.UNKNOWN: "could not tell",
}


def gate_warnings(proposal: Proposal, margin: float = DEFAULT_MARGIN) -> Iterator[str]:
    yield from own_work(proposal.plan)
    yield from rubric_kept(proposal)
    if not are_enough(proposal.plan.size, margin):
        yield (
            f"With {words.count(proposal.plan.size, 'case')}, even the very same answers cannot "
            f"rule out a fall of {margin:g} points. Use a trial with more cases."
        )


def headline(result: GateResult) -> str:
    since, fall = f"in trial {result.trial}", f"fall of {result.margin:g} points"
    if vetoed := [tool.name for tool in result.tools if tool.new_vetoes]:
        return f"❌ {_subject(vetoed)} worse than {since}: a case has a new veto."
    if worse := [tool.name for tool in result.tools if tool.outcome is GateOutcome.WORSE]:
        return f"❌ {_subject(worse)} worse than {since}, by more than noise."
    if falls := [_fall(tool) for tool in result.tools if _has_fallen(tool)]:
        fell = f"Since trial {result.trial}, {words.listing(falls)}"
        return f"⚠️ {fell}. The gate could not tell whether that is noise."
    if result.outcome is GateOutcome.UNKNOWN:
        return f"⚠️ The gate could not tell whether a tool is worse than {since}."
    names = words.listing(tool.name for tool in result.tools)
    return f"✅ For {names}, a {fall} since trial {result.trial} is ruled out."


def _has_fallen(tool: GatedTool) -> bool:
    """Missing answers and unreadable marks lower the count too, but are no fall."""
    is_counted = tool.doubt not in (GateDoubt.NO_ANSWERS, GateDoubt.UNREADABLE_MARKS)
    return tool.outcome is GateOutcome.UNKNOWN and is_counted and tool.broken > tool.fixed


def _fall(tool: GatedTool) -> str:
    before, now = (f"{correct}/{tool.cases}" for correct in (tool.correct_before, tool.correct_now))
    return f"{tool.name} fell from {before} to {now}"


def _subject(names: Sequence[str]) -> str:
    return f"{words.listing(names)} {'is' if len(names) == 1 else 'are'}"


def gate_sections(result: GateResult, most_cases: int) -> list[Section]:
    if result.fault:
        return [section("", result.fault)]
    tools = [section(tool.name, *_tool_lines(result, tool, most_cases)) for tool in result.tools]
    whose = f"These marks are from the assistant {result.assistant} alone, and give no verdict."
    unseen = None if result.looks_for_vetoes else "Tests cannot see a veto, so none was looked for."
    return [*tools, section("", whose, unseen)]


def _tool_lines(result: GateResult, tool: GatedTool, most_cases: int) -> Iterator[str]:
    if tool.new_vetoes:
        yield f"It has a new veto in {words.count(tool.new_vetoes, 'case')}. Have people look."
    if tool.doubt:
        yield _doubt(result, tool)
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
        yield f"The assistant gave no readable marks for {words.count(tool.unreadable, 'answer')}."
    yield from _cases("New veto", tool.vetoed_cases, most_cases)
    broken = [case for case in tool.broken_cases if case not in tool.vetoed_cases]
    yield from _cases("Broken", broken, most_cases)
    yield from _cases("Fixed", tool.fixed_cases, most_cases)


def _doubt(result: GateResult, tool: GatedTool) -> str:
    match tool.doubt:
        case GateDoubt.NO_ANSWERS:
            return "No run got an answer. See that the tool is up."
        case GateDoubt.LENIENT_ASSISTANT:
            return (
                f"The assistant passed {result.decoys_passed} of {result.decoys} answers that were "
                "given to other cases, so its passes show nothing. Try another assistant."
            )
        case GateDoubt.UNREADABLE_MARKS:
            return "Unreadable marks may hide a fall or a veto. Try again, or another assistant."
        case GateDoubt.BLIND_ASSISTANT:
            return (
                "The assistant passes what the team found correct no more often than what is "
                "wrong, so a fall would not show. Try another assistant."
            )
    few = f"The cases are too few to rule out a fall of {result.margin:g} points"
    reach = f"; they rule out one of {tool.margin_needed}" if tool.margin_needed else ""
    if tool.sight == 1:
        return f"{few}{reach}. Use a trial with more cases."
    return (
        f"{few}{reach}. Going by the assistant's mistakes, about {tool.sight:.0%} of a fall would "
        "show in its marks. Use a trial with more cases, or a better assistant."
    )


def _cases(change: str, cases: Sequence[ChangedCase], most: int) -> Iterator[str]:
    for case in cases[:most]:
        title, reason = excerpts.one_line(case.title, 60), excerpts.one_line(case.reason, 160)
        yield f"{change}: case {case.case}, {title}. {reason}".rstrip()
    if len(cases) > most:
        yield f"{change}: {len(cases) - most:,} more."


def gate_json(result: GateResult) -> dict[str, Any]:
    """The top-level figures are those of the tool that did worst, and null after a fault."""
    worst = result.worst
    return {
        "outcome": result.outcome,
        "tool": worst and worst.name,
        "fixed": worst and worst.fixed,
        "broken": worst and worst.broken,
        "p_value": worst and worst.p_value,
    } | result.model_dump(mode="json")


def junit(result: GateResult) -> bytes:
    """A test for each tool and none for a case: one broken case must not turn a build red."""
    suite = Element("testsuite", name=f"blindtrial gate {result.trial}")
    if result.fault:
        _add_test(suite, "the gate can run", GateOutcome.UNKNOWN, [result.fault])
    for tool in result.tools:
        name = f"{tool.name} is no worse than in trial {result.trial}"
        _add_test(suite, name, tool.outcome, list(_tool_lines(result, tool, tool.cases)))
    counts = {
        "tests": str(len(suite)),
        "failures": str(len(suite.findall("testcase/failure"))),
        "errors": str(len(suite.findall("testcase/error"))),
    }
    suite.attrib |= counts | {"skipped": "0"}
    suites = Element("testsuites", counts)
    suites.append(suite)
    indent(suites)
    document: bytes = tostring(suites, encoding="utf-8", xml_declaration=True)
    return document


def _add_test(suite: Element, name: str, outcome: GateOutcome, lines: list[str]) -> None:
    lines = [_NOT_IN_XML.sub("", line) for line in lines]
    test = SubElement(suite, "testcase", classname="blindtrial.gate", name=name)
    if outcome in _ELEMENTS:
        SubElement(test, _ELEMENTS[outcome], message=lines[0]).text = "\n".join(lines)
    else:
        SubElement(test, "system-out").text = "\n".join(lines)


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
    is_sound = tool and (
        tool.outcome is not GateOutcome.UNKNOWN or tool.doubt is GateDoubt.TOO_FEW_CASES
    )
    return f"{tool.correct_now:,}" if tool and is_sound else "?"
