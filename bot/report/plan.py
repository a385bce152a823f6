"""A plan in words, alike on the plan card, in the shell and in reports."""

from collections.abc import Iterator
from datetime import tzinfo

from bot.report.document import Section, section
from trial import words
from trial.cases import quality
from trial.plan import Plan, PlannedTool
from trial.rubric.library import DEBUGGING
from trial.rubric.model import Rubric

_KINDS = {
    "baseline": "a plain search",
    "manual": "answers brought by people",
    "check": "the repository's tests",
}


def plan_sections(plan: Plan, zone: tzinfo) -> list[Section]:
    sizes = (f"{plan.rubric.buckets[key].label} {size:,}" for key, size in plan.cases.items())
    runs = plan.size * plan.runs * len(plan.tools)
    is_called = len(plan.manual_tools) < len(plan.tools)
    attempts = f"; up to {words.count(plan.attempts, 'attempt')} each" if is_called else ""
    parts = [
        section("Tools", *(_tool(tool, plan.rubric) for tool in plan.tools)),
        section(
            "Cases",
            f"{words.count(plan.size, 'case')}: {' · '.join(sizes)}",
            _origin(plan),
            *(f"Tests of {name}: {' '.join(repo['test'])}" for name, repo in plan.repos.items()),
        ),
        section("Bar", bar_in_words(plan)),
        section(
            "Method",
            f"{words.count(plan.runs, 'run')} per case, {runs:,} in all{attempts}.",
            *schedule(plan, zone),
            *_scoring(plan),
        ),
    ]
    return [*parts, _assistance(plan, plan.assistant)] if plan.assistant else parts


def bar_in_words(plan: Plan) -> str:
    minimum = f", {plan.minimum:g}% in every bucket" if plan.minimum else ""
    veto = f", and no {plan.rubric.veto_failure}" if plan.rubric.vetoes else ""
    return f"{plan.bar:g}% of cases{minimum}{veto}"


def identity(tool: PlannedTool) -> str:
    version = tool.version and f"version {tool.version}"
    return ", ".join(filter(None, (_KINDS.get(tool.kind, tool.kind), tool.model, version)))


def standard_split(rubric: Rubric) -> str:
    return "/".join(map(str, rubric.standard_set.values()))


def departures(plan: Plan) -> list[str]:
    """Where the set is not the standard one. Both the plan and the report say so."""
    notes = []
    if not plan.is_standard_set:
        split = "/".join(str(plan.cases[bucket]) for bucket in plan.rubric.buckets)
        notes.append(f"The set is {split}, not the standard {standard_split(plan.rubric)}.")
    if plan.old_cases:
        old = words.count(plan.old_cases, "case is", "cases are")
        notes.append(f"{old} older than {quality.OLD_DAYS} days.")
    return notes


def schedule(plan: Plan, zone: tzinfo) -> list[str]:
    lines = []
    if plan.start:
        lines.append(f"Starts {plan.start.astimezone(zone):%Y-%m-%d %H:%M} ({zone}).")
    if plan.gap and plan.runs > 1:
        lines.append(f"A case's second run waits {words.duration(plan.gap * 60)} after its first.")
    return lines


def _tool(tool: PlannedTool, rubric: Rubric) -> str:
    keys = ("temperature", "max_tokens", "max_completion_tokens")
    given = [f"{key} {tool.settings[key]:g}" for key in keys if key in tool.settings]
    if prompt := tool.settings.get("prompt"):
        is_default = prompt == rubric.prompt
        given.append("default prompt" if is_default else f"prompt “{words.shorten(prompt, 80)}”")
    if tool.settings.get("edits"):
        given.append("may edit and run tests in its checkout")
    details = f" ({', '.join(given)})" if given else ""
    return f"{tool.name}: {identity(tool)}{details}"


def _origin(plan: Plan) -> str | None:
    if plan.same_as is None:
        return None
    if plan.corrected:
        return f"The set of trial {plan.same_as}, with the corrections made since."
    return f"The same set as trial {plan.same_as}."


def _scoring(plan: Plan) -> Iterator[str]:
    rubric = plan.rubric
    judges = "a single judge" if plan.judges == 1 else f"{plan.judges} judges"
    marks = [
        f"{mark.label} (a veto)" if mark.veto else mark.label for mark in rubric.marks.values()
    ]
    named = "" if rubric.name == DEBUGGING.name else f" of the rubric {rubric.name}"
    yield f"Marks{named}: {' · '.join(marks)}."
    cards = (plan.sample or plan.size) * plan.runs * len(plan.tools) * plan.judges
    answer = "answer in the sample" if plan.assistant else "answer"
    yield (
        f"Each {answer} is scored blind by {judges}: up to {words.count(cards, 'card')} for the "
        f"team{', and tie-breaks' if plan.judges > 1 else ''}."
    )
    if plan.reuse:
        yield "An answer that people settled before, word for word, keeps its marks."


def _assistance(plan: Plan, assistant: PlannedTool) -> Section:
    rubric = plan.rubric
    if not rubric.vetoes:
        veto = None
    elif assistant.is_check:
        veto = f"Outside the sample, nobody looks for {words.one(rubric.veto_failure)}."
    else:
        veto = (
            f"People also get any other answer in which it sees {words.one(rubric.veto_failure)}, "
            "or that it fails to mark."
        )
    return section(
        "Assistant",
        f"{assistant.name}: {identity(assistant)}",
        f"It marks every answer. People score {plan.sample:,} of the {plan.size:,} cases, drawn at "
        "random at the lock, and their marks correct its rate.",
        veto,
    )
