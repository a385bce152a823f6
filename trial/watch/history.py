"""A watch: the gate on a schedule, and the record of its runs."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from sqlmodel import Session, col, select

from db.tables.trials import Trial, TrialKind, TrialState, WatchRun
from trial import trials
from trial.plan.proposal import Proposal
from trial.watch import gate, repeats, side_trials
from trial.watch.gate_result import GateResult, Outcome

_UNDER_WAY = select(WatchRun, Trial).join(Trial, col(Trial.id) == WatchRun.gate_id)


class Look(NamedTuple):
    at: datetime
    result: GateResult

    @property
    def is_news(self) -> bool:
        changed = any(tool.model_changed for tool in self.result.tools)
        return changed or self.result.outcome is not Outcome.NOT_WORSE


def start(session: Session, source: Trial, proposal: Proposal, now: datetime) -> None:
    started = gate.start(session, TrialKind.WATCH, proposal, now)
    session.add(WatchRun(source_id=source.id, gate_id=started.id, started_at=now))


def could_not_start(session: Session, source: Trial, fault: str, now: datetime) -> Look:
    result = GateResult(trial=source.id, assistant=source.repeat_assistant or "", fault=fault)
    session.add(WatchRun(source_id=source.id, started_at=now, result=result.figures()))
    return Look(now, result)


def ready(session: Session, now: datetime) -> list[int]:
    """The runs that have ended, have paused with nobody there, or stand in the next one's way."""
    return [
        run.id
        for run, side in session.exec(_UNDER_WAY)
        if side.state != TrialState.RUNNING
        or repeats.is_due(trials.get(session, run.source_id), now)
    ]


def finish(session: Session, run_id: int, now: datetime) -> Look:
    run = session.get_one(WatchRun, run_id)
    side = session.get_one(Trial, run.gate_id)
    result = gate.result(session, side)
    if side.state == TrialState.RUNNING:
        result.fault = (
            "Its calls had not ended when the next check came due. If a tool is remote, see that "
            "its worker runs."
        )
    _compare_models_with_last_look(result, looks(session, run.source_id))
    run.result, run.gate_id = result.figures(), None
    if side.state == TrialState.ENDED:
        session.flush()
        side_trials.remove(session, side)
    else:
        trials.abandon(session, side, now)  # calls may still be out, so it is pruned later
    return Look(run.started_at, result)


def looks(session: Session, source_id: int) -> list[Look]:
    """The finished runs, oldest first."""
    runs = select(WatchRun).filter_by(source_id=source_id).order_by(col(WatchRun.id))
    return [
        Look(run.started_at, GateResult.model_validate(run.result))
        for run in session.exec(runs)
        if run.result
    ]


def _compare_models_with_last_look(result: GateResult, earlier: Sequence[Look]) -> None:
    """So that a new model is news once, and not at every run."""
    served = {t.name: t.served_now for look in earlier for t in look.result.tools if t.served_now}
    for tool in result.tools:
        tool.served_before = served.get(tool.name, tool.served_before)
