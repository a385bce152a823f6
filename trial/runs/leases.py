"""Calls as rows, which a worker leases. A lease that runs out frees a dead worker's calls."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from sqlalchemy import Executable, Row, bindparam, insert, select, update
from sqlmodel import Session, SQLModel, col

from db.tables.cases import text_of
from db.tables.runs import AttemptRow, LeasedRow, Pause, Run, RunState
from db.tables.trials import Trial, TrialCase
from trial import trials

LEASE = timedelta(seconds=15)
ANSWER, LEASE_LOST = "answer", "lease lost"  # an attempt's results
AnyRow = Row[*tuple[Any, ...]]

_REDACTIONS = select(col(Trial.redactions)).filter_by(id=TrialCase.trial_id).scalar_subquery()


class Job(NamedTuple):
    """A leased call. It holds neither outcome, bucket nor title, which a tool must not see."""

    id: int
    case_id: int
    failures: int
    answer_id: int  # what a check or a mark is about
    revision: int  # changes when the call's text is redacted
    input: str
    repo: str | None
    commit: str | None
    fix_commit: str | None
    taken_from: str | None  # the worker whose lease ran out during the call


class CallTable:
    """A table of calls and that of their attempts, which name their call in `call_key`.

    Its statements are built once, since building them takes longer than running them.
    """

    def __init__(self, calls: type[LeasedRow], attempts: type[AttemptRow], call_key: str) -> None:
        self.rows = rows = SQLModel.metadata.tables[str(calls.__tablename__)]
        self.attempts = SQLModel.metadata.tables[str(attempts.__tablename__)]
        self.call_key = call_key
        row, attempt, with_case = rows.c, self.attempts.c, rows.join(TrialCase)
        # A redaction may change an answer while it leaves the case as it was.
        revision = col(TrialCase.revision) + (0 if calls is Run else _REDACTIONS)
        mine = row.worker == bindparam("me")
        self.of_tool = (row.trial_id == bindparam("trial"), row.tool == bindparam("name"))
        self.waiting = (*self.of_tool, row.state == RunState.WAITING)
        self.is_due = row.due_at <= bindparam("now")

        paused = select(Pause).filter_by(trial_id=bindparam("trial"), tool=bindparam("name"))
        is_open = select(col(Trial.id)).filter_by(id=bindparam("trial"), closed_at=None)
        origin = (col(TrialCase.repo), col(TrialCase.commit), col(TrialCase.fix_commit))
        self.due = (
            select(row.id, row.case_id, row.failures, row.answer_id, revision)
            .add_columns(text_of(TrialCase.input_id), *origin, row.worker)
            .select_from(with_case)
            .where(*self.waiting, self.is_due, is_open.exists(), ~paused.exists())
            .order_by(row.due_at, row.id)
            .limit(bindparam("most"))
            .with_for_update(of=rows, skip_locked=True)
        )
        revisions = select(row.id, revision.label("revision")).select_from(with_case)
        self.held = revisions.where(mine).with_for_update(of=rows)
        self.revision = revisions.where(row.id == bindparam("row"))
        self.holders = select(row.worker).where(self.of_tool[0], row.worker.is_not(None))
        self.any_waiting = first = select(row.id).where(*self.waiting).limit(1)
        self.any_due = first.where(self.is_due)
        self.any_leased = first.where(row.worker.is_not(None), ~self.is_due)  # by a live worker
        # Due, leased or waiting to be retried, rather than scheduled for later.
        self.any_under_way = first.where(self.is_due | row.worker.is_not(None) | (row.failures > 0))
        self.set_one = update(rows).where(row.id == bindparam("row"))
        self.set_mine = update(rows).where(mine)
        self.add_attempt = insert(self.attempts)
        self.unanswered_attempts = (
            select(self.attempts, attempt[call_key].label("call_id"))
            .where(attempt[call_key].in_(bindparam("rows", expanding=True)))
            .where(attempt.result != ANSWER)
            .order_by(attempt.id)
        )


@dataclass(frozen=True)
class Leases:
    """One worker's hold on the calls of one tool in one trial, for the length of a session."""

    table: CallTable
    trial_id: int
    tool: str
    holder: str
    session: Session
    now: datetime

    def claim(self, most: int) -> list[Job]:
        jobs = [Job(*row) for row in self.query(self.table.due, most=most)]
        lease = {"worker": self.holder, "due_at": self.now + LEASE}
        self.write(self.table.set_one, [{"row": job.id, **lease} for job in jobs])
        return jobs

    def renew(self) -> None:
        self.write(self.table.set_mine, [{"me": self.holder, "due_at": self.now + LEASE}])

    def release(self) -> None:
        self.write(self.table.set_mine, [{"me": self.holder, "due_at": self.now, "worker": None}])

    def let_go(self, *row_ids: int, **values: object) -> None:
        self.write(self.table.set_one, [{"row": row, "worker": None, **values} for row in row_ids])

    def holders(self) -> list[str]:
        """The holder of each call under way in the trial, to whichever tool."""
        return [row.worker for row in self.query(self.table.holders)]

    def pause(self, reason: str) -> None:
        trials.pause(self.session, self.trial_id, self.tool, reason)

    def query(self, query: Executable, **values: object) -> Sequence[AnyRow]:
        named = {"trial": self.trial_id, "name": self.tool, "me": self.holder, "now": self.now}
        return self.session.connection().execute(query, named | values).all()

    def write(self, statement: Executable, rows: Sequence[dict[str, Any]]) -> None:
        if rows:
            self.session.connection().execute(statement, rows)
