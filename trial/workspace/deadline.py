"""A time limit that does not charge our own delays to the other side."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

_STEP = 0.25


@asynccontextmanager
async def time_limit(seconds: float) -> AsyncIterator[None]:
    """Like `asyncio.timeout`, but counted in short steps.

    However long our own work blocks the event loop, it costs the other side one step.
    """
    loop = asyncio.get_running_loop()
    timer: asyncio.TimerHandle

    def count_down(left: float) -> None:
        nonlocal timer
        if left > 0:
            timer = loop.call_later(min(left, _STEP), count_down, left - _STEP)
        else:
            limit.reschedule(loop.time())

    async with asyncio.timeout(None) as limit:
        timer = loop.call_later(min(seconds, _STEP), count_down, seconds - _STEP)
        try:
            yield
        finally:
            timer.cancel()
