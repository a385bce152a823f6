"""A clock that the test moves."""

import asyncio
from datetime import UTC, datetime, timedelta

from trial.clock import Clock


class FakeClock(Clock):
    def __init__(self):
        self.time = datetime(2026, 12, 1, 12, tzinfo=UTC)
        self.slept = []

    def now(self):
        # Each reading is later than the last, as on a real clock.
        self.time += timedelta(microseconds=1)
        return self.time

    def advance(self, **span):
        self.time += timedelta(**span)

    async def sleep(self, seconds):
        self.slept.append(seconds)
        self.advance(seconds=seconds)
        await asyncio.sleep(0.001)
