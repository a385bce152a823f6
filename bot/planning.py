"""Planning with the running services, for chat, shell and schedule alike.

All of it is slow, since a tool may be asked for its version: call it outside a transaction.
"""

import asyncio
from typing import Any, NamedTuple

from bot.services import Services
from db.tables.trials import Trial
from trial import trials, words
from trial.errors import Refused
from trial.plan import AGENT_KINDS, Plan
from trial.planning import concerns, locking
from trial.planning.choices import Choices, InvalidChoice, start_time
from trial.planning.concerns import Concerns, Forecast
from trial.planning.proposal import Proposal, Setup, propose, setup_for
from trial.watch import gate_choices


class Preview(NamedTuple):
    choices: Choices
    proposal: Proposal
    concerns: Concerns
    forecast: Forecast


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


def choose(services: Services, given: dict[str, Any], spelled: str) -> Choices:
    """The options that an owner gave, over those of the trial that they name.

    `spelled` is how the front writes an option's name, such as `--{}`.
    """
    try:
        if "start" in given:
            now = services.local(services.clock.now())
            given = given | {"start": start_time(given["start"], now)}
        choices = Choices().changed(**given)
    except InvalidChoice as error:
        name = spelled.format(error.name.removesuffix("_of"))
        raise Refused(f"{name} takes {error.expected}.") from None
    if choices.source is not None:
        builds_on = Choices.to_repeat if choices.answers_of is None else Choices.to_score
        with services.database.read() as session:
            choices = builds_on(trials.get(session, choices.source)).changed(**given)
    if choices.is_screening and not choices.tools:
        choices = choices.changed(tools=agents(services))
        _require_keys(services, list(choices.tools))
    return choices


def read_setup(services: Services, choices: Choices) -> Setup:
    source = None
    if choices.source is not None:
        with services.database.read() as session:
            source = Plan.of(trials.get(session, choices.source))
    return asyncio.run(setup_for(services.toolbox, services.rubrics, choices, source))


def preview(services: Services, choices: Choices, setup: Setup | None = None) -> Preview:
    if choices.is_screening and (choices.assistant or choices.reuse):
        raise Refused("Nobody marks a screening, so it takes no assistant and reuses no marks.")
    setup, toolbox = setup or read_setup(services, choices), services.toolbox
    with services.database.read() as session:
        proposal = propose(session, choices, setup, services.today())
        found = concerns.find(session, proposal, toolbox)
        return Preview(choices, proposal, found, concerns.forecast(session, proposal.plan, toolbox))


def propose_gate(services: Services, number: int, assistant: str) -> Proposal:
    with services.database.read() as session:
        choices = gate_choices(trials.get(session, number), assistant)
    setup = read_setup(services, choices)
    with services.database.read() as session:
        return propose(session, choices, setup, services.today())


def lock_now(services: Services, choices: Choices, setup: Setup | None = None) -> Trial:
    setup = setup or read_setup(services, choices)
    with services.database.write() as session:
        proposal = propose(session, choices, setup, services.today())
        return locking.lock(session, proposal, services.clock.now(), services.rng)
