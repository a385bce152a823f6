"""From an owner's choices, and what the settings hold, to a plan that is ready to lock."""

import asyncio
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any

from sqlmodel import Session

from db.tables.trials import Trial
from trial import trials, words
from trial.cases import quality
from trial.errors import Refused, Step
from trial.graders.assistant import instructions
from trial.plan import Plan, PlannedTool, Terms, hash_of
from trial.planning import picking
from trial.planning.choices import Choices
from trial.planning.picking import PickedCase
from trial.report import report
from trial.rubric.library import DEBUGGING, Rubrics
from trial.rubric.model import Rubric
from trial.tools.toolbox import Toolbox
from trial.workspace import seal

DEFAULT_SAMPLE = 40


@dataclass(frozen=True)
class Setup:
    """What a plan takes from the settings."""

    tools: list[PlannedTool]
    rubric: Rubric = DEBUGGING
    rubric_changed: bool = False  # a re-run's rubric is no longer the one in the settings
    assistant: PlannedTool | None = None
    assistant_prompt: str | None = None
    repos: Mapping[str, dict[str, Any]] = field(default_factory=dict)
    obstacles: Mapping[str, str] = field(default_factory=dict)  # why a repository gets no seal


@dataclass(frozen=True)
class Proposal:
    plan: Plan
    cases: list[PickedCase]
    left_out: int = 0  # the rubric's cases beyond its standard set
    edited: Sequence[int] = ()  # of a re-run: the cases that were edited since
    rubric_changed: bool = False
    budget: float | None = None

    @property
    def hash(self) -> str:
        return hash_of(self.plan.stored())


async def setup_for(
    toolbox: Toolbox, rubrics: Rubrics, choices: Choices, source: Plan | None
) -> Setup:
    """`source` is the plan that the choices build on. Slow: a tool may be asked for its version."""
    rubric = _rubric(rubrics, choices, source)
    if source and choices.answers_of is not None:
        tools, repos, obstacles = source.tools, source.repos, {}  # none is called again
    else:
        tools = await toolbox.planned(choices.tools, rubric.prompt)
        repos = {name: toolbox.planned_repo(name) for name in toolbox.repos}
        obstacles = await asyncio.to_thread(_obstacles, toolbox, tools)
    assistant = await toolbox.planned_assistant(choices.assistant) if choices.assistant else None
    return Setup(
        tools=tools,
        rubric=rubric,
        rubric_changed=rubrics.by_name.get(rubric.name, rubric) != rubric,
        assistant=assistant,
        assistant_prompt=instructions(rubric) if assistant and not assistant.is_check else None,
        repos=repos,
        obstacles=obstacles,
    )


def _obstacles(toolbox: Toolbox, tools: Sequence[PlannedTool]) -> dict[str, str]:
    """The check runs an agent's code, so it needs a seal on the machine where the agent runs."""
    if not any(tool.kind == "command" and not toolbox.get(tool.name).remote for tool in tools):
        return {}
    repos = toolbox.repos.items()
    found = {name: seal.obstacle_for(repo, repo.test, repo.setup or []) for name, repo in repos}
    return {name: obstacle for name, obstacle in found.items() if obstacle}


def propose(session: Session, choices: Choices, setup: Setup, today: date) -> Proposal:
    source = None if choices.source is None else trials.get(session, choices.source)
    tools, screened, left_out, edits = setup.tools, None, 0, {}
    if source and choices.answers_of is not None:
        tools, screened = _finalists(session, source, choices), len(setup.tools)
    if source is None:
        cases, copies, left_out = _new_set(session, choices, setup.rubric)
    else:
        _require_same_bar(source, choices)
        cases = locked = picking.of_trial(session, source.id)
        edits, copies = picking.corrections(session, cases, setup.rubric), Plan.of(source).copies
        if choices.corrected:
            cases = [edits.get(case.case_id, case) for case in cases]
        if not screened:
            cases, more_copies = picking.without_copies(session, cases)
            copies = copies + more_copies
    # A redaction changes the text, but the set stays the same set.
    set_hash = source.set_hash if source and cases == locked else picking.set_hash(cases)
    sizes = Counter(case.bucket for case in cases)
    plan = Plan(
        **choices.model_dump(include=set(Terms.model_fields)),
        tools=tools,
        rubric=setup.rubric,
        cases={bucket: sizes[bucket] for bucket in setup.rubric.buckets},
        old_cases=len([case for case in cases if quality.is_old(case.date, today)]),
        set_hash=set_hash,
        same_as=choices.same_as,
        answers_of=choices.answers_of,
        screened=screened,
        copies=copies,
        corrected=choices.corrected and bool(edits),
        reuse=choices.reuse,
        assistant=setup.assistant,
        assistant_prompt=setup.assistant_prompt,
        sample=_sample_size(choices, len(cases)),
        repos=_repos(setup, cases),
    )
    _require_checks(plan, cases)
    return Proposal(plan, cases, left_out, list(edits), setup.rubric_changed, choices.budget)


def _rubric(rubrics: Rubrics, choices: Choices, source: Plan | None) -> Rubric:
    if source is None:
        return rubrics.get(choices.rubric or DEBUGGING.name)
    if choices.rubric not in (None, source.rubric.name):
        raise Refused(
            f"{_sequel(choices)} keeps the rubric of trial {choices.source}, {source.rubric.name}. "
            "Leave the rubric out, or start a new trial."
        )
    return source.rubric


def _require_same_bar(source: Trial, choices: Choices) -> None:
    before = Plan.of(source)
    if (choices.bar, choices.minimum) != (before.bar, before.minimum):
        minimum = f", and {before.minimum:g}% in every bucket" if before.minimum else ""
        raise Refused(
            f"{_sequel(choices)} keeps the bar of trial {source.id} ({before.bar:g}% of "
            f"cases{minimum}). Leave the bar out, or start a new trial."
        )


def _sequel(choices: Choices) -> str:
    return "A re-run" if choices.answers_of is None else "Scoring a screening"


def _new_set(
    session: Session, choices: Choices, rubric: Rubric
) -> tuple[list[PickedCase], list[list[int]], int]:
    """The cases, their copies, and how many others the standard set leaves out."""
    if choices.corrected:
        raise Refused(
            "Only a re-run has cases to correct: a new trial takes them as they are now.",
            Step.RERUN,
        )
    every = picking.of_rubric(session, rubric)
    if choices.is_screening and not (every := [case for case in every if case.repo]):
        raise Refused("A screening needs cases from a repository, and there are none.", Step.MINE)
    if not every:
        if picking.has_cases(session):
            buckets = words.listing(rubric.buckets)
            step = Step.ADD_CASES if choices.rubric else Step.NAME_RUBRIC
            raise Refused(f"The rubric {rubric.name} has no cases. Its buckets: {buckets}.", step)
        raise Refused("There are no cases yet.", Step.ADD_CASES)
    every, copies = picking.without_copies(session, every)
    cases = every if choices.all_cases else picking.standard_set(session, every, rubric)
    taken = {case.case_id for case in cases}
    return cases, [group for group in copies if group[0] in taken], len(every) - len(cases)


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
    if choices.assistant:
        return min(choices.sample or DEFAULT_SAMPLE, cases)
    if choices.sample:
        raise Refused(
            "A sample needs an assistant to mark the other cases. Name one, or leave the sample "
            "out and people score every case."
        )
    return None


def _repos(setup: Setup, cases: Sequence[PickedCase]) -> dict[str, dict[str, Any]]:
    """The repositories whose tests will check a tool's work, with their commands."""
    if not any(tool.can_be_checked for tool in setup.tools):
        return {}
    agents = [tool.name for tool in setup.tools if tool.gets_checkout]
    named = sorted({case.repo for case in cases if case.repo})
    for name in named:
        if name in setup.obstacles:
            raise Refused(f"The tests of [repos.{name}] cannot be sealed. {setup.obstacles[name]}")
        if agents and name not in setup.repos:
            numbers = words.listing((case.case_id for case in cases if case.repo == name), 5)
            raise Refused(
                f"{agents[0]} needs a checkout of the repository “{name}” for case {numbers}, "
                f"and the settings have none of that name. Add [repos.{name}] to blindtrial.toml."
            )
    without_image = [c.case_id for c in cases if "image" not in setup.repos.get(c.repo or "", {})]
    for tool in setup.tools:
        if tool.kind == "harbor" and without_image:
            raise Refused(
                f"{tool.name} runs on Harbor, which takes only cases from a repository that names "
                f'an image. Add image = "…" to its table, or leave out case '
                f"{words.listing(without_image, 5)}."
            )
    return {name: setup.repos[name] for name in named if name in setup.repos}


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
