"""Planning with the running services, for chat, shell and schedule alike.

All of it is slow, since a tool may be asked for its version: call it outside a transaction.
"""

import asyncio
from typing import NamedTuple

from bot.services import Services
from db.tables.trials import Trial
from trial import trials
from trial.errors import Refused
from trial.plan import AGENT_KINDS, Plan
from trial.planning import concerns, locking
from trial.planning.choices import Choices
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
