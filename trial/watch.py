"""After the verdict: the gate, a calibration, and trying a trial's set again on a schedule.

Gates and calibrations are kinds of trial, so that the runner can work them off. They have no
number, no scoring and no verdict, and their rows do not stay. A watch is a gate on a schedule.
"""

import random
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from sqlalchemy import ColumnElement, Table
from sqlalchemy import select as select_columns
from sqlmodel import Session, SQLModel, col, select

from db.tables.runs import Answer
from db.tables.trials import NUMBERED, Trial, TrialKind, TrialState, WatchRun
from trial import trials
from trial.errors import Refused
from trial.graders import marks
from trial.plan import Plan, real_tools, remaining_tools
from trial.planning import locking
from trial.planning.choices import Choices
from trial.planning.proposal import Proposal, planned_assistance
from trial.results import evidence, gate
from trial.results.assisted import team_settled, team_vetoes
from trial.results.gate import DEFAULT_MARGIN, GateOutcome, GateResult
from trial.runs.outcomes import UNKNOWN_COST
from trial.tools.toolbox import Toolbox

MOST_DAYS = 366

_KEPT = timedelta(days=7)  # a calibration, and what a killed shell leaves behind


def gate_choices(source: Trial, assistant: str) -> Choices:
    """The tools that can be called with nobody there. A baseline beside them never changes."""
    trials.require(source, "used for a gate", TrialState.CLOSED)
    tools = real_tools([tool for tool in remaining_tools(source) if not tool.is_manual])
    if not tools:
        raise Refused(
            f"People brought all the answers of trial {source.id}, so a gate has no tool to call."
        )
    names = [tool.name for tool in tools]
    return Choices.to_repeat(source).model_copy(
        update={"tools": names, "assistant": assistant, "gap": 0}
    )


def start_gate(
    session: Session, kind: TrialKind, proposal: Proposal, now: datetime, rng: random.Random
) -> Trial:
    """The assistant marks the old answers too, so that its bias falls on both sides alike."""
    plan = proposal.plan
    _prune(session, now)
    started = locking.lock(session, proposal, now, rng, kind)
    old = col(Answer.id).in_(trials.answers_of(plan.same_as, plan.tools))
    marks.request(session, started, old)
    if plan.assistant and not plan.assistant.is_check:
        marks.add_decoys(session, started, old)
    return started


def finish_gate(
    session: Session, started: Trial, now: datetime, margin: float = DEFAULT_MARGIN
) -> GateResult:
    plan = Plan.of(started)
    assert plan.same_as is not None and plan.assistant is not None
    if started.state == TrialState.ENDED:
        result = gate.result(session, started, margin)
    else:
        result = GateResult(trial=plan.same_as, assistant=plan.assistant.name, margin=margin)
        result.fault = why_unfinished(session, started)
    if result.fault and started.kind == TrialKind.WATCH:
        trials.abandon(session, started, now)  # calls may still be out, so it is pruned later
    else:
        _remove(session, started)
    return result


def why_unfinished(session: Session, started: Trial) -> str:
    if held := trials.pauses(session, started.id):
        reasons = [f"{pause.tool}: {pause.reason}" for pause in held]
        if started.is_over_budget or any(pause.reason == UNKNOWN_COST for pause in held):
            reasons.append(_other_budget(started))
        return " ".join(reasons)
    if started.kind == TrialKind.WATCH:
        return (
            "Its calls had not ended when the next check came due. If a tool is remote, see that "
            "its worker runs."
        )
    return "It was stopped before its calls ended."


def _other_budget(started: Trial) -> str:
    source = Plan.of(started).same_as
    if started.kind == TrialKind.WATCH:
        return (
            f"A watch has the budget of its trial. For another, send /rerun {source} budget=AMOUNT "
            "(or none), and watch that trial once it is closed."
        )
    return (
        f"A gate has the budget of trial {source}, unless you add `--budget AMOUNT` or "
        "`--budget none`."
    )


def calibration_plan(session: Session, source: Trial, assistant: str, toolbox: Toolbox) -> Plan:
    """Slow, since the assistant may be asked for its version."""
    trials.require(source, "used to calibrate an assistant", TrialState.CLOSED)
    if not team_settled(evidence.load(session, source)):
        raise Refused(f"The team settled no answer of trial {source.id}. Choose another trial.")
    plan = Plan.of(source)
    assistance = planned_assistance(toolbox, assistant, plan.rubric)
    if assistance["assistant"] is None:
        raise Refused("Name the assistant: a tool of the settings, or check.")
    if assistance["assistant"].is_check and not plan.repos:
        raise Refused(
            f"The assistant “check” goes by a repository's tests, and trial {source.id} ran none."
        )
    return plan.model_copy(update={"same_as": source.id, **assistance})


def start_calibration(session: Session, plan: Plan, now: datetime) -> Trial:
    """Or join the same one, if it was stopped or is under way in another shell.

    An ended one is left to be pruned, since that other shell may not have read it yet.
    """
    _prune(session, now)
    for other in session.exec(select(Trial).filter_by(kind=TrialKind.CALIBRATION)).all():
        # Not by its stored hash, which depends on the release that wrote it.
        if other.state in trials.CALLING and Plan.of(other) == plan:
            other.started_at = now
            return other
    started = locking.add_trial(session, TrialKind.CALIBRATION, plan, now)
    found = evidence.load(session, trials.get(session, plan.same_as))
    settled = (col(Answer.trial_id) == plan.same_as) & col(Answer.marks).is_not(None)
    marks.request(session, started, settled | col(Answer.id).in_(a.id for a in team_vetoes(found)))
    return started


def _remove(session: Session, started: Trial) -> None:
    """No worker may be calling for it any more."""
    table = SQLModel.metadata.tables["trial"]
    _delete_with_dependents(session, table, table.c.id == started.id)
    session.expunge(started)


def _prune(session: Session, now: datetime) -> None:
    watched = select(WatchRun.gate_id).where(col(WatchRun.gate_id).is_not(None))
    old = (~NUMBERED, Trial.started_at < now - _KEPT, col(Trial.id).not_in(watched))
    for started in session.exec(select(Trial).where(*old)).all():
        _remove(session, started)


def _delete_with_dependents(session: Session, table: Table, condition: ColumnElement[bool]) -> None:
    for other in SQLModel.metadata.tables.values():
        for key in other.foreign_keys:
            if key.column.table is table:
                going = select_columns(key.column).where(condition)
                _delete_with_dependents(session, other, key.parent.in_(going))
    session.connection().execute(table.delete().where(condition))


def scheduled(session: Session) -> Sequence[Trial]:
    query = select(Trial).where(col(Trial.repeat_at).is_not(None)).order_by(col(Trial.id))
    return session.exec(query).all()


def set_schedule(
    trial: Trial, days: int, now: datetime, *, assistant: str | None = None, reuse: bool = False
) -> None:
    """With an assistant the repeat is a gate, and people score nothing."""
    if not 1 <= days <= MOST_DAYS:
        raise Refused(f"Give the days between re-runs as 1 to {MOST_DAYS}, or 0 to stop.")
    trials.require(trial, "repeated", TrialState.CLOSED)
    if assistant and reuse:
        raise Refused("With an assistant nobody scores, so no marks are reused. Leave reuse out.")
    trial.repeat_days, trial.repeat_at = days, now + timedelta(days=days)
    trial.repeat_assistant, trial.repeat_reuse = assistant, reuse


def stop_schedule(session: Session, trial: Trial) -> Trial | None:
    """Stop the schedule of `trial`, or of the nearest trial that it re-runs, and give that trial.

    People name the re-run that they see, while the schedule belongs to its original.
    """
    while trial.repeat_at is None:
        original = Plan.of(trial).same_as
        if original is None:
            return None
        trial = trials.get(session, original)
    trial.repeat_days = trial.repeat_at = trial.repeat_assistant = None
    trial.repeat_reuse = False
    return trial


def next_due(session: Session, now: datetime) -> Trial | None:
    """One at a time, since a second repeat of the same set has to wait for the first.

    People's repeat waits while its set is still being tried, so that their work does not pile up.
    """
    busy = {trial.set_hash for trial in trials.in_state(session, *trials.OPEN)}
    for trial in scheduled(session):
        if is_due(trial, now) and (trial.repeat_assistant or trial.set_hash not in busy):
            return trial
    return None


def is_due(trial: Trial, now: datetime) -> bool:
    if not (trial.repeat_at and trial.repeat_days):
        return False
    # A date far beyond one period was set by a clock that has been put back since.
    return trial.repeat_at <= now or trial.repeat_at > now + timedelta(days=trial.repeat_days + 1)


def take_turn(trial: Trial, now: datetime) -> bool:
    """If it is due, move on to the next date: periods missed while down make one re-run."""
    if not (trial.repeat_at and trial.repeat_days and is_due(trial, now)):
        return False
    period = timedelta(days=trial.repeat_days)
    trial.repeat_at += period * ((now - trial.repeat_at) // period + 1)
    return True


def repeat_choices(source: Trial) -> Choices:
    if source.repeat_assistant:
        return gate_choices(source, source.repeat_assistant)
    choices = Choices.to_repeat(source)
    return choices if choices.is_screening else choices.changed(reuse=source.repeat_reuse)


def start_repeat(
    session: Session, source: Trial, proposal: Proposal, now: datetime, rng: random.Random
) -> None:
    if source.repeat_assistant:
        started = start_gate(session, TrialKind.WATCH, proposal, now, rng)
        session.add(WatchRun(source_id=source.id, gate_id=started.id, started_at=now))
    else:
        again = locking.lock(session, proposal, now, rng)
        again.chat_id, again.topic_id = source.chat_id, source.topic_id


class WatchResult(NamedTuple):
    at: datetime
    result: GateResult

    @property
    def is_news(self) -> bool:
        changed = any(tool.model_changed for tool in self.result.tools)
        return changed or self.result.outcome is not GateOutcome.NOT_WORSE


def could_not_start(session: Session, source: Trial, fault: str, now: datetime) -> GateResult:
    result = GateResult(trial=source.id, assistant=source.repeat_assistant or "", fault=fault)
    session.add(WatchRun(source_id=source.id, started_at=now, result=result.figures()))
    return result


def ready(session: Session, now: datetime) -> list[WatchRun]:
    """The runs that have ended, have paused with nobody there, or stand in the next one's way."""
    under_way = select(WatchRun, Trial.state).join(Trial, col(Trial.id) == WatchRun.gate_id)
    return [
        run
        for run, state in session.exec(under_way)
        if state != TrialState.RUNNING or is_due(trials.get(session, run.source_id), now)
    ]


def finish(session: Session, run: WatchRun, now: datetime) -> WatchResult:
    started, run.gate_id = session.get_one(Trial, run.gate_id), None
    session.flush()  # or the run would be deleted with its gate
    result = finish_gate(session, started, now)
    # Against the last run, so that a new model is news once and not every time.
    earlier = [tool for _, found in history(session, run.source_id) for tool in found.tools]
    served = {tool.name: tool.served_now for tool in earlier if tool.served_now}
    for tool in result.tools:
        tool.served_before = served.get(tool.name, tool.served_before)
    run.result = result.figures()
    return WatchResult(run.started_at, result)


def history(session: Session, source_id: int) -> list[WatchResult]:
    """The finished runs, oldest first."""
    runs = select(WatchRun).filter_by(source_id=source_id).order_by(col(WatchRun.id))
    return [
        WatchResult(run.started_at, GateResult.model_validate(run.result))
        for run in session.exec(runs)
        if run.result
    ]
