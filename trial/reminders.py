"""Whom to remind of work that waits: each member at most once a day."""

from datetime import datetime, timedelta, tzinfo

from sqlmodel import Session, col, func, select

from db.tables.runs import Run, RunState
from db.tables.team import Member
from db.tables.trials import Trial, TrialState
from trial import team, trials
from trial.plan import Plan
from trial.scoring import queue

_DAY = timedelta(days=1)
_WAKING_HOURS = range(9, 21)


def due(session: Session, now: datetime, zone: tzinfo) -> dict[int, bool]:
    """When work turns up for an idle judge, or has waited a day.

    By member, whether that work is to score. If not, it is to bring a manual tool's answers.
    """
    scoring = trials.in_state(session, TrialState.SCORING)
    calling = trials.in_state(session, *trials.CALLING)
    is_awake = now.astimezone(zone).hour in _WAKING_HOURS
    answers_wait = is_awake and any(_answers_are_overdue(session, t, now) for t in calling)
    found = {}
    for member in team.judges(session) if scoring or answers_wait else ():
        # A reminder from the future means that the clock was set back.
        if member.reminded_at and abs(now - member.reminded_at) < _DAY:
            continue
        to_score = bool(scoring) and _should_score(session, member, scoring[0], now, is_awake)
        if to_score or answers_wait:
            found[member.user_id] = to_score
    return found


def note_sent(session: Session, user_id: int, now: datetime) -> None:
    member = session.get_one(Member, user_id)
    member.idle, member.reminded_at = False, now


def _should_score(
    session: Session, judge: Member, trial: Trial, now: datetime, is_awake: bool
) -> bool:
    last = queue.last_active(session, trial.id, judge.user_id)
    asked_to_hear = judge.idle and last is not None
    is_overdue = is_awake and abs(now - (last or trial.opened_at or now)) >= _DAY
    return (asked_to_hear or is_overdue) and queue.has_work(session, judge.user_id)


def _answers_are_overdue(session: Session, trial: Trial, now: datetime) -> bool:
    """Whether a manual run is due, and nobody has brought an answer for a day."""
    manual_tools = Plan.of(trial).manual_tools
    if not manual_tools:
        return False
    manual = (Run.trial_id == trial.id, col(Run.tool).in_(manual_tools))
    waiting = select(Run.id).where(*manual, Run.state == RunState.WAITING, col(Run.due_at) <= now)
    if session.exec(waiting.limit(1)).first() is None:
        return False
    last = session.exec(select(func.max(Run.ended_at)).where(*manual)).one()
    return abs(now - (last or trial.started_at)) >= _DAY
