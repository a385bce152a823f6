"""A plan in words, with what it has to be warned of: alike in chat, shell and reports."""

from collections.abc import Iterator, Sequence
from datetime import tzinfo
from typing import Any

from bot.report.document import Section, section
from trial import words
from trial.cases import quality
from trial.plan import Plan, PlannedTool
from trial.planning.proposal import Proposal
from trial.rubric.library import DEBUGGING
from trial.rubric.model import Rubric
from trial.text import excerpts
from trial.tools.base import EDITS_APPROVED
from trial.tools.fields import paragraphs

_KINDS = {
    "baseline": "a plain search",
    "manual": "answers brought by people",
    "check": "the repository's tests",
}


def plan_sections(plan: Plan, zone: tzinfo) -> list[Section]:
    runs = plan.size * plan.runs * len(plan.tools)
    is_called = len(plan.manual_tools) < len(plan.tools) and not plan.answers_of
    attempts = f"; up to {words.count(plan.attempts, 'attempt')} each" if is_called else ""
    parts = [
        section("Tools", *(_tool(tool, plan.rubric) for tool in plan.tools)),
        section(
            "Cases",
            by_bucket(plan),
            _origin(plan),
            _copies(plan),
            *(line for name, repo in plan.repos.items() for line in _repository(name, repo)),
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
    return f"{plan.bar:g}% of cases{minimum}{'' if plan.is_screening else veto}"


def identity(tool: PlannedTool) -> str:
    version = tool.version and f"version {tool.version}"
    kind = tool.settings.get("preset") or _KINDS.get(tool.kind, tool.kind)
    if tool.kind == "harbor":
        kind = f"{tool.settings['agent']} on Harbor"
    return ", ".join(filter(None, (kind, tool.model, version)))


def standard_split(rubric: Rubric) -> str:
    return "/".join(map(str, rubric.standard_set.values()))


def by_bucket(plan: Plan) -> str:
    sizes = (f"{plan.rubric.buckets[key].label} {size:,}" for key, size in plan.cases.items())
    return f"{words.count(plan.size, 'case')}: {' · '.join(sizes)}"


def departures(plan: Plan, in_json: bool = False) -> list[str]:
    """Where the set is not the standard one. Both the plan and the report say so.

    A screening takes what mining found. JSON has the buckets' names in its plan.
    """
    notes = []
    if not (plan.is_standard_set or plan.check_decides):
        split = "/".join(str(plan.cases[bucket]) for bucket in plan.rubric.buckets)
        labels = " / ".join(bucket.label for bucket in plan.rubric.buckets.values())
        of = "" if in_json else f" cases of {labels}"
        notes.append(f"The set is {split}, not the standard {standard_split(plan.rubric)}{of}.")
    if plan.old_cases:
        old = words.count(plan.old_cases, "case is", "cases are")
        notes.append(f"{old} older than {quality.OLD_DAYS} days: a model may know a public fix.")
    return notes


def safeguards_off(plan: Plan) -> Iterator[str]:
    """The plan, the report and the brief all say so."""
    if plan.unsealed:
        yield (
            f"Not sealed (sandbox = false): {words.listing(plan.unsealed)}. Without a seal a tool "
            "can read the known outcomes and the real fix."
        )
    for name, repo in plan.repos.items():
        if repo.get("sandbox") is False:
            yield f"Not sealed (sandbox = false): the tests of {name}, which run the tools’ code."
        if "other_tests" in repo:
            yield f"other_tests narrows the check of {name}, so a fix may break the rest unseen."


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
        is_default = prompt in (rubric.prompt, paragraphs(rubric.prompt, EDITS_APPROVED))
        given.append(
            "default prompt" if is_default else f"prompt “{excerpts.one_line(prompt, 80)}”"
        )
    if tool.settings.get("edits"):
        given.append("may edit and run tests in its checkout")
    if hosts := tool.settings.get("hosts"):
        given.append(f"may reach {words.listing(hosts)}")
    details = f" ({', '.join(given)})" if given else ""
    return f"{tool.name}: {identity(tool)}{details}"


def _repository(name: str, repo: dict[str, Any]) -> Iterator[str]:
    yield f"Tests of {name}: {' '.join(repo['test'])}"
    if kept := repo.get("not_secret"):
        yield f"Agents get these files as they are (not_secret): {words.listing(kept)}"


def _copies(plan: Plan) -> str | None:
    groups = [f"{words.listing(rest)} (of case {first})" for first, *rest in plan.copies]
    return f"Left out as copies: {'; '.join(groups)}." if groups else None


def _origin(plan: Plan) -> str | None:
    if plan.answers_of:
        return f"The cases and answers of screening {plan.answers_of}."
    if plan.same_as is None:
        return None
    if plan.corrected:
        return f"The set of trial {plan.same_as}, with the corrections made since."
    return f"The same set as trial {plan.same_as}."


def _scoring(plan: Plan) -> Iterator[str]:
    rubric = plan.rubric
    if plan.is_screening:
        yield "A screening: the repository’s tests rank the tools. Tests alone pass no tool."
        return
    judges = "a single judge" if plan.judges == 1 else f"{plan.judges} judges"
    marks = [
        f"{mark.label} (a veto)" if mark.veto else mark.label for mark in rubric.marks.values()
    ]
    named = "" if rubric.name == DEBUGGING.name else f" of the rubric {rubric.name}"
    yield f"Marks{named}: {' · '.join(marks)}."
    answer = "answer in the sample" if plan.assistant else "answer"
    ties = ", with a tie-break if they differ" if plan.judges > 1 else ""
    yield f"Each {answer} is scored blind by {judges}{ties}."
    if plan.answers_of:
        one_tap = f", and takes one tap: is there {words.one(rubric.veto_failure)}?"
        yield f"An answer whose check failed is lost already{one_tap if rubric.vetoes else '.'}"
    if plan.reuse:
        yield "An answer that people settled before, word for word, keeps its marks."


def _assistance(plan: Plan, assistant: PlannedTool) -> Section:
    rubric = plan.rubric
    if not rubric.vetoes:
        veto = None
    elif assistant.is_check:
        veto = (
            f"Tests cannot see {words.one(rubric.veto_failure)}, so if a tool would pass, one "
            "judge then looks for one in each of its other answers, with one tap."
        )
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


def corrected_since(plan: Plan, edited: Sequence[int], to_correct: str) -> Iterator[str]:
    if edited:
        subject = "Case {} was" if len(edited) == 1 else "Cases {} were"
        yield (
            f"{subject.format(words.listing(edited))} corrected after trial {plan.same_as}, and "
            f"judges would see the old version. To change that, {to_correct}."
        )


def rubric_kept(proposal: Proposal) -> Iterator[str]:
    if proposal.rubric_changed:
        yield (
            f"The rubric {proposal.plan.rubric.name} has changed in the settings. Its marks and "
            f"default prompt stay as trial {proposal.plan.same_as} locked them; to try another "
            "prompt, set it on the tool."
        )


def own_work(plan: Plan) -> Iterator[str]:
    own = _signs(plan.assistant) if plan.assistant else set()
    if tools := [tool.name for tool in plan.tools if _signs(tool) & own]:
        yield (
            f"The assistant is the model on trial ({words.listing(tools)}). Models tend to favour "
            "their own answers and to miss their own mistakes, so another would be worth more."
        )


def _signs(tool: PlannedTool) -> set[tuple[str, str]]:
    """Two tools that share one of these are the same model."""
    signs = {("name", tool.name)}
    if tool.model:
        # A gateway puts the provider before the model, as in "openai/gpt-4o".
        signs.add(("model", tool.model.casefold().rpartition("/")[2]))
    elif way_in := tool.settings.get("command") or tool.settings.get("url"):
        signs.add(("way in", str(way_in)))
    return signs
