"""Calling one tool, several calls at a time and at its own pace, until nothing is due."""

import asyncio
import logging
import time
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from sqlalchemy.exc import DataError, DBAPIError, IntegrityError

from trial.runs import outages, outcomes
from trial.runs.answers import is_short, scrubbed_error, scrubbed_reply
from trial.runs.leases import LEASE, Job
from trial.runs.outcomes import Call
from trial.runs.work import Work
from trial.tools import Remedy, Reply, ToolError, failures
from trial.tools.base import Interrupted

log = logging.getLogger(__name__)

LOOK_AGAIN = 1.0  # seconds until a pool renews its leases and looks for retries that came due
FIRST_WAIT, LONGEST_WAIT = 1.0, 30.0  # after a rate limit
PATIENCE = 300.0  # of such waiting with no answer. A limit per minute lifts well before


@dataclass
class Pace:
    """A rate limit is on the account, so all of a tool's calls slow down together.

    Each limit halves the calls at a time and doubles the wait. Each answer adds a call.
    """

    round: int = 0  # goes up with each limit, so that calls refused together count once
    waited: float = 0
    _allowed: int | None = None
    _next_wait: float = FIRST_WAIT
    _held: tuple[datetime, datetime] | None = None

    def is_held(self, now: datetime) -> bool:
        # Its start counts too, or a clock that is set back would lengthen the wait.
        return self._held is not None and self._held[0] <= now < self._held[1]

    def calls_allowed(self, concurrency: int, now: datetime) -> int:
        return 0 if self.is_held(now) else min(self._allowed or concurrency, concurrency)

    def hold(self, seconds: float, now: datetime) -> None:
        until = now + timedelta(seconds=seconds)
        if self._held and self.is_held(now):
            until = max(until, self._held[1])
        self._held = now, until

    def slow_down(self, round: int, under_way: int, asked: float | None, now: datetime) -> bool:
        """False if the limit has lasted too long to wait for, and then it starts afresh.

        `round` is the one in which the call began; `asked` is the wait that the server named.
        """
        if round != self.round:
            self.hold(asked or 0, now)
        elif self.waited >= PATIENCE:
            self._next_wait, self.waited, self._held = FIRST_WAIT, 0, None
            return False
        else:
            wait = max(asked, FIRST_WAIT) if asked else self._next_wait
            self.hold(wait, now)
            self.round += 1
            self._allowed = max(1, min(under_way, self._allowed or under_way) // 2)
            self._next_wait = min(2 * self._next_wait, LONGEST_WAIT)
            self.waited += wait
        return True

    def speed_up(self) -> None:
        self._next_wait, self.waited = FIRST_WAIT, 0
        if self._allowed:
            self._allowed += 1


class Pool:
    """A slot gets its next job only in the transaction that stores its last.

    So a crash repeats no more calls than were under way.
    """

    def __init__(self, work: Work, pace: Pace) -> None:
        self._work, self._pace = work, pace
        self._worker, self._clock = work.worker, work.worker.clock
        self._under_way: set[asyncio.Task[Call]] = set()
        self._unstored: list[Call] = []
        self._renewed = self._clock.now()
        self._in_doubt = False  # whether every case fails
        self._has_scrubbed = False  # the first text loads the scanner, which can take seconds
        self.has_called = False

    async def run(self) -> None:
        try:
            concurrency = await self._work.prepare()
        except ToolError as error:
            reason = await asyncio.to_thread(scrubbed_error, error, self._work.toolbox.scrubber)
            return await self._worker.store(lambda: self._pause(str(reason)))
        try:
            while await self._take_turn(concurrency):
                pass
        except BaseException as error:
            for task in self._under_way:
                task.cancel()
            ended = await asyncio.gather(*self._under_way, return_exceptions=True)
            self._unstored += [call for call in ended if isinstance(call, Call)]
            if not isinstance(error, Exception):
                await self._worker.store(self._leave)
                raise
            # Left to the next pool, the same calls would be paid for and lost without end.
            fault = self._our_fault(error)
            await self._worker.store(lambda: self._pause(str(fault)))
            await self._worker.store(self._leave)
        finally:
            await self._work.connection.aclose()

    async def _take_turn(self, concurrency: int) -> bool:
        """Store what has ended, start what may start, and wait. False when nothing is left."""
        free = self._pace.calls_allowed(concurrency, self._clock.now()) - len(self._under_way)
        if self._is_outdated():
            free = 0  # the next pool takes up the new settings
        try:
            jobs = await self._worker.store(lambda: self._store_and_claim(free))
        except (DataError, IntegrityError):
            raise  # the rows are at fault, so waiting would never end
        except DBAPIError as error:
            log.warning("Answers wait in memory, as the database failed: %s", error.orig)
            await self._clock.sleep(LOOK_AGAIN)
            return True
        self._under_way |= {asyncio.create_task(self._call(job)) for job in jobs}
        if not self._under_way:
            return False
        self.has_called = True
        ended, self._under_way = await asyncio.wait(
            self._under_way, timeout=LOOK_AGAIN, return_when=asyncio.FIRST_COMPLETED
        )
        self._unstored += [task.result() for task in ended]
        return True

    def _is_outdated(self) -> bool:
        current = self._worker.toolbox()
        return current is not self._work.toolbox and current != self._work.toolbox

    async def _call(self, job: Job) -> Call:
        began, started, round_begun = self._clock.now(), time.perf_counter(), self._pace.round
        result: Reply | ToolError
        try:
            with failures.pausing():
                result = await self._work.call(job)
            self._pace.speed_up()
        except ToolError as error:
            result = self._paced(error, round_begun)
        except Interrupted as stop:
            result = stop.error
        except Exception as error:
            result = self._our_fault(error)
        call = Call(job, result, began, time.perf_counter() - started)
        if self._worker.alone and self._has_scrubbed and is_short(result):
            return self._scrubbed(call)  # handing it to a thread would take longer
        scrubbing = asyncio.wrap_future(self._worker.scrubbing.submit(self._scrubbed, call))
        try:
            return await asyncio.shield(scrubbing)
        except asyncio.CancelledError:
            return await scrubbing  # the reply is paid for, so it is stored before the pool ends

    def _paced(self, error: ToolError, round_begun: int) -> ToolError:
        now = self._clock.now()
        if error.remedy is Remedy.WAIT:
            if not self._pace.slow_down(round_begun, len(self._under_way), error.retry_after, now):
                lasting = failures.LASTING_LIMIT.error(failures.without_advice(error.message))
                return lasting.after(error)
        elif error.retry_after:
            self._pace.hold(error.retry_after, now)
        elif error.remedy is Remedy.PAUSE and self._is_outdated():
            return replace(error, remedy=Remedy.WAIT)  # the key that failed may be mended by now
        return error

    def _scrubbed(self, call: Call) -> Call:
        result, case_id = call.result, call.job.case_id
        scrubber = self._work.toolbox.scrubber.for_output
        try:
            if isinstance(result, ToolError):
                return call._replace(result=scrubbed_error(result, scrubber.about_case(case_id)))
            reply = scrubbed_reply(result, scrubber, case_id)
        except Exception as error:
            return call._replace(result=self._our_fault(error))
        self._has_scrubbed |= bool(reply.text)
        return call._replace(result=reply, seconds=reply.seconds or call.seconds)

    def _our_fault(self, error: Exception) -> ToolError:
        log.error("A call to %s broke", self._work.name, exc_info=error)
        return failures.INTERNAL.error(f"It was a {type(error).__name__}.")

    def _store_and_claim(self, free: int) -> list[Job]:
        work, calls = self._work, self._unstored
        with self._worker.database.write(row_locks=True) as session:
            leases = work.leases(session)
            if is_renewing := abs(leases.now - self._renewed) > LEASE / 5:
                leases.renew()
            if calls:
                outcomes.record(work, leases, calls)
                all_failed = all(isinstance(call.result, ToolError) for call in calls)
                # The very last call may be a slow answer from before the errors began.
                is_last = not (self._under_way or leases.query(work.table.any_waiting))
                may_be_down = all_failed or is_last
                self._in_doubt = may_be_down and outages.pause_if_every_case_fails(work, leases)
            if free > 0:
                free = 0 if self._in_doubt else min(free, outcomes.affordable(work, leases))
            jobs = work.claim(leases, free) if free > 0 else []
        self._unstored = []
        if is_renewing:
            self._renewed = leases.now
        return jobs

    def _leave(self) -> None:
        try:
            if self._unstored:
                self._store_and_claim(0)
        finally:
            with self._worker.database.write(row_locks=True) as session:
                self._work.leases(session).release()

    def _pause(self, reason: str) -> None:
        with self._worker.database.write() as session:
            self._work.leases(session).pause(reason)
