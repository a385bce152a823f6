import asyncio
from datetime import datetime, timedelta

from bot import jobs
from bot.jobs import TimedJob, scheduled


async def test_jobs_go_on_after_the_clock_is_set_back(monkeypatch):
    class AnHourEarlier(datetime):
        @classmethod
        def now(cls, tz=None):
            return datetime.now(tz) - timedelta(hours=1)

    runs = asyncio.Queue()
    with scheduled({"work": TimedJob(0.02, lambda: runs.put(None))}):
        for _ in range(2):
            await runs.get()
        for module in (jobs.__name__, "apscheduler.schedulers.base"):
            monkeypatch.setattr(f"{module}.datetime", AnHourEarlier)

        async with asyncio.timeout(30):
            assert [await runs.get() for _ in range(10)] == [None] * 10
