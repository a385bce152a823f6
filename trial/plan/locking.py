"""The lock: a plan becomes a trial, with its cases and every run."""

import random
from collections.abc import Collection
from datetime import datetime

from sqlalchemy import insert, literal
from sqlalchemy import select as select_columns
from sqlmodel import Session, col

from db.tables.runs import AT_ONCE, Run
from db.tables.trials import Trial, TrialCase, TrialKind, TrialState
from trial.plan.model import Plan
from trial.plan.proposal import Proposal
from trial.trials import next_id


def lock(session: Session, proposal: Proposal, now: datetime, rng: random.Random) -> Trial:
    """Nothing changes the plan afterwards."""
    numbers = [case.case_id for case in proposal.cases]
    size = proposal.plan.sample
    sample = set(rng.sample(numbers, size) if size else numbers)
    trial = add_trial(session, TrialKind.TRIAL, proposal, sample, now)
    add_runs(session, trial, proposal.plan)
    return trial


def add_trial(
    session: Session, kind: TrialKind, proposal: Proposal, sample: Collection[int], now: datetime
) -> Trial:
    """Its cases point at the stored texts, so a trial adds no copy of any."""
    plan = proposal.plan
    trial = Trial(
        id=next_id(session, kind),
        kind=kind,
        state=TrialState.RUNNING,
        plan=plan.stored(),
        plan_hash=proposal.hash,
        set_hash=plan.set_hash,
        budget=proposal.budget,
        locked_at=now,
        started_at=max(now, plan.start or now),
    )
    session.add(trial)
    session.flush()
    rows = []
    for case in proposal.cases:
        row = case._asdict() | {"trial_id": trial.id, "sampled": case.case_id in sample}
        del row["outcome"]
        rows.append(row)
    session.connection().execute(insert(TrialCase), rows)
    return trial


def add_runs(session: Session, trial: Trial, plan: Plan) -> None:
    for number in range(1, plan.runs + 1):
        # With a gap, a later run becomes due only when the one before it has ended.
        due = None if plan.gap and number > 1 else plan.start or AT_ONCE
        for tool in plan.tools:
            fixed = {"trial_id": trial.id, "tool": tool.name, "number": number, "due_at": due}
            values = [literal(value, getattr(Run, name).type) for name, value in fixed.items()]
            rows = (
                select_columns(*values, col(TrialCase.id))
                .where(col(TrialCase.trial_id) == trial.id)
                .order_by(col(TrialCase.id))
            )
            session.connection().execute(insert(Run).from_select([*fixed, "case_id"], rows))
