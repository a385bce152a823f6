"""From an owner's choices to a plan that is ready to lock."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

from sqlmodel import Session

from db.tables.trials import Trial
from trial import trials, words
from trial.cases import quality
from trial.errors import Refused, Step
from trial.plan import picking
from trial.plan.choices import Choices
from trial.plan.equipment import Equipment
from trial.plan.model import Plan, Terms, hash_of
from trial.plan.picking import PickedCase
from trial.rubric.model import Rubric

DEFAULT_SAMPLE = 40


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


def propose(session: Session, choices: Choices, kit: Equipment, today: date) -> Proposal:
    left_out, edits = 0, {}
    if choices.same_as is None:
        cases, left_out = _new_set(session, choices, kit.rubric)
        set_hash = picking.set_hash(cases)
    else:
        source = trials.get(session, choices.same_as)
        _require_same_bar(source, choices)
        # A redaction changes the text, but the set stays the same set.
        cases, set_hash = picking.of_trial(session, source.id), source.set_hash
        edits = picking.corrections(session, cases, kit.rubric)
        if choices.corrected and edits:
            cases = [edits.get(case.case_id, case) for case in cases]
            set_hash = picking.set_hash(cases)
    sizes = Counter(case.bucket for case in cases)
    plan = Plan(
        **choices.model_dump(include=set(Terms.model_fields)),
        tools=kit.tools,
        rubric=kit.rubric,
        cases={bucket: sizes[bucket] for bucket in kit.rubric.buckets},
        old_cases=len([case for case in cases if quality.is_old(case.date, today)]),
        set_hash=set_hash,
        same_as=choices.same_as,
        corrected=choices.corrected and bool(edits),
        reuse=choices.reuse,
        assistant=kit.assistant,
        assistant_prompt=kit.assistant_prompt,
        sample=_sample_size(choices, len(cases)),
        repos=_repos(kit, cases),
    )
    if plan.assistant and plan.assistant.is_check and not plan.repos:
        raise Refused(
            "The assistant “check” goes by a repository's tests, so it needs cases from a "
            "repository and a tool of the kind “command”. Name a model as the assistant instead."
        )
    return Proposal(plan, cases, left_out, list(edits), kit.rubric_changed, choices.budget)


def _new_set(session: Session, choices: Choices, rubric: Rubric) -> tuple[list[PickedCase], int]:
    if choices.corrected:
        raise Refused(
            "Only a re-run has cases to correct: a new trial takes them as they are now.",
            Step.RERUN,
        )
    every = picking.of_rubric(session, rubric)
    if not every:
        if picking.has_cases(session):
            buckets = words.listing(rubric.buckets)
            step = Step.ADD_CASES if choices.rubric else Step.NAME_RUBRIC
            raise Refused(f"The rubric {rubric.name} has no cases. Its buckets: {buckets}.", step)
        raise Refused("There are no cases yet.", Step.ADD_CASES)
    cases = every if choices.all_cases else picking.standard_set(session, every, rubric)
    return cases, len(every) - len(cases)


def _require_same_bar(source: Trial, choices: Choices) -> None:
    before = Plan.of(source)
    if (choices.bar, choices.minimum) != (before.bar, before.minimum):
        minimum = f", and {before.minimum:g}% in every bucket" if before.minimum else ""
        raise Refused(
            f"A re-run keeps the bar of trial {source.id} ({before.bar:g}% of cases{minimum}). "
            "Leave the bar out, or start a new trial."
        )


def _sample_size(choices: Choices, cases: int) -> int | None:
    if choices.assistant:
        return min(choices.sample or DEFAULT_SAMPLE, cases)
    if choices.sample:
        raise Refused(
            "A sample needs an assistant to mark the other cases. Name one, or leave the sample "
            "out and people score every case."
        )
    return None


def _repos(kit: Equipment, cases: Sequence[PickedCase]) -> dict[str, dict[str, Any]]:
    """The repositories that a tool will work in, with the commands that check its work."""
    agents = [tool.name for tool in kit.tools if tool.gets_checkout]
    named = sorted({case.repo for case in cases if case.repo}) if agents else []
    for name in named:
        if name not in kit.repos:
            numbers = words.listing((case.case_id for case in cases if case.repo == name), 5)
            raise Refused(
                f"{agents[0]} needs a checkout of the repository “{name}” for case {numbers}, "
                f"and the settings have none of that name. Add [repos.{name}] to blindtrial.toml."
            )
    return {name: kit.repos[name] for name in named}
