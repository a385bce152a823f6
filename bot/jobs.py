"""Work that the bot does again and again. What is due stands in the database, not here."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime

from apscheduler.schedulers.asyncio import AsyncIOScheduler
from sqlalchemy.exc import DBAPIError

log = logging.getLogger(__name__)


class TimedJob:
    """Runs on its interval, and at once when woken; never twice at the same time."""

    def __init__(self, seconds: float, work: Callable[[], Awaitable[None]]) -> None:
        self.seconds, self._work, self._again = seconds, work, False
        self.task: asyncio.Task[None] | None = None

    def wake(self) -> None:
        self._again = True
        if self.task is None or self.task.done():
            self.task = asyncio.create_task(self._run())

    async def tick(self) -> None:
        self.wake()

    async def _run(self) -> None:
        while self._again:
            self._again = False
            try:
                await self._work()
            except DBAPIError as error:
                log.error("The database failed: %s", error.orig)
            except Exception:
                log.exception("A scheduled job failed")


class _Scheduler(AsyncIOScheduler):  # type: ignore[misc]
    def wakeup(self) -> None:
        """After the clock was set back an hour, every job would else wait that hour."""
        now = datetime.now(UTC)
        for job in self.get_jobs():
            if job.next_run_time > now + job.trigger.interval:
                job.modify(next_run_time=now)
        super().wakeup()


@contextmanager
def scheduled(jobs: Mapping[str, TimedJob]) -> Iterator[None]:
    """Runs each job now, and then on its interval. Needs a running event loop."""
    scheduler = _Scheduler(timezone=UTC, job_defaults={"misfire_grace_time": None})
    for name, job in jobs.items():
        scheduler.add_job(job.tick, "interval", seconds=job.seconds, id=name)
        job.wake()
    scheduler.start()
    try:
        yield
    finally:
        scheduler.pause()
        scheduler.shutdown(wait=False)
