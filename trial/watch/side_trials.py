"""Gates and calibrations are kinds of trial, so that the runner can work them off.

They have no number, no scoring and no verdict, and their rows go once their result is read.
"""

from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import Table
from sqlalchemy import select as select_columns
from sqlmodel import Session, SQLModel, col, select

from db.tables.trials import NUMBERED, Trial, WatchRun
from trial import trials

_KEPT = timedelta(days=7)  # what a killed shell leaves behind


def fault(session: Session, side: Trial) -> str | None:
    """Why its calls are held up, in the words of its pauses."""
    held = [f"{pause.tool}: {pause.reason}" for pause in trials.pauses(session, side.id)]
    return " ".join(held) or None


def remove(session: Session, side: Trial) -> None:
    """No worker may be calling for it any more."""
    table = SQLModel.metadata.tables["trial"]
    _delete_with_dependents(session, table, table.c.id == side.id)
    session.expunge(side)


def prune(session: Session, now: datetime) -> None:
    watched = select(WatchRun.gate_id).where(col(WatchRun.gate_id).is_not(None))
    old = (~NUMBERED, Trial.locked_at < now - _KEPT, col(Trial.id).not_in(watched))
    for side in session.exec(select(Trial).where(*old)).all():
        remove(session, side)


def _delete_with_dependents(session: Session, table: Table, condition: Any) -> None:
    for other in reversed(SQLModel.metadata.sorted_tables):
        for key in other.foreign_keys:
            if key.column.table is table:
                going = select_columns(key.column).where(condition)
                _delete_with_dependents(session, other, key.parent.in_(going))
    session.connection().execute(table.delete().where(condition))
