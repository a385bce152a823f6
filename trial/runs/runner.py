"""Finding the calls that are due, and giving each tool a pool to make them."""

import asyncio
import functools
import logging
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from sqlalchemy import Executable

from db.tables.runs import AnswerCheck, AssistantMark, Run
from db.tables.trials import Trial, TrialState
from trial import trials
from trial.plan import Plan
from trial.runs.checking import Checking
from trial.runs.harbor import HarborChecks, HarborRuns, clear_ended
from trial.runs.leases import CallTable
from trial.runs.marking import Marking
from trial.runs.pool import Pace, Pool
from trial.runs.tool_runs import ToolRuns
from trial.runs.work import Work, Worker
from trial.scoring import stages

log = logging.getLogger(__name__)

# What makes a tool's runs and what checks their diffs, for the kinds that differ from the rest.
_WORK: dict[str, Sequence[type[Work]]] = {
    "harbor": (HarborRuns, HarborChecks),
    "manual": (Checking,),
}


class Runner:
    """`only` names the tools to call; by default, all that are not remote.

    `trial_ids` names the trials; by default, all that any worker may call.
    """

    def __init__(
        self, worker: Worker, only: Sequence[str] = (), trial_ids: Sequence[int] = ()
    ) -> None:
        self._worker, self._database = worker, worker.database
        self._only, self._trial_ids = only, trial_ids
        self._paces: dict[str, Pace] = defaultdict(Pace)
        self.pools: dict[str, asyncio.Task[None]] = {}

    async def tick(self) -> None:
        """Move on the trials whose calls have ended, and start a pool for each tool with work."""
        for work in await self._worker.store(self._due):
            if work.name not in self.pools:
                self._start(work)
        if not self.pools:
            await self._worker.remove_copies()

    def has_work(self) -> bool:
        """False when only paused, manual or later-scheduled calls remain."""
        return bool(self._find(lambda table: table.any_under_way))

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
        await self._worker.remove_copies()
        await self._worker.store(lambda: clear_ended(self._database))

    def advance(self) -> bool:
        """Move on the trials whose calls have ended. False if no trial is being called."""
        with self._database.read() as session:
            called = trials.being_called(session, self._trial_ids)
            ended = [
                trial.id
                for trial in called
                if not trials.is_waiting_for(session, trial, Run, AnswerCheck, AssistantMark)
            ]
        for trial_id in ended:
            with self._database.write() as session:
                stages.advance(session, session.get_one(Trial, trial_id), self._worker.clock.now())
        clear_ended(self._database)
        return bool(called)

    def _start(self, work: Work) -> None:
        pool = self.pools[work.name] = asyncio.create_task(self._work_off(work))
        pool.add_done_callback(functools.partial(self._ended, work.name))

    async def _work_off(self, work: Work) -> None:
        """A run leads to its check, and that to its marks, with no wait for the next tick."""
        pool = Pool(work, self._paces[work.name])
        await pool.run()
        for following in await self._worker.store(self._due):
            # A pool that could start no call leaves the rest to the next tick, or it would spin.
            if pool.has_called and self.pools.get(following.name) in (None, asyncio.current_task()):
                self._start(following)

    def _ended(self, name: str, pool: asyncio.Task[None]) -> None:
        if self.pools.get(name) is pool:
            del self.pools[name]
        if not pool.cancelled() and (error := pool.exception()):
            log.error("The calls to %s stopped, and will be taken up again", name, exc_info=error)

    def _due(self) -> list[Work]:
        due, now = self._find(lambda table: table.any_due), self._worker.clock.now()
        return [work for work in due if not self._paces[work.name].is_held(now)]

    def _find(self, calls: Callable[[CallTable], Executable]) -> list[Work]:
        """Advance the trials, and give our work that has such calls and is not paused."""
        if not self.advance():
            return []
        found: list[Work] = []
        with self._database.read() as session:
            for trial in trials.being_called(session, self._trial_ids):
                paused = [pause.tool for pause in trials.pauses(session, trial.id)]
                mine = (work for work in self._work_in(trial) if work.tool not in paused)
                found += (work for work in mine if work.leases(session).query(calls(work.table)))
        return found

    def _work_in(self, trial: Trial) -> Iterator[Work]:
        plan = Plan.of(trial)
        for tool in plan.tools:
            if self._calls(tool.name):
                for kind in _WORK.get(tool.kind, (ToolRuns, Checking)):
                    yield kind(self._worker, trial.id, plan, tool.name)
        if plan.assistant and (plan.assistant.is_check or self._calls(plan.assistant.name)):
            yield Marking(self._worker, trial.id, plan, plan.assistant.name)

    def _calls(self, tool: str) -> bool:
        if self._only:
            return tool in self._only
        if self._trial_ids:
            return True  # no other worker takes these trials
        settings = self._worker.toolbox().settings.get(tool)
        return settings is None or not settings.remote
