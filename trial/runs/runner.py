"""Finding the calls that are due, and giving each tool a pool to make them."""

import asyncio
import functools
import logging
import random
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from sqlmodel import Session

from db.engine import Database
from db.tables.trials import Trial, TrialState
from trial import trials
from trial.clock import Clock
from trial.graders import marks
from trial.plan import Plan
from trial.runs.checking import Checking, Turns
from trial.runs.harbor import HarborChecks, HarborRuns, clear_ended
from trial.runs.marking import Marking
from trial.runs.pace import Pace
from trial.runs.pool import Pool, Worker
from trial.runs.tool_runs import ToolRuns
from trial.runs.work import Work
from trial.scoring import stages
from trial.tools.toolbox import Toolbox

log = logging.getLogger(__name__)


class Runner:
    """`only` names the tools to call; by default, all that are not remote.

    `trial_ids` names the trials; by default, all that any worker may call. `alone` says that
    nothing else runs on the event loop.
    """

    def __init__(
        self,
        database: Database,
        toolbox: Callable[[], Toolbox],
        clock: Clock,
        rng: random.Random,
        only: Sequence[str] = (),
        trial_ids: Sequence[int] = (),
        *,
        alone: bool = False,
    ) -> None:
        self._worker = Worker(database, toolbox, clock, alone)
        self._database, self._clock, self._rng = database, clock, rng
        self._only, self._trial_ids = only, trial_ids
        self._paces: dict[str, Pace] = defaultdict(Pace)
        self._turns = Turns()
        self.pools: dict[str, asyncio.Task[None]] = {}

    async def tick(self) -> None:
        """Move on the trials whose calls have ended, and start a pool for each tool with work."""
        for work in await self._worker.store(self._find_work):
            if work.name not in self.pools:
                pool = self.pools[work.name] = asyncio.create_task(self._work_off(work))
                pool.add_done_callback(functools.partial(self._ended, work.name))
        if not self.pools:
            await self._turns.remove_copies()

    def has_work(self) -> bool:
        """False when only paused, manual or later-scheduled calls remain."""
        self.advance()
        now = self._clock.now()
        with self._database.read() as session:
            return any(work.leases.any_under_way(session, now) for work in self._mine(session))

    def resume_all(self) -> None:
        with self._database.write() as session:
            for trial in trials.being_called(session, self._trial_ids):
                if trial.state == TrialState.PAUSED:
                    trials.resume(session, trial, self._only)

    async def stop(self) -> None:
        while pools := [pool for pool in self.pools.values() if not pool.done()]:
            for pool in pools:
                pool.cancel()
            await asyncio.wait(pools)
        await self._turns.remove_copies()
        await self._worker.store(lambda: clear_ended(self._database))

    def advance(self) -> None:
        with self._database.read() as session:
            ended = [
                trial.id
                for trial in trials.being_called(session, self._trial_ids)
                if not trials.has_waiting_runs(session, trial)
                and not trials.checks_waiting(session, trial)
                and not marks.any_waiting(session, trial.id)
            ]
        for trial_id in ended:
            with self._database.write() as session:
                stages.advance(session, session.get_one(Trial, trial_id), self._clock.now())
        clear_ended(self._database)

    async def _work_off(self, work: Work[Any, Any]) -> None:
        """A run leads to its check, and that to its marks, with no wait for the next tick."""
        while True:
            pool = Pool(self._worker, work, self._paces[work.name])
            await pool.run()
            if not pool.has_called:
                await self._worker.store(self.advance)
                return
            await self.tick()
            if not await self._worker.store(lambda: self._is_due(work)):
                return

    def _is_due(self, work: Work[Any, Any]) -> bool:
        with self._database.read() as session:
            return work.leases.any_due(session, self._clock.now())

    def _find_work(self) -> list[Work[Any, Any]]:
        self.advance()
        now = self._clock.now()
        with self._database.read() as session:
            return [
                work
                for work in self._mine(session)
                if work.name not in self.pools
                and not self._paces[work.name].is_held(now)
                and work.leases.any_due(session, now)
            ]

    def _mine(self, session: Session) -> Iterator[Work[Any, Any]]:
        for trial in trials.being_called(session, self._trial_ids):
            paused = [pause.tool for pause in trials.pauses(session, trial.id)]
            yield from (work for work in self._work_in(trial) if work.tool not in paused)

    def _work_in(self, trial: Trial) -> Iterator[Work[Any, Any]]:
        plan, rng, database = Plan.of(trial), self._rng, self._database
        for tool in plan.tools:
            if not self._calls(tool.name):
                continue
            if tool.kind == "harbor":
                yield HarborRuns(trial.id, plan, tool.name, rng, database=database)
                yield HarborChecks(trial.id, plan, tool.name, rng, database, self._turns)
                continue
            if not tool.is_manual:
                yield ToolRuns(trial.id, plan, tool.name, rng)
            if plan.repos:
                yield Checking(trial.id, plan, tool.name, rng, database, self._turns)
        if plan.assistant and (plan.assistant.is_check or self._calls(plan.assistant.name)):
            yield Marking(trial.id, plan, plan.assistant, rng, database)

    def _calls(self, tool: str) -> bool:
        if self._only:
            return tool in self._only
        if self._trial_ids:
            return True  # no other worker takes these trials
        settings = self._worker.toolbox().settings.get(tool)
        return settings is None or not settings.remote

    def _ended(self, name: str, pool: asyncio.Task[None]) -> None:
        del self.pools[name]
        if not pool.cancelled() and (error := pool.exception()):
            log.error("The calls to %s stopped, and will be taken up again", name, exc_info=error)
