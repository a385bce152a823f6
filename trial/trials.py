"""The life of a trial: running or paused, then scoring, then closed; or abandoned."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import bindparam
from sqlmodel import Session, col, delete, func, or_, select, update

from db.tables.runs import AnswerCheck, Pause, Run, RunState
from db.tables.trials import NUMBERED, Trial, TrialKind, TrialState
from trial import words
from trial.errors import Refused, Step
from trial.graders import marks
from trial.plan import Plan
from trial.results import evidence
from trial.results.figures import Verdict
from trial.results.pooled import pooled_figures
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
    one_tap: int  # of the scores, those that ask only about the veto
    checks_waiting: int
    spent: float | None  # None until a call has a known cost
    to_spend: float | None  # on the waiting runs, at each tool's mean so far
    unpriced: list[str]  # tools whose answers have no known cost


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
    """Scoring a screening's answers tries no tool on the set again."""
    plans = session.exec(select(Trial.plan).where(NUMBERED, Trial.set_hash == set_hash))
    return len([plan for plan in plans if not plan.get("answers_of")])


def pauses(session: Session, trial_id: int) -> Sequence[Pause]:
    return session.exec(select(Pause).where(Pause.trial_id == trial_id)).all()


def served_models(session: Session, trial: Trial) -> dict[str, list[str]]:
    """By tool, every model that its runs named. An agent may use several."""
    named: dict[str, set[str | None]] = {tool["name"]: set() for tool in trial.plan["tools"]}
    runs = select(Run.tool, Run.served_model, Run.served_models).where(Run.trial_id == trial.id)
    for tool, main, every in session.exec(runs):
        named[tool].update([main, *every])
    return {tool: sorted(filter(None, models)) for tool, models in named.items()}


def progress(session: Session, trial: Trial) -> Progress:
    """Counts that say nothing of the marks. Settled answers would: they show who agreed."""
    counted = (
        select(Run.tool, Run.state, func.count(), func.avg(Run.cost))
        .where(Run.trial_id == trial.id, col(Run.tool).not_in(trial.withdrawn))
        .group_by(Run.tool, Run.state)
    )
    runs, waiting, mean_cost = Counter[str](), dict[str, int](), dict[str, float | None]()
    for tool, state, count, cost in session.exec(counted):
        runs[state] += count
        if state == RunState.WAITING:
            waiting[tool] = count
        elif state == RunState.ANSWERED:
            mean_cost[tool] = cost
    priced = {tool: cost for tool, cost in mean_cost.items() if cost is not None}
    called = [t.name for t in Plan.of(trial).tools if not (t.is_manual or t.is_baseline)]
    to_call = [tool for tool in called if tool in waiting]
    is_known = bool(to_call) and priced.keys() >= set(to_call)
    scores = stages.score_count(session, trial)
    return Progress(
        runs=runs.total(),
        runs_done=runs.total() - runs[RunState.WAITING],
        run_errors=runs[RunState.FAILED],
        scores=scores.wanted,
        scores_done=scores.given,
        ties=scores.ties,
        one_tap=scores.one_tap,
        checks_waiting=_checks_waiting(session, trial),
        spent=trial.spent or None,
        to_spend=sum(waiting[tool] * priced[tool] for tool in to_call) if is_known else None,
        unpriced=[tool for tool in called if tool in mean_cost and tool not in priced],
    )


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
    if amount is not None and not trial.spent < amount < math.inf:
        raise Refused(
            f"Trial {trial.id} has spent {trial.spent:,.2f} so far. Name a budget above that."
        )
    trial.budget = amount


def withdrawable(session: Session, trial: Trial) -> list[str]:
    """Only a paused tool can leave, and never the last one."""
    on_trial = {tool.name for tool in Plan.of(trial).tools} - trial.withdrawn.keys()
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


def withdraw(session: Session, trial: Trial, tool: str, now: datetime) -> None:
    """The others go on without it. It gets no result, and the report says why it left."""
    require_withdrawable(session, trial, tool)
    reason = session.get_one(Pause, (trial.id, tool)).reason
    trial.withdrawn = trial.withdrawn | {tool: reason}
    ended = {"state": RunState.FAILED, "error": "withdrawn", "worker": None, "ended_at": now}
    for table in (Run, AnswerCheck):
        waiting = update(table).filter_by(trial_id=trial.id, tool=tool, state=RunState.WAITING)
        session.exec(waiting.values(ended))
    resume(session, trial, [tool])
    advance(session, trial, now)


def abandon(session: Session, trial: Trial, now: datetime) -> None:
    require(trial, "abandoned", *OPEN)
    session.exec(delete(Pause).where(col(Pause.trial_id) == trial.id))
    trial.state, trial.closed_at = TrialState.ABANDONED, now


def close_early(session: Session, trial: Trial, now: datetime) -> None:
    """If the scores that still waited for Undo settle everything, it is an ordinary close."""
    require(trial, "closed early", TrialState.SCORING)
    stages.count_waiting_scores(session, trial)
    trial.closed_early = not _is_fully_scored(session, trial)
    trial.state, trial.closed_at = TrialState.CLOSED, now


def has_waiting_runs(session: Session, trial: Trial) -> bool:
    tools = [tool["name"] for tool in trial.plan["tools"]]
    waiting = select(Run.id).filter_by(trial_id=trial.id, state=RunState.WAITING)
    return session.exec(waiting.where(col(Run.tool).in_(tools)).limit(1)).first() is not None


def advance(session: Session, trial: Trial, now: datetime) -> None:
    """Go as far as the trial can: from the runs to the assistant, to scoring, to the close."""
    if trial.state in CALLING and not (
        has_waiting_runs(session, trial) or _checks_waiting(session, trial)
    ):
        marks.request(session, trial)
        if not marks.any_waiting(session, trial.id):
            _end_calls(session, trial, now)
    if trial.state == TrialState.SCORING and _is_fully_scored(session, trial):
        trial.state, trial.closed_at = TrialState.CLOSED, now


def _checks_waiting(session: Session, trial: Trial) -> int:
    checks = select(func.count()).where(AnswerCheck.trial_id == trial.id)
    return session.exec(checks.where(AnswerCheck.state == RunState.WAITING)).one()


def _is_fully_scored(session: Session, trial: Trial) -> bool:
    """Tests see no veto, so a tool that would pass on their word first has its answers read."""
    if not stages.is_settled(session, trial):
        return False
    assistant = Plan.of(trial).assistant
    if assistant is None or not assistant.is_check:
        return True
    results = pooled_figures(session, trial, evidence.load_unclosed(session, trial))
    tools = [r.tool.name for r in results if r.unwatched and r.verdict is not Verdict.FAIL]
    if tools:
        stages.open_veto_cards(session, trial, tools)
    return not tools


def _end_calls(session: Session, trial: Trial, now: datetime) -> None:
    session.exec(delete(Pause).where(col(Pause.trial_id) == trial.id))
    if trial.kind != TrialKind.TRIAL:
        trial.state = TrialState.ENDED
        return
    trial.served_models = sorted(set().union(*served_models(session, trial).values()))
    trial.state, trial.opened_at = TrialState.SCORING, now
    stages.open_scoring(session, trial, marks.veto_flagged(session, trial))


def require(trial: Trial, done: str, *states: TrialState) -> None:
    if trial.state not in states:
        stands = "being scored" if trial.state == TrialState.SCORING else trial.state
        raise Refused(f"Trial {trial.id} is {stands}, so it cannot be {done}.", Step.SEE_REPORT)
