"""What every kind of work provides, and what the work in one process shares."""

import asyncio
import os
import random
import uuid
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, ClassVar, TypeVar

from sqlmodel import Session

from db.engine import Database
from db.tables.runs import RunState
from trial.clock import Clock
from trial.graders.check import Checker
from trial.plan import Plan
from trial.repos.history import RepoCase
from trial.runs.leases import LEASE_LOST, CallTable, Job, Leases
from trial.tools import Reply, Tool, ToolSettings
from trial.tools.toolbox import Toolbox
from trial.workspace.folders import finish_in_thread

Result = TypeVar("Result")

CORES = os.cpu_count() or 1


class Worker:
    """One process that makes calls. `toolbox` gives the settings as they stand now.

    With `alone`, nothing else needs the event loop, so database work stays on it, which is faster.
    """

    def __init__(
        self,
        database: Database,
        toolbox: Callable[[], Toolbox],
        clock: Clock,
        rng: random.Random,
        *,
        alone: bool = False,
    ) -> None:
        self.database, self.toolbox, self.clock, self.rng = database, toolbox, clock, rng
        self.alone = alone
        # Threads of their own, so that no slow answer or handler keeps a lease from being renewed.
        self._storing, self.scrubbing = ThreadPoolExecutor(), ThreadPoolExecutor(2)
        # More test runs than cores could make a right fix run out of time.
        self.cores = asyncio.Semaphore(CORES)
        self.baselines: dict[int, asyncio.Lock] = defaultdict(asyncio.Lock)  # by case
        self._checkers: list[tuple[Toolbox, Checker]] = []

    async def store(self, work: Callable[[], Result]) -> Result:
        """Do database work. It ends before a cancellation takes effect."""
        return work() if self.alone else await finish_in_thread(work, threads=self._storing)

    def checker(self, toolbox: Toolbox) -> Checker:
        """It outlasts a pool, since its used copies are much quicker to write than new ones."""
        if not self._checkers or self._checkers[-1][0] != toolbox:
            self._checkers.append((toolbox, Checker(toolbox.secrets, toolbox.scrubber)))
        return self._checkers[-1][1]

    async def remove_copies(self) -> None:
        """Only while no check is under way."""
        self.baselines.clear()
        while self._checkers:
            await self._checkers.pop()[1].aclose()


class Work(ABC):
    """One kind of call, for one tool in one trial."""

    table: ClassVar[CallTable]
    is_free = False  # whether no budget holds it back
    dearest: float | None = None  # the cost of its dearest call so far
    connection = Tool()  # until `connect`, one that cannot be called

    def __init__(self, worker: Worker, trial_id: int, plan: Plan, tool: str) -> None:
        self.worker, self.trial_id, self.plan, self.tool = worker, trial_id, plan, tool
        self.toolbox, self._holder = worker.toolbox(), uuid.uuid4().hex

    @property
    def name(self) -> str:
        """A process calls each name in one pool at a time, and at one pace."""
        return self.tool

    @abstractmethod
    async def prepare(self) -> int:
        """How many calls may run at once. Raises ToolError unless the settings are as locked."""

    @abstractmethod
    async def call(self, job: Job) -> Reply:
        """Raises ToolError, or a fault that `failures.pausing` knows."""

    @abstractmethod
    def store(self, leases: Leases, replies: Sequence[tuple[Job, Reply]]) -> list[dict[str, Any]]:
        """Gives, for each scrubbed reply, the values of the columns that only this table has."""

    def claim(self, leases: Leases, most: int) -> list[Job]:
        """A dead worker's call may have been billed, and nobody learnt for how much."""
        jobs = leases.claim(most)
        lost = {"at": leases.now, "seconds": 0, "result": LEASE_LOST, "uncounted_calls": 1}
        billed = [job for job in jobs if job.taken_from and not self.is_free]
        leases.write(self.table.add_attempt, [{self.table.call_key: j.id} | lost for j in billed])
        return jobs

    def after_answers(self, leases: Leases, replies: Sequence[tuple[Job, Reply]]) -> None:  # noqa: B027
        """Their rows are stored."""

    def after_failing(self, leases: Leases, job: Job, deeds: Reply) -> None:  # noqa: B027
        """The job has had its last attempt. `deeds` holds what its attempts did."""

    def reopen(self, leases: Leases, row_ids: Sequence[int]) -> None:
        as_new = {"state": RunState.WAITING, "failures": 0, "error": None, "ended_at": None}
        leases.let_go(*row_ids, **as_new, due_at=leases.now)

    def leases(self, session: Session) -> Leases:
        now = self.worker.clock.now()
        return Leases(self.table, self.trial_id, self.tool, self._holder, session, now)

    def connect(self, settings: ToolSettings) -> int:
        """Gives the tool's concurrency."""
        self.connection, self.is_free = settings.open(self.toolbox.secrets), settings.is_free
        return settings.concurrency

    async def repo_case(self, job: Job) -> RepoCase:
        """Raises ToolError unless the repository's settings are as locked."""
        assert job.repo and job.commit and job.fix_commit
        locked = self.plan.repos.get(job.repo)
        settings = await finish_in_thread(self.toolbox.repo_as_locked, job.repo, locked)
        return RepoCase(settings, job.commit, job.fix_commit)
