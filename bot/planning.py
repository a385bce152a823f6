"""Planning a trial or its repeats with the running services, for chat and shell alike.

A tool may be asked for its version, so what takes no session is slow: call it before a transaction.
"""

from typing import Any

from sqlmodel import Session

from bot.report import plan as in_words
from bot.report.document import Section, section
from bot.report.gate import gate_warnings, schedule_in_words, stopped_in_words
from bot.services import Services
from db.tables.trials import Trial
from trial import trials, watch, words
from trial.errors import Refused
from trial.plan import AGENT_KINDS
from trial.planning import concerns, locking, proposal
from trial.planning.choices import Choices, start_time
from trial.planning.proposal import Proposal


def choose(services: Services, given: dict[str, Any], spelled: str = "{}=") -> Choices:
    """The options that an owner gave, over those of the trial that they name."""
    if "start" in given:
        now = services.local(services.clock.now())
        given = given | {"start": start_time(given["start"], now, spelled.format("start"))}
    choices = Choices().changed(spelled, **given)
    if choices.source is not None:
        builds_on = Choices.to_repeat if choices.answers_of is None else Choices.to_score
        with services.database.read() as session:
            choices = builds_on(trials.get(session, choices.source)).changed(spelled, **given)
    if choices.is_screening and not choices.tools:
        choices = choices.changed(tools=agents(services))
        _require_keys(services, choices.tools)
    return choices


def agents(services: Services) -> list[str]:
    """The tools that a screening takes when none is named."""
    return [name for name, tool in services.toolbox.settings.items() if tool.kind in AGENT_KINDS]


def _require_keys(services: Services, names: list[str]) -> None:
    """`init` lists every installed agent, and a locked plan would keep those that cannot run."""
    toolbox = services.toolbox
    lacking = [
        f"{name} lacks {key}"
        for name in names
        for key in toolbox.get(name).secret_names()
        if not (toolbox.get(name).remote or toolbox.secrets.get(key))
    ]
    if lacking:
        raise Refused(
            f"A screening takes every agent, but {words.listing(lacking, 20)}. Put each key in "
            ".env, or name the agents to try (in a shell, with --tool)."
        )


def propose(services: Services, choices: Choices) -> Proposal:
    with services.database.read() as session:
        toolbox, rubrics = services.toolbox, services.rubrics
        return proposal.propose(session, choices, toolbox, rubrics, services.today())


def propose_gate(
    services: Services, number: int, assistant: str, budget: str | None = None
) -> Proposal:
    with services.database.read() as session:
        choices = watch.gate_choices(trials.get(session, number), assistant)
    if budget is not None:
        choices = choices.changed("--{}", budget=budget)
    return propose(services, choices)


def lock_now(services: Services, proposed: Proposal) -> Trial:
    with services.database.write() as session:
        return locking.lock(session, proposed, services.clock.now(), services.rng)


def preview(
    services: Services, proposed: Proposal, to_correct: str
) -> tuple[list[Section], list[str]]:
    """The plan with the work ahead, and its warnings.

    `to_correct` says how to take a re-run's cases as they are now.
    """
    plan, budget, currency = proposed.plan, proposed.choices.budget, services.settings.currency
    stale = () if plan.corrected else proposed.picked.edited
    with services.database.read() as session:
        ahead = section(
            "Ahead",
            *concerns.runs_ahead(session, plan, services.toolbox, currency),
            f"It pauses once it has spent {words.money(budget, currency)}." if budget else None,
            concerns.cards_ahead(session, plan),
        )
        warnings = [
            *in_words.corrected_since(plan, stale, to_correct),
            *in_words.rubric_kept(proposed),
            *in_words.departures(plan),
            *in_words.safeguards_off(plan),
            *in_words.own_work(plan),
            *concerns.weak_points(session, proposed, services.toolbox),
        ]
    return [*in_words.plan_sections(plan, services.settings.timezone), ahead], warnings


def watch_warnings(services: Services, number: int, assistant: str | None) -> list[str]:
    """A watch is proposed when it is set, to refuse what would only fail a week later."""
    return list(gate_warnings(propose_gate(services, number, assistant))) if assistant else []


def repeat(
    services: Services, session: Session, number: int, days: int, assistant: str | None, reuse: bool
) -> str:
    """Set a trial's schedule, or stop it with 0 days, and say so."""
    trial = trials.get(session, number)
    if days == 0:
        return stopped_in_words(session, number, watch.stop_schedule(session, trial))
    watch.set_schedule(trial, days, services.clock.now(), assistant=assistant, reuse=reuse)
    return schedule_in_words(trial, services.settings.timezone)
