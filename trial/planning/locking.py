"""The lock: a plan becomes a trial, with its cases and every run, or with another's work."""

import random
from datetime import datetime
from typing import Any

from sqlalchemy import literal
from sqlalchemy import select as select_columns
from sqlmodel import Session, SQLModel, col, insert, select, update

from db.tables.runs import AT_ONCE, Answer, Run
from db.tables.scoring import Card, CardState
from db.tables.trials import Trial, TrialCase, TrialKind, TrialState
from trial import trials
from trial.errors import Refused
from trial.plan import Plan, hash_of
from trial.planning import picking
from trial.planning.proposal import Proposal
from trial.scoring import cards, stages


def lock(
    session: Session,
    proposal: Proposal,
    now: datetime,
    rng: random.Random,
    kind: TrialKind = TrialKind.TRIAL,
) -> Trial:
    """Nothing changes the plan afterwards. Its cases point at the stored texts, and copy none."""
    plan, cases = proposal.plan, proposal.picked.cases
    picking.require_unchanged(session, plan, cases)
    trial = add_trial(session, kind, plan, now)
    trial.budget = proposal.choices.budget
    numbers = [case.case_id for case in cases]
    sample = set(rng.sample(numbers, plan.sample) if plan.sample else numbers)
    rows = [c._asdict() | {"trial_id": trial.id, "sampled": c.case_id in sample} for c in cases]
    session.connection().execute(insert(TrialCase), rows)
    if plan.answers_of is None:
        _add_runs(session, trial, plan)
    else:
        _copy_runs(session, trial, plan)
        stages.advance(session, trial, now)
    return trial


def add_trial(session: Session, kind: TrialKind, plan: Plan, now: datetime) -> Trial:
    trial = Trial(
        id=trials.next_id(session, kind),
        kind=kind,
        state=TrialState.RUNNING,
        plan=plan.stored(),
        plan_hash=plan.hash,
        set_hash=plan.set_hash,
        locked_at=now,
        started_at=max(now, plan.start or now),
    )
    session.add(trial)
    session.flush()
    return trial


def _add_runs(session: Session, trial: Trial, plan: Plan) -> None:
    """The database makes the rows, since sending them takes seconds in a large trial."""
    cases = select_columns(col(TrialCase.id)).filter_by(trial_id=trial.id).order_by("id")
    for number in range(1, plan.runs + 1):
        # With a gap, a later run becomes due only when the one before it has ended.
        due = None if plan.gap and number > 1 else plan.start or AT_ONCE
        for tool in plan.tools:
            alike = {"trial_id": trial.id, "tool": tool.name, "number": number, "due_at": due}
            rows = cases.add_columns(*(literal(alike[k], getattr(Run, k).type) for k in alike))
            session.connection().execute(insert(Run).from_select(["case_id", *alike], rows))


def _copy_runs(session: Session, trial: Trial, plan: Plan) -> None:
    """Take a screening's runs and answers as they ended, so that no tool is called again."""
    new_cases = select(TrialCase.case_id, TrialCase.id).filter_by(trial_id=trial.id)
    case_ids = dict(session.exec(new_cases).all())
    screened = (
        select(Run, TrialCase.case_id)
        .join(TrialCase)
        .where(Run.trial_id == plan.answers_of, col(Run.tool).in_([t.name for t in plan.tools]))
    )
    answer_ids: dict[int | None, int | None] = {None: None}
    for run, number in session.exec(screened.order_by(col(Run.id))).all():
        moved: dict[str, Any] = {"trial_id": trial.id, "case_id": case_ids[number]}
        if run.answer_id not in answer_ids:
            fields = _fields(session.get_one(Answer, run.answer_id), "state", "wanted")
            session.add(answer := Answer(**fields | moved))
            session.flush()
            answer_ids[run.answer_id] = answer.id
        moved["answer_id"] = answer_ids[run.answer_id]
        session.add(Run(**_fields(run) | moved))
    session.flush()


def _fields(row: Run | Answer, *left_out: str) -> dict[str, Any]:
    names = type(row).model_fields.keys() - {"id", *left_out}
    return {name: getattr(row, name) for name in names}


def can_go_on_alone(session: Session, trial: Trial) -> bool:
    """Not once a second judge has scored, whose marks would then count for nothing."""
    done = select(Card.judge_id).filter_by(trial_id=trial.id, state=CardState.DONE).distinct()
    is_for_two = trial.state == TrialState.SCORING and trial.plan["judges"] > 1
    return is_for_two and len(session.exec(done).all()) <= 1


def go_on_alone(session: Session, trial: Trial, now: datetime) -> Trial:
    """A way to a verdict for one person whose trial was locked for two judges.

    A locked plan never changes, and one person scoring twice would pass for two judges who agree.
    So the trial is abandoned, on record, and its cases, answers and scores go on in a new one with
    a single judge. No tool is called again.
    """
    if not can_go_on_alone(session, trial):
        raise Refused(f"Trial {trial.id} can no longer go on with a single judge. See /report.")
    plan = trial.plan | {"judges": 1}
    changes: dict[str, Any] = {
        "id": trials.next_id(session, TrialKind.TRIAL),
        "plan": plan,
        "plan_hash": hash_of(plan),
        "locked_at": now,
        "reconcile": False,
        "announced": None,
    }
    single = Trial(**trial.model_dump() | changes)
    session.add(single)
    trials.abandon(session, trial, now)
    trial.spent, trial.repeat_days, trial.repeat_at = 0, None, None
    session.flush()
    _move_work(session, trial.id, single.id)
    for answer_id in set(session.exec(select(Card.answer_id).filter_by(trial_id=single.id))):
        cards.update_answer(session, answer_id)
    stages.advance(session, single, now)
    return single


def _move_work(session: Session, old: int, new: int) -> None:
    """The old trial keeps a copy of its cases, so that it can still be run again."""
    connection, tables = session.connection(), SQLModel.metadata.tables
    cases = tables[str(TrialCase.__tablename__)].select().filter_by(trial_id=old)
    copies = [dict(row) for row in connection.execute(cases.order_by("id")).mappings()]
    for table in tables.values():
        if "trial_id" in table.c:
            connection.execute(update(table).filter_by(trial_id=old).values(trial_id=new))
    for copy in copies:
        del copy["id"]
    connection.execute(insert(TrialCase), copies)
    session.expire_all()
