"""What each ending of a call leads to, and how much of the trial's budget is left for more."""

import sys
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from sqlalchemy import bindparam, select, update
from sqlmodel import col

from db.tables.runs import RunState, UsageFields
from db.tables.trials import Trial, TrialKind, money_left
from trial.runs import outages
from trial.runs.answers import with_earlier_deeds
from trial.runs.leases import ANSWER, LEASE_LOST, AnyRow, Job, Leases
from trial.runs.marking import Marking
from trial.runs.work import Work
from trial.tools import Remedy, Reply, ToolError, Usage

LONGEST_BACKOFF = 60  # seconds
UNSEEN_WRITES = "It wrote files. They are not shown, since the case was redacted meanwhile."
UNKNOWN_COST = (
    "What it costs is unknown, so the trial's budget cannot be kept. Give it input_price and "
    "output_price in blindtrial.toml (0 if it is free)."
)
LIFT_BUDGET = "Or lift the budget: /resume budget=none, or `blindtrial run --budget none`."

_THE_TRIAL = col(Trial.id) == bindparam("trial")
_BUDGET = select(col(Trial.budget), col(Trial.spent), col(Trial.kind)).where(
    _THE_TRIAL, col(Trial.budget).is_not(None)
)
_SPEND = update(Trial).where(_THE_TRIAL).values(spent=col(Trial.spent) + bindparam("cost"))


class Call(NamedTuple):
    """A call that has ended. Its result is scrubbed."""

    job: Job
    result: Reply | ToolError
    began: datetime
    seconds: float


def record(work: Work, leases: Leases, calls: Sequence[Call]) -> None:
    """Only the lease's holder ends a job, so none gets two answers."""
    held = {row.id: row.revision for row in leases.query(work.table.held)}
    attempts, ended, nearly_failed = [], [], None
    for call in calls:
        job, result = call.job, call.result
        if held.get(job.id) != job.revision:
            attempts += _set_aside(leases, call, is_held=job.id in held)
            continue
        attempts.append(_attempt(leases, call))
        left = work.plan.attempts - job.failures - 1
        if isinstance(result, ToolError) and _try_again(work, leases, job, result, left):
            if result.remedy is Remedy.RETRY and left == 1:
                nearly_failed = result
        else:
            ended.append(call)
    leases.write(work.table.add_attempt, attempts)
    if ended:
        _end(work, leases, ended)
    _count_cost(work, leases, calls)
    if nearly_failed:
        outages.pause_if_down(work, leases, nearly_failed)


def _attempt(leases: Leases, call: Call, outcome: str | None = None) -> dict[str, Any]:
    """What an answer wrote is stored with the answer, and what any other attempt wrote, here."""
    result = call.result
    detail = str(result) if isinstance(result, ToolError) and not outcome else None
    outcome = outcome or (result.cause if isinstance(result, ToolError) else ANSWER)
    writes, steps = ("", ()) if outcome == ANSWER else (result.writes, result.steps)
    return (
        {leases.table.call_key: call.job.id, "at": call.began, "seconds": call.seconds}
        | {"result": outcome, "detail": detail, "actions": writes}
        | {"steps": [vars(step) for step in steps], **_usage_columns(result.usage)}
    )


def _set_aside(leases: Leases, call: Call, *, is_held: bool) -> list[dict[str, Any]]:
    """The attempt at a job that is no longer ours, or whose text was redacted meanwhile."""
    found = leases.query(leases.table.revision, row=call.job.id)
    if not found:  # a check goes when a person takes its answer back
        return []
    if is_held:
        leases.let_go(call.job.id, due_at=leases.now)
    attempt = _attempt(leases, call, "case redacted" if is_held else LEASE_LOST)
    if found[0].revision != call.job.revision:  # like the reply, they may quote what was redacted
        attempt |= {"actions": attempt["actions"] and UNSEEN_WRITES, "steps": []}
    return [attempt]


def _try_again(work: Work, leases: Leases, job: Job, error: ToolError, attempts_left: int) -> bool:
    """False if the job has had its last attempt. Only a fault that is retried spends one."""
    if error.remedy is Remedy.FAIL or (error.remedy is Remedy.RETRY and attempts_left <= 0):
        return False
    if error.remedy is Remedy.RETRY:
        backoff = min(LONGEST_BACKOFF, 2**job.failures) * work.worker.rng.uniform(0.75, 1)
        wait = timedelta(seconds=max(backoff, error.retry_after or 0))
        leases.let_go(job.id, failures=job.failures + 1, due_at=leases.now + wait)
    else:
        leases.let_go(job.id, due_at=leases.now)
    if error.remedy is Remedy.PAUSE:
        leases.pause(str(error))
    return True


def _end(work: Work, leases: Leases, calls: Sequence[Call]) -> None:
    unanswered = leases.query(work.table.unanswered_attempts, rows=[call.job.id for call in calls])
    replies, rows = [], []
    for job, result, _, seconds in calls:
        earlier = [attempt for attempt in unanswered if attempt.call_id == job.id]
        used = _usages(earlier)
        if isinstance(result, ToolError):
            ending = {"state": RunState.FAILED, "error": result.cause, "failures": job.failures + 1}
            leases.let_go(job.id, **ending, **_ending_columns(leases, used))
            work.after_failing(leases, job, with_earlier_deeds(Reply(""), earlier))
        else:
            replies.append((job, with_earlier_deeds(result, earlier)))
            rows.append(
                {"row": job.id, "worker": None, "state": RunState.ANSWERED, "seconds": seconds}
                | _ending_columns(leases, [result.usage, *used])
            )
    own = work.store(leases, replies)
    leases.write(work.table.set_one, [row | more for row, more in zip(rows, own, strict=True)])
    work.after_answers(leases, replies)


def _usages(unanswered: Sequence[AnyRow]) -> list[Usage]:
    """Their models had no part in the answer, and so have none in the verdict."""
    return [
        replace(Usage(**_usage_columns(attempt)), served_models=())
        for attempt in unanswered
        # One that never reached a model must not make the whole run's cost unknown.
        if attempt.cost or attempt.input_tokens or attempt.output_tokens or attempt.uncounted_calls
    ]


def _usage_columns(source: Usage | AnyRow) -> dict[str, Any]:
    return {name: getattr(source, name) for name in UsageFields.model_fields}


def _ending_columns(leases: Leases, attempts: Sequence[Usage]) -> dict[str, Any]:
    if "cost" not in leases.table.rows.c:  # a check calls no model
        return {"ended_at": leases.now}
    total = Usage.total(attempts)
    return {"ended_at": leases.now, "served_model": total.served_model, **_usage_columns(total)}


def _count_cost(work: Work, leases: Leases, calls: Sequence[Call]) -> None:
    costs = [call.result.usage.cost for call in calls if call.result.usage.cost is not None]
    if costs:
        work.dearest = max(work.dearest or 0, *costs)
    if any(costs):
        leases.write(_SPEND, [{"trial": work.trial_id, "cost": sum(costs)}])
    answered = (call.result for call in calls if isinstance(call.result, Reply))
    is_unpriced = not work.is_free and any(reply.usage.cost is None for reply in answered)
    if not (is_unpriced and (found := leases.query(_BUDGET))):
        return
    if found[0].kind == TrialKind.TRIAL:
        leases.pause(f"{UNKNOWN_COST} {LIFT_BUDGET}")
    elif isinstance(work, Marking):
        work.is_free = True  # a gate cannot be resumed, so a pause would waste all its runs
    else:
        leases.pause(UNKNOWN_COST)


def affordable(work: Work, leases: Leases) -> int:
    """How many calls may start. Those under way will cost too, so near the budget it is one."""
    if work.is_free or not (found := leases.query(_BUDGET)):
        return sys.maxsize
    [(budget, spent, _)] = found
    if (left := money_left(budget, spent)) <= 0:
        if leases.query(work.table.any_due):
            leases.pause(f"The trial has spent its budget of {budget:g}.")
        return 0
    holders = leases.holders()
    one_at_a_time = 0 if leases.holder in holders else 1
    if work.dearest is None:
        return one_at_a_time
    calls = left / work.dearest if work.dearest else sys.maxsize
    return max(one_at_a_time, int(calls) - len(holders))
