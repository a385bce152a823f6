"""The calls of one tool in one trial, and what each outcome of a call leads to."""

import asyncio
import random
import sys
import uuid
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, ClassVar, Generic, TypeVar

from sqlalchemy import bindparam, select, update
from sqlmodel import Session, col

from db.tables.runs import RunState
from db.tables.trials import Trial
from trial import trials
from trial.plan import Plan
from trial.repos.history import RepoCase
from trial.runs.answers import AnyReply
from trial.runs.leases import ANSWER, AnyRow, CallTable, Leases, Traces, execute_all
from trial.runs.patterns import OUTAGE, Patterns
from trial.tools import Remedy, Reply, Tool, ToolError, ToolSettings, Usage
from trial.tools.toolbox import Toolbox
from trial.workspace.folders import finish_in_thread

LONGEST_BACKOFF = 60  # seconds
LEASE_LOST = "lease lost"
REDACTED = "case redacted"
UNSEEN_WRITES = "It wrote files. They are not shown, since the case was redacted meanwhile."
UNKNOWN_COST = (
    "What it costs is unknown, so the trial's budget cannot be kept. Give it input_price and "
    "output_price in blindtrial.toml (0 if it is free), or lift the budget: "
    "`blindtrial run --no-budget`."
)

_THE_TRIAL = col(Trial.id) == bindparam("trial")
_BUDGET = select(col(Trial.budget), col(Trial.spent)).where(
    _THE_TRIAL, col(Trial.budget).is_not(None)
)
_SPEND = update(Trial).where(_THE_TRIAL).values(spent=col(Trial.spent) + bindparam("cost"))


@dataclass(frozen=True)
class Job:
    """A leased call."""

    id: int
    case_id: int
    failures: int
    revision: int


AnyJob = TypeVar("AnyJob", bound=Job)


@dataclass(frozen=True)
class Call(Generic[AnyJob, AnyReply]):
    """A call that has ended. Its result is scrubbed."""

    job: AnyJob
    result: AnyReply | ToolError
    seconds: float


class Work(ABC, Generic[AnyJob, AnyReply]):
    table: ClassVar[CallTable]
    job_type: type[AnyJob]  # its fields are the columns of `table.due`
    is_free = False  # whether no budget holds it back

    def __init__(self, trial_id: int, plan: Plan, tool: str, rng: random.Random) -> None:
        self.trial_id, self.plan, self.tool, self.rng = trial_id, plan, tool, rng
        self.leases = Leases(self.table, trial_id, tool, worker=uuid.uuid4().hex)
        self._patterns = Patterns(self.leases, plan)
        self._idle: list[Tool] = []
        self._dearest: float | None = None  # of its calls so far

    @property
    def name(self) -> str:
        """A process calls each name in one pool at a time, and at one pace."""
        return self.tool

    @abstractmethod
    async def prepare(self, toolbox: Toolbox) -> int:
        """How many calls may run at once. Raises ToolError unless the settings are as locked."""

    @abstractmethod
    async def call(self, job: AnyJob) -> AnyReply: ...

    @abstractmethod
    def _store_replies(
        self, session: Session, replies: Sequence[tuple[AnyJob, AnyReply, Traces]], now: datetime
    ) -> list[dict[str, Any]]:
        """Gives, for each reply, the values of the columns that only this table has."""

    @contextmanager
    def connection(self, settings: ToolSettings, toolbox: Toolbox) -> Iterator[Tool]:
        """One for each call under way, since one shared httpx pool stalls at high concurrency."""
        tool = self._idle.pop() if self._idle else settings.open(toolbox.secrets)
        try:
            yield tool
        finally:
            self._idle.append(tool)

    async def repo_case(self, toolbox: Toolbox, repo: str, commit: str, fix: str) -> RepoCase:
        """Raises ToolError unless the repository's settings are as locked."""
        locked = self.plan.repos.get(repo)
        settings = await finish_in_thread(lambda: toolbox.repo_as_locked(repo, locked))
        return RepoCase(settings, commit, fix)

    async def aclose(self) -> None:
        idle, self._idle = self._idle, []
        await asyncio.gather(*(tool.aclose() for tool in idle))

    def _after_failing(self, session: Session, job: AnyJob, traces: Traces, now: datetime) -> None:
        """The job has had its last attempt."""

    def _reopen(self, session: Session, row_ids: Sequence[int], now: datetime) -> None:
        rows = self.table.rows
        as_new = {"state": RunState.WAITING, "failures": 0, "error": None, "ended_at": None}
        session.connection().execute(
            update(rows).where(rows.c.id.in_(row_ids)).values(**as_new, due_at=now)
        )

    def claim(self, session: Session, most: int, now: datetime) -> list[AnyJob]:
        limit = self._budget(session)
        if limit and limit.spent >= limit.budget:
            if self.leases.any_due(session, now):
                self.pause(session, f"The trial has spent its budget of {limit.budget:g}.")
            return []
        if limit:
            most = min(most, self._affordable(session, limit.budget - limit.spent))
        return [self.job_type(*row) for row in self.leases.claim(session, most, now)]

    def _affordable(self, session: Session, left: float) -> int:
        """Calls under way will cost too, so near the budget a tool makes one at a time."""
        holders = self.leases.holders(session)
        one_at_a_time = 0 if self.leases.worker in holders else 1
        if self._dearest is None:
            return one_at_a_time
        calls = left / self._dearest if self._dearest else sys.maxsize
        return max(one_at_a_time, int(calls) - len(holders))

    def record(
        self, session: Session, calls: Sequence[Call[AnyJob, AnyReply]], now: datetime
    ) -> None:
        """Only the lease's holder ends a job, so none gets two answers."""
        held = self.leases.revisions_held(session)
        attempts: list[dict[str, Any]] = []
        replies: list[tuple[AnyJob, AnyReply, float]] = []
        failed: list[tuple[AnyJob, ToolError]] = []
        nearly_failed: ToolError | None = None
        for call in calls:
            job, result = call.job, call.result
            detail, writes, steps = None, result.writes, result.steps
            if held.get(job.id) != job.revision:
                outcome = REDACTED if job.id in held else LEASE_LOST
                revision = self.leases.revision_of(session, job.id)
                if revision is None:
                    continue
                if revision != job.revision:
                    # Like the reply, they may quote what was redacted.
                    writes, steps = writes and UNSEEN_WRITES, ()
                if job.id in held:
                    self.leases.let_go(session, job.id, due_at=now)
            elif isinstance(result, ToolError):
                outcome, detail = result.cause, str(result)
                if self._is_last_attempt(job, result):
                    failed.append((job, result))
                else:
                    self._try_again(session, job, result, now)
                    if result.remedy is Remedy.RETRY and job.failures + 2 == self.plan.attempts:
                        nearly_failed = result
            else:
                outcome, writes, steps = ANSWER, "", ()
                replies.append((job, result, call.seconds))
            attempts.append(
                {self.table.call_key: job.id, "at": now, "seconds": call.seconds}
                | {"result": outcome, "detail": detail, "actions": writes}
                | {"steps": [vars(step) for step in steps], **vars(result.usage)}
            )
        execute_all(session, self.table.add_attempt, attempts)
        self._end(session, replies, failed, now)
        self._count_cost(session, calls)
        if nearly_failed and self._patterns.is_outage(session):
            self._note_outage(session, self._patterns.newest_attempt(session, nearly_failed.cause))
            said = str(nearly_failed).rstrip(".")
            self.pause(
                session,
                f"It seems to be down: case after case gets no answer. {said}. "
                "Mend the cause, or wait until it is back.",
            )

    def pause_if_every_case_fails(self, session: Session, now: datetime) -> bool:
        """True while that is in doubt: no call should start until those under way have ended."""
        # Or two workers could each wait for the other's last call.
        session.get_one(Trial, self.trial_id, with_for_update={"key_share": True})
        streak = self._patterns.faulty_streak(session)
        if streak is None:
            return False
        if self.leases.any_leased(session, now):
            return True
        if not self._patterns.try_a_shorter_case(session, streak, now):
            self._note_outage(session, streak.last_attempt)
            self._reopen(session, streak.row_ids, now)
            self.pause(session, streak.reason)
        return False

    def pause(self, session: Session, reason: str) -> None:
        trials.pause(session, self.trial_id, self.tool, reason)

    def _note_outage(self, session: Session, attempt_id: int) -> None:
        attempts = self.table.attempts
        that_one = update(attempts).where(attempts.c.id == attempt_id)
        session.connection().execute(that_one.values(result=OUTAGE))

    def _is_last_attempt(self, job: Job, error: ToolError) -> bool:
        is_at_cap = error.remedy is Remedy.RETRY and job.failures + 1 >= self.plan.attempts
        return is_at_cap or error.remedy is Remedy.FAIL

    def _try_again(self, session: Session, job: Job, error: ToolError, now: datetime) -> None:
        if error.remedy is not Remedy.RETRY:
            self.leases.let_go(session, job.id, due_at=now)
            if error.remedy is Remedy.PAUSE:
                self.pause(session, str(error))
            return
        backoff = min(LONGEST_BACKOFF, 2**job.failures) * self.rng.uniform(0.75, 1)
        due_at = now + timedelta(seconds=max(backoff, error.retry_after or 0))
        self.leases.let_go(session, job.id, failures=job.failures + 1, due_at=due_at)

    def _end(
        self,
        session: Session,
        replies: Sequence[tuple[AnyJob, AnyReply, float]],
        failed: Sequence[tuple[AnyJob, ToolError]],
        now: datetime,
    ) -> None:
        ids = [job.id for job, _, _ in replies] + [job.id for job, _ in failed]
        traces = self.leases.traces(session, ids)
        for job, error in failed:
            ending = {"state": RunState.FAILED, "error": error.cause, "ended_at": now}
            used = self._usage_columns(traces[job.id].usages)
            self.leases.let_go(session, job.id, failures=job.failures + 1, **ending, **used)
            self._after_failing(session, job, traces[job.id], now)
        own_columns = self._store_replies(
            session, [(job, reply, traces[job.id]) for job, reply, _ in replies], now
        )
        rows = [
            {"row": job.id, "worker": None, "state": RunState.ANSWERED, "ended_at": now}
            | {"seconds": seconds, **self._usage_columns([reply.usage, *traces[job.id].usages])}
            | own
            for (job, reply, seconds), own in zip(replies, own_columns, strict=True)
        ]
        execute_all(session, self.table.set_one, rows)

    def _usage_columns(self, attempts: Sequence[Usage]) -> dict[str, Any]:
        total = Usage.total(attempts)
        return vars(total) | {"served_model": total.served_model}

    def _count_cost(self, session: Session, calls: Sequence[Call[AnyJob, AnyReply]]) -> None:
        costs = [call.result.usage.cost for call in calls if call.result.usage.cost is not None]
        if costs:
            self._dearest = max(self._dearest or 0, *costs)
        if any(costs):
            session.connection().execute(_SPEND, {"trial": self.trial_id, "cost": sum(costs)})
        answered = (call.result for call in calls if isinstance(call.result, Reply))
        if any(reply.usage.cost is None for reply in answered) and self._budget(session):
            self.pause(session, UNKNOWN_COST)

    def _budget(self, session: Session) -> AnyRow | None:
        """The trial's `budget` and `spent`, where it has one that these calls count against."""
        return None if self.is_free else next(iter(self.leases.query(session, _BUDGET)), None)
