"""When case after case fails alike, the fault is the set-up's and not the cases'.

This goes by the pattern alone, since no list of phrases knows every server.
"""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from sqlalchemy import Select, func, select, update

from db.tables.cases import text_of
from db.tables.runs import RunState
from db.tables.trials import Trial, TrialCase
from trial.runs.leases import ANSWER, AnyRow, Leases
from trial.runs.work import Work
from trial.tools import ToolError, failures

OUTAGE = "outage"  # the result of the attempt which led to a pause

FEWEST_CASES, ENOUGH_CASES = 3, 5


def pause_if_down(work: Work, leases: Leases, last: ToolError) -> None:
    """If several cases began to fail after the last answer, and after the last pause."""
    row, attempt, several = work.table.rows.c, work.table.attempts.c, _several(work)
    since = max(_last_answer(leases), _newest_attempt(leases, OUTAGE))
    failing = (
        _attempts(leases, row.case_id)
        .where(row.state == RunState.WAITING, row.failures > 0)
        .where(attempt.result != failures.RATE_LIMIT.cause)
        .group_by(row.case_id)
        .having(func.min(attempt.id) > since)
    )
    if len(leases.query(failing.limit(several))) == several:
        _note_outage(leases, _newest_attempt(leases, last.cause))
        leases.pause(
            f"It seems to be down: case after case gets no answer. {str(last).rstrip('.')}. "
            "Mend the cause, or wait until it is back."
        )


def pause_if_every_case_fails(work: Work, leases: Leases) -> bool:
    """True while that is in doubt: no call should start until those under way have ended."""
    # The lock keeps two workers from each waiting for the other's last call.
    leases.session.get_one(Trial, work.trial_id, with_for_update={"key_share": True})
    last_answer = _last_answer(leases)
    if not (errors := _faulty_streak(work, leases, last_answer)):
        return False
    if leases.query(work.table.any_leased):
        return True
    row_ids = sorted({error.id for error in errors} | _rejected_alike(leases, errors))
    if not _try_a_shorter_case(leases, row_ids):
        said = _note_outage(leases, max(error.last for error in errors))
        work.reopen(leases, row_ids)
        cases = len({error.case_id for error in errors})
        before = "after it had answered before" if last_answer else "and none an answer"
        leases.pause(
            f"{cases} different cases in a row got an error, {before}. The last error: "
            f"{failures.without_advice(said).rstrip('.')}. None of them counts as failed yet. "
            "Mend the cause."
        )
    return False


def _faulty_streak(work: Work, leases: Leases, last_answer: int) -> Sequence[AnyRow]:
    """The calls that failed since the last answer, if they are too many to be the cases' own."""
    table, row, attempt = work.table, work.table.rows.c, work.table.attempts.c
    has_paused = _newest_attempt(leases, OUTAGE) > last_answer
    # Retries gather at the end, so those that fail are a streak only where an outage was
    # seen, or where one attempt gives no time to see it.
    is_suspect = (
        row.error != failures.TOO_LARGE.cause
        if has_paused or work.plan.attempts == 1
        else row.error.in_(failures.REJECTIONS)
    )
    errors = leases.query(
        _attempts(leases, row.id, row.case_id, row.error, func.max(attempt.id).label("last"))
        .where(row.state == RunState.FAILED, is_suspect, attempt.id > last_answer)
        .group_by(row.id, row.case_id, row.error)
    )
    cases = {error.case_id for error in errors}
    if len(cases) < _several(work):
        return []
    if not last_answer:
        return errors
    if work.plan.runs == 1:
        # No case is asked twice. So the owner is asked, once, if the streak lasts to the end.
        are_too_long = all(error.error == failures.TOO_LONG.cause for error in errors)
        return [] if has_paused or are_too_long or leases.query(table.any_waiting) else errors
    # A server that has answered may well fail other cases, but not the same ones.
    with_answer = select(row.case_id).where(*table.of_tool, row.state == RunState.ANSWERED)
    answered = {case_id for (case_id,) in leases.query(with_answer)}
    # After a pause it takes more, or one flaky case among failing ones would pause for ever.
    needed = min(_several(work), len(answered)) if has_paused else 1
    return errors if len(cases & answered) >= needed else []


def _rejected_alike(leases: Leases, errors: Sequence[AnyRow]) -> set[int]:
    """A rejection is quick, so the first of a streak overtake the last answers."""
    row = leases.table.rows.c
    causes = {error.error for error in errors}.intersection(failures.REJECTIONS)
    failed = select(row.id).where(*leases.table.of_tool, row.state == RunState.FAILED)
    return {row_id for (row_id,) in leases.query(failed.where(row.error.in_(causes)))}


def _try_a_shorter_case(leases: Leases, failed: Sequence[int]) -> bool:
    """Put the shortest case first, if there is one: those so far may just be too long."""
    table, row = leases.table, leases.table.rows.c
    size = func.length(text_of(TrialCase.input_id))
    shortest = select(row.id, size).select_from(table.rows.join(TrialCase)).order_by(size).limit(1)
    [(_, shortest_failed)] = leases.query(shortest.where(row.id.in_(failed)))
    shorter = leases.query(shortest.where(*table.waiting, table.is_due, size < shortest_failed))
    if shorter:
        [(first_due,)] = leases.query(select(func.min(row.due_at)).where(*table.waiting))
        leases.let_go(shorter[0].id, due_at=first_due - timedelta(seconds=1))
    return bool(shorter)


def _note_outage(leases: Leases, attempt_id: int) -> str:
    """Gives the attempt's message."""
    attempts = leases.table.attempts
    noting = update(attempts).where(attempts.c.id == attempt_id).values(result=OUTAGE)
    return leases.session.connection().scalar(noting.returning(attempts.c.detail)) or ""


def _several(work: Work) -> int:
    return max(FEWEST_CASES, min(ENOUGH_CASES, work.plan.size))


def _attempts(leases: Leases, *columns: Any) -> Select[Any]:
    table = leases.table
    return select(*columns).select_from(table.attempts.join(table.rows)).where(*table.of_tool)


def _last_answer(leases: Leases) -> int:
    """The id of the last attempt before the server stopped answering, or 0 if it never answered.

    Errors are quick, so a slow answer is stored after those of calls that began later. It does
    not show that the server was up for them.
    """
    attempt = leases.table.attempts.c
    if not (newest := _newest_attempt(leases, ANSWER)):
        return 0
    last_begun = _attempts(leases, func.max(attempt.at)).where(attempt.result == ANSWER)
    [(began,)] = leases.query(last_begun)
    [(later,)] = leases.query(_attempts(leases, func.min(attempt.id)).where(attempt.at > began))
    return max(1, min(newest, later - 1)) if later else newest


def _newest_attempt(leases: Leases, result: str) -> int:
    """Its id, or 0 if no attempt had this result."""
    attempt = leases.table.attempts.c
    found = _attempts(leases, attempt.id).where(attempt.result == result)
    newest = leases.query(found.order_by(attempt.id.desc()).limit(1))
    return int(newest[0].id) if newest else 0
