"""From an owner's choices, and what the settings hold, to a plan that is ready to lock."""

import asyncio
from collections import Counter
from collections.abc import Sequence
from datetime import date
from typing import Any, NamedTuple

from sqlmodel import Session

from db.tables.trials import Trial
from trial import trials, words
from trial.cases import quality
from trial.errors import Refused, Step
from trial.graders.assistant import instructions
from trial.plan import Plan, PlannedTool
from trial.planning import picking
from trial.planning.choices import Choices
from trial.planning.picking import CaseSet, PickedCase
from trial.report import report
from trial.rubric.library import DEBUGGING, Rubrics
from trial.rubric.model import Rubric
from trial.tools.toolbox import Toolbox
from trial.workspace import seal

DEFAULT_SAMPLE = 40


class Proposal(NamedTuple):
    choices: Choices
    plan: Plan
    picked: CaseSet
    rubric_changed: bool  # a re-run's rubric is no longer the one in the settings


def propose(
    session: Session, choices: Choices, toolbox: Toolbox, rubrics: Rubrics, today: date
) -> Proposal:
    """Slow, since a tool may be asked for its version: call it outside a transaction."""
    source = None if choices.source is None else trials.get(session, choices.source)
    rubric = _kept(source, choices) if source else rubrics.get(choices.rubric or DEBUGGING.name)
    assistance = planned_assistance(toolbox, choices.assistant, rubric)
    if source and choices.answers_of is not None:
        tools, screening = _finalists(session, source, choices), Plan.of(source)
        picked = picking.same_set(session, source, choices)
        repos, screened = screening.repos, len(screening.tools)
    else:
        tools = asyncio.run(toolbox.planned(choices.tools, rubric.prompt))
        if source:
            picked = picking.same_set(session, source, choices)
        else:
            picked = picking.new_set(session, rubric, choices)
        repos, screened = _repos(toolbox, tools, picked.cases), None
    sizes = Counter(case.bucket for case in picked.cases)
    plan = Plan(
        **choices.terms,
        **assistance,
        tools=tools,
        rubric=rubric,
        cases={bucket: sizes[bucket] for bucket in rubric.buckets},
        old_cases=len([case for case in picked.cases if quality.is_old(case.date, today)]),
        set_hash=picked.hash,
        same_as=choices.same_as,
        answers_of=choices.answers_of,
        screened=screened,
        copies=picked.copies,
        corrected=choices.corrected and bool(picked.edited),
        reuse=choices.reuse,
        sample=_sample_size(choices, len(picked.cases)),
        repos=repos,
    )
    _require_checks(plan, picked.cases)
    return Proposal(choices, plan, picked, rubrics.by_name.get(rubric.name, rubric) != rubric)


def planned_assistance(toolbox: Toolbox, name: str | None, rubric: Rubric) -> dict[str, Any]:
    """The fields of a plan that lock its assistant. Slow, as `propose` is."""
    assistant = asyncio.run(toolbox.planned_assistant(name)) if name else None
    prompt = instructions(rubric) if assistant and not assistant.is_check else None
    return {"assistant": assistant, "assistant_prompt": prompt}


def _kept(source: Trial, choices: Choices) -> Rubric:
    """The rubric of the trial that the choices build on. They may change neither it nor the bar."""
    before = Plan.of(source)
    sequel = "A re-run" if choices.answers_of is None else "Scoring a screening"
    if choices.rubric not in (None, before.rubric.name):
        raise Refused(
            f"{sequel} keeps the rubric of trial {source.id}, {before.rubric.name}. "
            "Leave the rubric out, or start a new trial."
        )
    if (choices.bar, choices.minimum) != (before.bar, before.minimum):
        minimum = f", and {before.minimum:g}% in every bucket" if before.minimum else ""
        raise Refused(
            f"{sequel} keeps the bar of trial {source.id} ({before.bar:g}% of cases{minimum}). "
            "Leave the bar out, or start a new trial."
        )
    return before.rubric


def _finalists(session: Session, screening: Trial, choices: Choices) -> list[PlannedTool]:
    """The tools named; else those that the screening could not tell from the best."""
    found, number = report(session, screening), screening.id
    if not found.plan.is_screening:
        raise Refused(f"Trial {number} is no screening: it has judges of its own.", Step.SCREEN)
    if not found.ranking:
        raise Refused(f"Trial {number} is {screening.state}, not finished.", Step.SEE_REPORT)
    if choices.is_screening:
        raise Refused(f"Trial {number} has been screened already. Ask for 1 or 2 judges.")
    about_runs = choices.same_as or choices.corrected or choices.start or choices.gap
    if about_runs or choices.runs != found.plan.runs:
        raise Refused(
            f"People score the runs and cases of trial {number} as they are. Leave out the "
            "options that would change them."
        )
    screened = {each.tool.name: each.tool for each in found.tools}
    if not screened.keys() >= set(choices.tools):
        raise Refused(f"Trial {number} has answers of {words.listing(screened, 20)} only.")
    names = choices.tools or [each.tool.name for each in found.shortlist.tools or found.tools[:1]]
    return [screened[name] for name in dict.fromkeys(names)]


def _sample_size(choices: Choices, cases: int) -> int | None:
    if choices.sample and not choices.assistant:
        raise Refused(
            "A sample needs an assistant to mark the other cases. Name one, or leave the sample "
            "out and people score every case."
        )
    return min(choices.sample or DEFAULT_SAMPLE, cases) if choices.assistant else None


def _repos(
    toolbox: Toolbox, tools: Sequence[PlannedTool], cases: Sequence[PickedCase]
) -> dict[str, dict[str, Any]]:
    """The repositories whose tests will check a tool's work, with their commands."""
    if not any(tool.can_be_checked for tool in tools):
        return {}
    agents = [tool for tool in tools if tool.gets_checkout]
    # The check runs an agent's code, so it needs a seal on the machine where the agent runs.
    runs_here = any(tool.kind == "command" and not toolbox.get(tool.name).remote for tool in agents)
    repos = {}
    for name in sorted({case.repo for case in cases if case.repo}):
        if repo := toolbox.repos.get(name):
            if runs_here and (obstacle := seal.obstacle_for(repo, repo.test, repo.setup or [])):
                raise Refused(f"The tests of [repos.{name}] cannot be sealed. {obstacle}")
            repos[name] = toolbox.planned_repo(name)
        elif agents:
            numbers = words.listing((case.case_id for case in cases if case.repo == name), 5)
            raise Refused(
                f"{agents[0].name} needs a checkout of the repository “{name}” for case {numbers}, "
                f"and the settings have none of that name. Add [repos.{name}] to blindtrial.toml."
            )
    without_image = [c.case_id for c in cases if "image" not in repos.get(c.repo or "", {})]
    for tool in agents:
        if tool.kind == "harbor" and without_image:
            raise Refused(
                f"{tool.name} runs on Harbor, which takes only cases from a repository that names "
                f'an image. Add image = "…" to its table, or leave out case '
                f"{words.listing(without_image, 5)}."
            )
    return repos


def _require_checks(plan: Plan, cases: Sequence[PickedCase]) -> None:
    """Where tests stand in for people, there must be tests to run."""
    if plan.assistant and plan.assistant.is_check and not plan.repos:
        raise Refused(
            "The assistant “check” goes by a repository's tests, so it needs cases from a "
            "repository and a tool of the kind “command”. Name a model as the assistant instead."
        )
    if not plan.is_screening:
        return
    if unchecked := [tool.name for tool in plan.tools if not tool.can_be_checked]:
        raise Refused(
            f"A screening runs a repository's tests on each tool's changes, and "
            f"{words.listing(unchecked)} cannot make any. Name agents only, or ask for judges."
        )
    if untested := [case.case_id for case in cases if case.repo not in plan.repos]:
        raise Refused(
            f"A screening needs a repository's tests for every case, and the settings have none "
            f"for case {words.listing(untested, 5)}. Ask for judges instead."
        )
