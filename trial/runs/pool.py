"""Calling one tool, several calls at a time, until nothing is due."""

import asyncio
import logging
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from typing import Generic, TypeVar

from sqlalchemy.exc import DBAPIError

from db.engine import Database
from trial.clock import Clock
from trial.runs.answers import AnyReply, is_short, scrubbed_error, scrubbed_reply
from trial.runs.leases import LEASE
from trial.runs.pace import Pace
from trial.runs.work import AnyJob, Call, Work
from trial.tools import Remedy, ToolError, failures
from trial.tools.base import Interrupted
from trial.tools.toolbox import Toolbox

log = logging.getLogger(__name__)

Result = TypeVar("Result")

LOOK_AGAIN = 1.0  # seconds until a pool renews its leases and looks for retries that came due


@dataclass(frozen=True)
class Worker:
    """What the pools of one process share.

    With `alone`, nothing else needs the event loop, so database work stays on it, which is faster.
    """

    database: Database
    toolbox: Callable[[], Toolbox]  # as the settings stand now
    clock: Clock
    alone: bool
    # Threads of their own, so that no slow answer or handler keeps a lease from being renewed.
    _storing: ThreadPoolExecutor = field(default_factory=ThreadPoolExecutor)
    scrubbing: ThreadPoolExecutor = field(default_factory=lambda: ThreadPoolExecutor(2))

    async def store(self, work: Callable[[], Result]) -> Result:
        """Do database work. It ends before a cancellation takes effect."""
        if self.alone:
            return work()
        running = asyncio.wrap_future(self._storing.submit(work))
        try:
            return await asyncio.shield(running)
        except asyncio.CancelledError:
            await asyncio.wait([running])
            raise


class Pool(Generic[AnyJob, AnyReply]):
    """A slot gets its next job only in the transaction that stores its last.

    So a crash repeats no more calls than were under way.
    """

    def __init__(self, worker: Worker, work: Work[AnyJob, AnyReply], pace: Pace) -> None:
        self._worker, self._work, self._pace, self._clock = worker, work, pace, worker.clock
        self._toolbox = worker.toolbox()
        self._under_way: set[asyncio.Task[Call[AnyJob, AnyReply]]] = set()
        self._unstored: list[Call[AnyJob, AnyReply]] = []
        self._renewed = self._clock.now()
        self.has_called = False
        self._in_doubt = False  # whether every case fails
        self._has_scrubbed = False  # the first text loads the scanner, which can take seconds

    async def run(self) -> None:
        try:
            concurrency = await self._work.prepare(self._toolbox)
        except ToolError as error:
            reason = await asyncio.to_thread(scrubbed_error, error, self._toolbox.scrubber)
            await self._worker.store(lambda: self._pause(str(reason)))
            return
        try:
            await self._call_all(concurrency)
        finally:
            for task in self._under_way:
                task.cancel()
            ended = await asyncio.gather(*self._under_way, return_exceptions=True)
            self._unstored += [call for call in ended if isinstance(call, Call)]
            await self._work.aclose()
            await self._worker.store(self._leave)

    async def _call_all(self, concurrency: int) -> None:
        while True:
            try:
                free = self._free_slots(concurrency)
                jobs = await self._worker.store(lambda: self._store_and_claim(free))  # noqa: B023
            except DBAPIError as error:
                log.warning("Answers wait in memory, as the database failed: %s", error.orig)
                await self._clock.sleep(LOOK_AGAIN)
                continue
            self._under_way |= {asyncio.create_task(self._call(job)) for job in jobs}
            if not self._under_way:
                return
            self.has_called = True
            ended, self._under_way = await asyncio.wait(
                self._under_way, timeout=LOOK_AGAIN, return_when=asyncio.FIRST_COMPLETED
            )
            self._unstored += [task.result() for task in ended]

    def _free_slots(self, concurrency: int) -> int:
        if self._is_outdated():
            return 0  # the next pool takes up the new settings
        allowed = self._pace.calls_allowed(concurrency, self._clock.now())
        return allowed - len(self._under_way)

    def _is_outdated(self) -> bool:
        current = self._worker.toolbox()
        return current is not self._toolbox and current != self._toolbox

    async def _call(self, job: AnyJob) -> Call[AnyJob, AnyReply]:
        started, round_begun = time.perf_counter(), self._pace.round
        result: AnyReply | ToolError
        try:
            result = await self._work.call(job)
            self._pace.speed_up()
        except ToolError as error:
            result = self._paced(error, round_begun)
        except Interrupted as stop:
            result = stop.error
        except Exception as error:
            result = self._our_fault(error)
        call = Call(job, result, time.perf_counter() - started)
        if self._worker.alone and self._has_scrubbed and is_short(result):
            return self._scrubbed(call)  # handing it to a thread would take longer
        scrubbing = asyncio.wrap_future(self._worker.scrubbing.submit(self._scrubbed, call))
        try:
            return await asyncio.shield(scrubbing)
        except asyncio.CancelledError:
            return await scrubbing  # the reply is paid for, so it is stored before the pool ends

    def _paced(self, error: ToolError, round_begun: int) -> ToolError:
        pace, now = self._pace, self._clock.now()
        if error.remedy is Remedy.WAIT and pace.never_lifts and round_begun == pace.round:
            pace.start_afresh()
            lasting = failures.LASTING_LIMIT.error(failures.without_advice(error.message))
            return replace(lasting, writes=error.writes, usage=error.usage, steps=error.steps)
        if error.remedy is Remedy.WAIT:
            pace.slow_down(round_begun, len(self._under_way), error.retry_after, now)
        elif error.retry_after:
            pace.hold(error.retry_after, now)
        elif error.remedy is Remedy.PAUSE and self._is_outdated():
            return replace(error, remedy=Remedy.WAIT)  # the key that failed may be mended by now
        return error

    def _scrubbed(self, call: Call[AnyJob, AnyReply]) -> Call[AnyJob, AnyReply]:
        result, scrubber = call.result, self._toolbox.scrubber.for_output
        try:
            if isinstance(result, ToolError):
                return replace(
                    call, result=scrubbed_error(result, scrubber.about_case(call.job.case_id))
                )
            reply = scrubbed_reply(result, scrubber, call.job.case_id)
            self._has_scrubbed = self._has_scrubbed or bool(reply.text)
            return Call(call.job, reply, result.seconds or call.seconds)
        except Exception as error:
            return replace(call, result=self._our_fault(error))

    def _our_fault(self, error: Exception) -> ToolError:
        log.error("A call to %s broke", self._work.name, exc_info=error)
        return failures.INTERNAL.error(f"It was a {type(error).__name__}.")

    def _store_and_claim(self, free: int) -> Sequence[AnyJob]:
        work, calls = self._work, self._unstored
        with self._worker.database.write(row_locks=True) as session:
            now = self._clock.now()
            is_renewing = abs(now - self._renewed) > LEASE / 5
            if is_renewing:
                work.leases.renew(session, now)
            if calls:
                work.record(session, calls, now)
                all_failed = all(isinstance(call.result, ToolError) for call in calls)
                self._in_doubt = all_failed and work.pause_if_every_case_fails(session, now)
            jobs = work.claim(session, free, now) if free > 0 and not self._in_doubt else []
        self._unstored = []
        if is_renewing:
            self._renewed = now
        return jobs

    def _leave(self) -> None:
        if self._unstored:
            self._store_and_claim(0)
        with self._worker.database.write(row_locks=True) as session:
            self._work.leases.release(session, self._clock.now())

    def _pause(self, reason: str) -> None:
        with self._worker.database.write() as session:
            self._work.pause(session, reason)
