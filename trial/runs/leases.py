"""Calls as rows, which a worker leases. A lease that runs out frees a dead worker's calls."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Executable, Row, bindparam, insert, select, update
from sqlmodel import Session, SQLModel, col

from db.tables.runs import AttemptRow, LeasedRow, Pause, RunState, UsageFields
from db.tables.trials import Trial, TrialCase
from trial.tools.base import AgentStep, Usage
from trial.tools.failures import INTERRUPTED

LEASE = timedelta(seconds=15)
ANSWER = "answer"  # an attempt's result
_REDACTIONS = select(col(Trial.redactions)).filter_by(id=TrialCase.trial_id).scalar_subquery()
# For calls about an answer, which a redaction may change while it leaves the case as it was.
ANSWER_REVISION = (col(TrialCase.revision) + _REDACTIONS).label("revision")
AnyRow = Row[*tuple[Any, ...]]


class CallTable:
    """A table of calls and that of their attempts.

    Its statements are built once, since building them takes longer than running them. `revision`
    is a number that changes when a call's text is redacted; `columns` are what a call needs.
    """

    def __init__(
        self,
        calls: type[LeasedRow],
        attempts: type[AttemptRow],
        call_key: str,
        revision: ColumnElement[int],
        columns: Sequence[Any],
    ) -> None:
        self.rows = rows = SQLModel.metadata.tables[str(calls.__tablename__)]
        self.attempts = SQLModel.metadata.tables[str(attempts.__tablename__)]
        self.call_key = call_key
        self.of_tool = (rows.c.trial_id == bindparam("trial"), rows.c.tool == bindparam("name"))
        self.waiting = (*self.of_tool, rows.c.state == RunState.WAITING)
        self.is_due = rows.c.due_at <= bindparam("now")

        paused = select(Pause).filter_by(trial_id=bindparam("trial"), tool=bindparam("name"))
        is_open = select(col(Trial.id)).filter_by(id=bindparam("trial"), closed_at=None)
        with_case = rows.join(TrialCase)
        mine = rows.c.worker == bindparam("me")
        self.due = (
            select(rows.c.id, rows.c.case_id, rows.c.failures, revision, *columns)
            .select_from(with_case)
            .where(*self.waiting, self.is_due, is_open.exists(), ~paused.exists())
            .order_by(rows.c.due_at, rows.c.id)
            .limit(bindparam("most"))
            .with_for_update(of=rows, skip_locked=True)
        )
        self.held = (
            select(rows.c.id, revision).select_from(with_case).where(mine).with_for_update(of=rows)
        )
        self.revision = select(revision).select_from(with_case).where(rows.c.id == bindparam("row"))
        self.set_one = update(rows).where(rows.c.id == bindparam("row"))
        self.set_mine = update(rows).where(mine)
        self.add_attempt = insert(self.attempts)
        attempt = self.attempts.c
        self.traces = (
            select(self.attempts, attempt[call_key].label("call_id"))
            .where(attempt[call_key].in_(bindparam("rows", expanding=True)))
            .where(attempt.result != ANSWER)
            .order_by(attempt.id)
        )


class Deeds(NamedTuple):
    """What one attempt that gave no answer did."""

    writes: str
    steps: Sequence[AgentStep]
    was_stopped: bool = False  # with the worker, which is no fault of the tool


@dataclass
class Traces:
    """What the attempts at one call that gave no answer left behind."""

    deeds: list[Deeds] = field(default_factory=list)
    usages: list[Usage] = field(default_factory=list)


@dataclass(frozen=True)
class Leases:
    """One worker's hold on the calls of one tool in one trial."""

    table: CallTable
    trial_id: int
    tool: str
    worker: str

    def claim(self, session: Session, most: int, now: datetime) -> Sequence[AnyRow]:
        rows = self.query(session, self.table.due, now=now, most=most)
        leases = [{"row": row.id, "worker": self.worker, "due_at": now + LEASE} for row in rows]
        execute_all(session, self.table.set_one, leases)
        return rows

    def renew(self, session: Session, now: datetime) -> None:
        execute_all(session, self.table.set_mine, [{"me": self.worker, "due_at": now + LEASE}])

    def release(self, session: Session, now: datetime) -> None:
        freed = {"me": self.worker, "due_at": now, "worker": None}
        execute_all(session, self.table.set_mine, [freed])

    def revisions_held(self, session: Session) -> dict[int, int]:
        held = session.connection().execute(self.table.held, {"me": self.worker})
        return dict(held.all())

    def revision_of(self, session: Session, row_id: int) -> int | None:
        """None if the call is gone: a check goes when a person takes its answer back."""
        found = self.query(session, self.table.revision, row=row_id)
        return int(found[0][0]) if found else None

    def let_go(self, session: Session, row_id: int, **values: object) -> None:
        execute_all(session, self.table.set_one, [{"row": row_id, "worker": None, **values}])

    def traces(self, session: Session, row_ids: Sequence[int]) -> dict[int, Traces]:
        traces: dict[int, Traces] = defaultdict(Traces)
        for attempt in self.query(session, self.table.traces, rows=row_ids):
            left = traces[attempt.call_id]
            if attempt.actions or attempt.steps:
                steps = [AgentStep(**step) for step in attempt.steps]
                left.deeds.append(
                    Deeds(attempt.actions, steps, attempt.result == INTERRUPTED.cause)
                )
            # One that never reached a model must not make the whole run's cost unknown.
            if attempt.cost is not None or attempt.input_tokens or attempt.output_tokens:
                used = {name: getattr(attempt, name) for name in UsageFields.model_fields}
                # Its model had no part in the answer, and so none in the verdict.
                left.usages.append(replace(Usage(**used), served_models=()))
        return traces

    def holders(self, session: Session) -> list[str]:
        """The worker of each call under way in the trial, to whichever tool."""
        row = self.table.rows.c
        held = select(row.worker).where(row.trial_id == self.trial_id, row.worker.is_not(None))
        return list(session.connection().scalars(held))

    def any_due(self, session: Session, now: datetime) -> bool:
        return self._any_waiting(session, self.table.is_due, now)

    def any_leased(self, session: Session, now: datetime) -> bool:
        """By any worker that is still alive."""
        leased = self.table.rows.c.worker.is_not(None) & ~self.table.is_due
        return self._any_waiting(session, leased, now)

    def any_under_way(self, session: Session, now: datetime) -> bool:
        """Due, leased or waiting to be retried, rather than scheduled for later."""
        row = self.table.rows.c
        soon = self.table.is_due | row.worker.is_not(None) | (row.failures > 0)
        return self._any_waiting(session, soon, now)

    def query(self, session: Session, query: Executable, **values: object) -> Sequence[AnyRow]:
        named = {"trial": self.trial_id, "name": self.tool, **values}
        return session.connection().execute(query, named).all()

    def _any_waiting(self, session: Session, condition: ColumnElement[bool], now: datetime) -> bool:
        query = select(self.table.rows.c.id).where(*self.table.waiting, condition).limit(1)
        return bool(self.query(session, query, now=now))


def execute_all(session: Session, statement: Executable, rows: Sequence[dict[str, Any]]) -> None:
    if rows:
        session.connection().execute(statement, rows)
