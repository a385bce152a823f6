"""When case after case fails alike, the fault is the set-up's and not the cases'.

This goes by the pattern alone, since no list of phrases knows every server.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import Select, func, select
from sqlmodel import Session

from db.tables.case_texts import text_of
from db.tables.runs import RunState
from db.tables.trials import TrialCase
from trial.plan import Plan
from trial.runs.leases import ANSWER, AnyRow, Leases
from trial.tools import failures

OUTAGE = "outage"  # the result of the attempt which led to a pause

FEWEST_CASES, ENOUGH_CASES = 3, 5


@dataclass(frozen=True)
class Streak:
    """Calls that ended as errors, with no answer between them."""

    row_ids: list[int]
    cases: int
    last_attempt: int
    quote: str
    ever_answered: bool

    @property
    def reason(self) -> str:
        found = f"{self.cases} different cases in a row got an error"
        before = "after it had answered before" if self.ever_answered else "and none an answer"
        last = f"The last error: {self.quote.rstrip('.')}."
        return f"{found}, {before}. {last} None of them counts as failed yet. Mend the cause."


@dataclass(frozen=True)
class Patterns:
    leases: Leases
    plan: Plan

    def is_outage(self, session: Session) -> bool:
        """Whether several cases began to fail after the last answer, and after the last pause."""
        row, attempt = self.leases.table.rows.c, self.leases.table.attempts.c
        since = self.newest_attempt(session, ANSWER, OUTAGE)
        failing = (
            self._attempts(row.case_id)
            .where(row.state == RunState.WAITING, row.failures > 0)
            .where(attempt.result != failures.RATE_LIMIT.cause)
            .group_by(row.case_id)
            .having(func.min(attempt.id) > since)
        )
        return len(self.leases.query(session, failing.limit(self._several))) == self._several

    def faulty_streak(self, session: Session) -> Streak | None:
        """The errors since the last answer, if they are too many to be the cases' own."""
        row, attempt = self.leases.table.rows.c, self.leases.table.attempts.c
        last_answer = self.newest_attempt(session, ANSWER)
        has_paused = self.newest_attempt(session, ANSWER, OUTAGE) > last_answer
        # Retries gather at the end, so those that fail are a streak only where an outage was
        # seen, or where one attempt gives no time to see it.
        is_suspect = (
            row.error != failures.TOO_LARGE.cause
            if has_paused or self.plan.attempts == 1
            else row.error.in_(failures.REJECTIONS)
        )
        ended = (
            self._attempts(row.id, row.case_id, row.error, func.max(attempt.id).label("last"))
            .where(row.state == RunState.FAILED, is_suspect, attempt.id > last_answer)
            .group_by(row.id, row.case_id, row.error)
        )
        errors = self.leases.query(session, ended)
        cases = {error.case_id for error in errors}
        causes = {error.error for error in errors}
        if len(cases) < self._several:
            return None
        if last_answer and not self._server_has_changed(session, cases, causes, has_paused):
            return None
        last = max(error.last for error in errors)
        [(detail,)] = self.leases.query(session, select(attempt.detail).where(attempt.id == last))
        row_ids = {error.id for error in errors} | self._rejected_alike(session, causes)
        quote = failures.without_advice(detail or "")
        return Streak(sorted(row_ids), len(cases), last, quote, ever_answered=bool(last_answer))

    def _server_has_changed(
        self, session: Session, cases: set[int], causes: set[str], has_paused: bool
    ) -> bool:
        """A server that has answered may well fail other cases, but not the same ones."""
        table = self.leases.table
        row = table.rows.c
        if self.plan.runs == 1:
            # No case is asked twice. So the owner is asked, once, if the streak lasts to the end.
            is_at_end = not self.leases.query(
                session, select(row.id).where(*table.waiting).limit(1)
            )
            return is_at_end and not has_paused and causes != {failures.TOO_LONG.cause}
        with_answer = select(row.case_id).where(*table.of_tool, row.state == RunState.ANSWERED)
        answered = {case_id for (case_id,) in self.leases.query(session, with_answer)}
        # After a pause it takes more, or one flaky case among failing ones would pause for ever.
        needed = min(self._several, len(answered)) if has_paused else 1
        return len(cases & answered) >= needed

    def _rejected_alike(self, session: Session, causes: set[str]) -> set[int]:
        """A rejection is quick, so the first of a streak overtake the last answers."""
        table = self.leases.table
        alike = select(table.rows.c.id).where(
            *table.of_tool,
            table.rows.c.state == RunState.FAILED,
            table.rows.c.error.in_(causes.intersection(failures.REJECTIONS)),
        )
        return {row_id for (row_id,) in self.leases.query(session, alike)}

    def try_a_shorter_case(self, session: Session, streak: Streak, now: datetime) -> bool:
        """Put the shortest case first, if there is one: those so far may just be too long."""
        table = self.leases.table
        size = func.length(text_of(TrialCase.input_id))
        sizes = select(table.rows.c.id, size).select_from(table.rows.join(TrialCase)).order_by(size)

        def shortest(*where: Any) -> Sequence[AnyRow]:
            return self.leases.query(session, sizes.where(*where).limit(1), now=now)

        [(_, shortest_rejected)] = shortest(table.rows.c.id.in_(streak.row_ids))
        shorter = shortest(*table.waiting, table.is_due, size < shortest_rejected)
        if not shorter:
            return False
        earliest = select(func.min(table.rows.c.due_at)).where(*table.waiting)
        [(first_due,)] = self.leases.query(session, earliest)
        self.leases.let_go(session, shorter[0].id, due_at=first_due - timedelta(seconds=1))
        return True

    @property
    def _several(self) -> int:
        return max(FEWEST_CASES, min(ENOUGH_CASES, self.plan.size))

    def _attempts(self, *columns: Any) -> Select[Any]:
        table = self.leases.table
        return select(*columns).select_from(table.attempts.join(table.rows)).where(*table.of_tool)

    def newest_attempt(self, session: Session, *results: str) -> int:
        """Its id, or 0 if no attempt had one of these results."""
        attempt = self.leases.table.attempts.c
        found = self._attempts(attempt.id).where(attempt.result.in_(results))
        newest = self.leases.query(session, found.order_by(attempt.id.desc()).limit(1))
        return int(newest[0].id) if newest else 0
