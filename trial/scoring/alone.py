"""A way to a verdict for one person whose trial was locked for two judges.

A locked plan never changes, and one person scoring twice would pass for two judges who agree. So
the trial is abandoned, on record, and its work goes on in a new one with a single judge.
"""

from datetime import datetime
from typing import Any

from sqlmodel import Session, SQLModel, insert, select, update

from db.tables.scoring import Card, CardState
from db.tables.trials import Trial, TrialCase, TrialKind, TrialState
from trial import trials
from trial.errors import Refused
from trial.plan import hash_of
from trial.scoring import cards, stages


def can_go_on_alone(session: Session, trial: Trial) -> bool:
    """Not once a second judge has scored, whose marks would then count for nothing."""
    done = select(Card.judge_id).filter_by(trial_id=trial.id, state=CardState.DONE).distinct()
    is_for_two = trial.state == TrialState.SCORING and trial.plan["judges"] > 1
    return is_for_two and len(session.exec(done).all()) <= 1


def go_on_alone(session: Session, trial: Trial, now: datetime) -> Trial:
    """The new trial has the same cases, answers and scores. No tool is called again."""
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
