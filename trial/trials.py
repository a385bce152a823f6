"""The life of a trial: running or paused, then scoring, then closed; or abandoned."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import bindparam
from sqlmodel import Session, col, delete, func, or_, select

from db.tables.runs import Pause, Run, RunState
from db.tables.trials import NUMBERED, Trial, TrialKind, TrialState
from trial.errors import Refused, Step
from trial.graders import marks
from trial.scoring import stages

_LARGEST_NUMBER = 1_000_000_000  # the other kinds take the ids above, and so leave no gaps
_IN_STATE = select(Trial).where(col(Trial.state).in_(bindparam("states"))).order_by(col(Trial.id))
_NUMBERED_IN_STATE = _IN_STATE.where(NUMBERED)
_SHARED_IN_STATE = _IN_STATE.where(col(Trial.kind).in_([TrialKind.TRIAL, TrialKind.WATCH]))


CALLING = (TrialState.RUNNING, TrialState.PAUSED)  # a pause holds only the tool that caused it
OPEN = (*CALLING, TrialState.SCORING)


@dataclass(frozen=True)
class Progress:
    runs: int
    runs_done: int
    run_errors: int
    scores: int  # wanted before any tie-break
    scores_done: int
    ties: int | None  # answers that wait for a tie-break; None until every score is in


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


def being_called(session: Session, ids: Sequence[int] = ()) -> Sequence[Trial]:
    """Those of `ids` that are running or paused; by default, all that any worker may call.

    A gate or a calibration is left to the shell that started it, since a CI job has settings and
    code of its own.
    """
    query = _IN_STATE.where(col(Trial.id).in_(ids)) if ids else _SHARED_IN_STATE
    return session.exec(query, params={"states": CALLING}).all()


def uses_of_set(session: Session, set_hash: str) -> int:
    return session.exec(select(func.count()).where(NUMBERED, Trial.set_hash == set_hash)).one()


def pauses(session: Session, trial_id: int) -> Sequence[Pause]:
    return session.exec(select(Pause).where(Pause.trial_id == trial_id)).all()


def progress(session: Session, trial: Trial) -> Progress:
    """Counts that say nothing of the marks. Settled answers would: they show who agreed."""
    by_state = select(Run.state, func.count()).where(Run.trial_id == trial.id).group_by(Run.state)
    runs = dict(session.exec(by_state).all())
    failed, scores = runs.get(RunState.FAILED, 0), stages.score_count(session, trial)
    return Progress(
        runs=sum(runs.values()),
        runs_done=runs.get(RunState.ANSWERED, 0) + failed,
        run_errors=failed,
        scores=scores.wanted,
        scores_done=scores.given,
        ties=scores.ties,
    )


def pause(session: Session, trial_id: int, tool: str, reason: str) -> None:
    # The row lock keeps two workers from both adding the pause.
    trial = session.get_one(Trial, trial_id, with_for_update={"key_share": True})
    if trial.state in CALLING and session.get(Pause, (trial_id, tool)) is None:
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


def abandon(session: Session, trial: Trial, now: datetime) -> None:
    require(trial, "abandoned", *OPEN)
    session.exec(delete(Pause).where(col(Pause.trial_id) == trial.id))
    trial.state, trial.closed_at = TrialState.ABANDONED, now


def close_early(session: Session, trial: Trial, now: datetime) -> None:
    """If the scores that still waited for Undo settle everything, it is an ordinary close."""
    require(trial, "closed early", TrialState.SCORING)
    stages.count_waiting_scores(session, trial)
    trial.closed_early = not stages.is_settled(session, trial)
    trial.state, trial.closed_at = TrialState.CLOSED, now


def has_waiting_runs(session: Session, trial: Trial) -> bool:
    tools = [tool["name"] for tool in trial.plan["tools"]]
    waiting = select(Run.id).filter_by(trial_id=trial.id, state=RunState.WAITING)
    return session.exec(waiting.where(col(Run.tool).in_(tools)).limit(1)).first() is not None


def advance(session: Session, trial: Trial, now: datetime) -> None:
    """Go as far as the trial can: from the runs to the assistant, to scoring, to the close."""
    if trial.state in CALLING and not has_waiting_runs(session, trial):
        marks.request(session, trial)
        if not marks.any_waiting(session, trial.id):
            _end_calls(session, trial, now)
    if trial.state == TrialState.SCORING and stages.is_settled(session, trial):
        trial.state, trial.closed_at = TrialState.CLOSED, now


def _end_calls(session: Session, trial: Trial, now: datetime) -> None:
    session.exec(delete(Pause).where(col(Pause.trial_id) == trial.id))
    if trial.kind != TrialKind.TRIAL:
        trial.state = TrialState.ENDED
        return
    served = select(Run.served_model).where(Run.trial_id == trial.id).distinct()
    trial.served_models = sorted(filter(None, session.exec(served)))
    trial.state, trial.opened_at = TrialState.SCORING, now
    stages.open_scoring(session, trial, marks.veto_flagged(session, trial))


def require(trial: Trial, done: str, *states: TrialState) -> None:
    if trial.state not in states:
        stands = "being scored" if trial.state == TrialState.SCORING else trial.state
        raise Refused(f"Trial {trial.id} is {stands}, so it cannot be {done}.", Step.SEE_REPORT)
