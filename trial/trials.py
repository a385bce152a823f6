"""Finding a trial, and what can stop one: a pause, its budget, or abandoning it."""

import json
import math
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import Text, bindparam, cast
from sqlmodel import Session, col, delete, func, or_, select
from sqlmodel.sql.expression import SelectOfScalar

from db.tables.runs import Answer, AnswerCheck, LeasedRow, Pause, Run, RunState
from db.tables.scoring import AnswerState
from db.tables.trials import NUMBERED, Trial, TrialKind, TrialState, money_left
from trial import words
from trial.errors import Refused, Step
from trial.plan import Plan, PlannedTool, remaining_tools

_LARGEST_NUMBER = 1_000_000_000  # the other kinds take the ids above, and so leave no gaps
_IN_STATE = select(Trial).where(col(Trial.state).in_(bindparam("states"))).order_by(col(Trial.id))
_NUMBERED_IN_STATE = _IN_STATE.where(NUMBERED)
_SHARED_IN_STATE = _IN_STATE.where(col(Trial.kind).in_([TrialKind.TRIAL, TrialKind.WATCH]))


CALLING = (TrialState.RUNNING, TrialState.PAUSED)  # a pause holds only the tool that caused it
OPEN = (*CALLING, TrialState.SCORING)


def get(session: Session, number: int | None = None, states: Sequence[TrialState] = ()) -> Trial:
    """Trial `number`; else the newest in one of `states`; else the newest."""
    if number is None and (preferred := in_state(session, *states)):
        return preferred[-1]
    newest = session.exec(
        select(Trial).where(NUMBERED).order_by(col(Trial.id).desc()).limit(1)
    ).first()
    if newest is None:
        raise Refused("There is no trial yet.", Step.START_TRIAL)
    if number is None:
        return newest
    trial = session.get(Trial, number) if 0 < number <= _LARGEST_NUMBER else None
    if trial is None:
        raise Refused(f"There is no trial {number}. The newest is trial {newest.id}.")
    return trial


def next_id(session: Session, kind: TrialKind) -> int:
    """Not from a sequence, which would skip a number after a failed transaction."""
    newest = select(func.max(Trial.id))
    if kind == TrialKind.TRIAL:
        return (session.exec(newest.where(NUMBERED)).one() or 0) + 1
    return max(session.exec(newest).one() or 0, _LARGEST_NUMBER) + 1


def unannounced(session: Session) -> Sequence[Trial]:
    """Those whose state the group has not heard of."""
    is_news = or_(col(Trial.announced).is_(None), Trial.announced != Trial.state)
    return session.exec(select(Trial).where(NUMBERED, is_news).order_by(col(Trial.id))).all()


def in_state(session: Session, *states: TrialState) -> Sequence[Trial]:
    return session.exec(_NUMBERED_IN_STATE, params={"states": states}).all()


def with_evidence(session: Session) -> Sequence[Trial]:
    """The closed trials, and the abandoned ones in which people had settled an answer.

    Or an owner who met a risky answer while scoring could abandon the trial, and try again.
    """
    settled = col(Answer.state).in_([AnswerState.SETTLED, AnswerState.VETO_SETTLED])
    was_scored = select(Answer.id).where(Answer.trial_id == Trial.id, settled).exists()
    query = _NUMBERED_IN_STATE.where((col(Trial.state) == TrialState.CLOSED) | was_scored)
    return session.exec(query, params={"states": [TrialState.CLOSED, TrialState.ABANDONED]}).all()


def being_called(session: Session, ids: Sequence[int] = ()) -> Sequence[Trial]:
    """Those of `ids` that are running or paused; by default, all that any worker may call.

    A gate or a calibration is left to the shell that started it, since a CI job has settings and
    code of its own.
    """
    query = _IN_STATE.where(col(Trial.id).in_(ids)) if ids else _SHARED_IN_STATE
    return session.exec(query, params={"states": CALLING}).all()


def uses_of_set(session: Session, set_hash: str) -> int:
    """Scoring a screening's answers tries no tool on the set again."""
    plans = session.exec(select(Trial.plan).where(NUMBERED, Trial.set_hash == set_hash))
    return len([plan for plan in plans if not plan.get("answers_of")])


def answers_of(trial_id: int | None, tools: Iterable[PlannedTool]) -> SelectOfScalar[Any]:
    """A query for the ids of the answers that these tools gave."""
    names = [tool.name for tool in tools]
    return select(Run.answer_id).where(Run.trial_id == trial_id, col(Run.tool).in_(names))


def pauses(session: Session, trial_id: int) -> Sequence[Pause]:
    return session.exec(select(Pause).where(Pause.trial_id == trial_id)).all()


def served_models(session: Session, trial: Trial) -> dict[str, list[str]]:
    """By tool, every model that its runs named. An agent may use several."""
    named: dict[str, set[str | None]] = {tool["name"]: set() for tool in trial.plan["tools"]}
    # As text, since PostgreSQL cannot compare JSON.
    served = select(Run.tool, Run.served_model, cast(Run.served_models, Text)).distinct()
    for tool, main, every in session.exec(served.where(Run.trial_id == trial.id)):
        named[tool].update([main, *json.loads(every)])
    return {tool: sorted(filter(None, models)) for tool, models in named.items()}


def all_models(session: Session, trial: Trial) -> list[str]:
    return sorted(set().union(*served_models(session, trial).values()))


def pause(session: Session, trial_id: int, tool: str, reason: str) -> None:
    # The row lock keeps two workers from both adding the pause.
    trial = session.get_one(Trial, trial_id, with_for_update={"key_share": True})
    is_calling = trial.state in CALLING and tool not in trial.withdrawn
    if is_calling and session.get(Pause, (trial_id, tool)) is None:
        told = trial.kind != TrialKind.TRIAL  # the other kinds give the reason in their result
        session.add(Pause(trial_id=trial_id, tool=tool, reason=reason, told=told))
        trial.state = TrialState.PAUSED
        session.flush()


def resume(session: Session, trial: Trial, tools: Sequence[str] = ()) -> None:
    """Lift the pauses of `tools`, or of all."""
    require(trial, "resumed", TrialState.PAUSED)
    for held in pauses(session, trial.id):
        if not tools or held.tool in tools:
            session.delete(held)
    if not pauses(session, trial.id):
        trial.state = TrialState.RUNNING


def set_budget(trial: Trial, amount: float | None) -> None:
    if amount is not None and not 0 < money_left(amount, trial.spent) < math.inf:
        raise Refused(
            f"Trial {trial.id} has spent {trial.spent:,.2f} so far. Name a budget above that."
        )
    trial.budget = amount


def withdrawable(session: Session, trial: Trial) -> list[str]:
    """Only a paused tool can leave, and never the last one."""
    on_trial = {tool.name for tool in remaining_tools(trial)}
    paused = {pause.tool for pause in pauses(session, trial.id)}
    return sorted(paused & on_trial) if len(on_trial) > 1 else []


def require_withdrawable(session: Session, trial: Trial, tool: str) -> None:
    if tool in (able := withdrawable(session, trial)):
        return
    if able:
        raise Refused(f"Only a paused tool can leave trial {trial.id}: {words.listing(able)}.")
    raise Refused(
        f"No tool can be withdrawn from trial {trial.id}: it takes one that is paused, and "
        "another that goes on.",
        Step.ABANDON if trial.state == TrialState.PAUSED else Step.SEE_REPORT,
    )


def abandon(session: Session, trial: Trial, now: datetime) -> None:
    require(trial, "abandoned", *OPEN)
    session.exec(delete(Pause).where(col(Pause.trial_id) == trial.id))
    trial.state, trial.closed_at = TrialState.ABANDONED, now


def is_waiting_for(session: Session, trial: Trial, *tables: type[LeasedRow]) -> bool:
    """Whether any of its runs, checks or marks in these tables is still to end."""
    plan = Plan.of(trial)
    tools = [tool.name for tool in (*plan.tools, plan.assistant) if tool]  # for the tables' index
    for table in tables:
        waiting = select(table.id).filter_by(trial_id=trial.id, state=RunState.WAITING)
        if session.exec(waiting.where(col(table.tool).in_(tools)).limit(1)).first():
            return True
    return False


def checks_waiting(session: Session, trial: Trial) -> int:
    ended, total = calls_ended(session, AnswerCheck, trial.id)
    return total - ended


def calls_ended(session: Session, table: type[LeasedRow], trial_id: int) -> tuple[int, int]:
    """Of a trial's checks or marks: those that have ended, and all so far."""
    ended = func.count().filter(col(table.state) != RunState.WAITING)
    return session.exec(select(ended, func.count()).where(table.trial_id == trial_id)).one()


def require(trial: Trial, done: str, *states: TrialState) -> None:
    if trial.state not in states:
        stands = "being scored" if trial.state == TrialState.SCORING else trial.state
        raise Refused(f"Trial {trial.id} is {stands}, so it cannot be {done}.", Step.SEE_REPORT)
