"""Planning with the running services, for chat, shell and schedule alike.

All of it is slow, since a tool may be asked for its version: call it outside a transaction.
"""

import asyncio
from typing import NamedTuple

from bot.services import Services
from db.tables.trials import Trial
from trial import trials
from trial.plan import Plan, concerns, equipment, locking
from trial.plan.choices import Choices
from trial.plan.concerns import Concerns
from trial.plan.equipment import Equipment
from trial.plan.proposal import Proposal, propose
from trial.watch import gate_choices


class Preview(NamedTuple):
    choices: Choices
    proposal: Proposal
    concerns: Concerns


def equip(services: Services, choices: Choices) -> Equipment:
    earlier = None
    if choices.same_as is not None:
        with services.database.read() as session:
            earlier = Plan.of(trials.get(session, choices.same_as))
    return asyncio.run(equipment.gather(services.toolbox, services.rubrics, choices, earlier))


def preview(services: Services, choices: Choices, kit: Equipment | None = None) -> Preview:
    kit = kit or equip(services, choices)
    with services.database.read() as session:
        proposal = propose(session, choices, kit, services.today())
        return Preview(choices, proposal, concerns.find(session, proposal, services.toolbox.repos))


def propose_gate(services: Services, number: int, assistant: str) -> Proposal:
    with services.database.read() as session:
        choices = gate_choices(trials.get(session, number), assistant)
    kit = equip(services, choices)
    with services.database.read() as session:
        return propose(session, choices, kit, services.today())


def lock_now(services: Services, choices: Choices, kit: Equipment | None = None) -> Trial:
    kit = kit or equip(services, choices)
    with services.database.write() as session:
        proposal = propose(session, choices, kit, services.today())
        return locking.lock(session, proposal, services.clock.now(), services.rng)
