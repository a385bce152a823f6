"""Run a program with bounded time and output, and leave none of its process group behind."""

import asyncio
import math
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

OUTPUT_LIMIT = 16 * 1024 * 1024  # of what is kept: a program may print any amount
LOG_LIMIT = 2 * 1024 * 1024
ERRORS_LIMIT = 8 * 1024
GAP = "\n[… output left out …]\n".encode()
DRAIN_SECONDS = 1  # a child that left the group may hold the pipes open for ever

_STEP = 0.25


@dataclass(frozen=True)
class Ending:
    code: int
    output: str  # with GAP where its middle is left out
    errors: str  # the end of standard error
    timed_out: bool
    seconds: float = 0
    refused_hosts: tuple[str, ...] = ()


class _Listener(asyncio.SubprocessProtocol):
    """Keeps the two ends of what a program prints.

    asyncio's own Process waits for the pipes as well, which a forgotten child keeps open.
    """

    def __init__(self, limit: int) -> None:
        self._half = limit // 2
        self._start, self._end = bytearray(), bytearray()
        self.cut_off = False
        self.errors = b""
        self.exited = asyncio.Event()
        self.drained = asyncio.Event()

    @property
    def output(self) -> bytearray:
        return self._start + (GAP if self.cut_off else b"") + self._end

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        if fd == 2:
            self.errors = (self.errors + data)[-ERRORS_LIMIT:]
        elif len(self._start) < self._half:
            self._start += data
        else:
            self._end += data
            self.cut_off |= len(self._end) > self._half
            del self._end[: -self._half]

    def process_exited(self) -> None:
        self.exited.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self.drained.set()


async def run(
    arguments: Sequence[str],
    stdin: bytes,
    folder: Path,
    env: Mapping[str, str],
    timeout: float,
    *,
    as_log: bool = False,
    pass_fds: Sequence[int] = (),
) -> Ending:
    """Raises OSError if the program cannot start.

    With `as_log`, standard error is part of the output, in the order that a terminal shows.
    """
    started = time.perf_counter()
    listener = _Listener(LOG_LIMIT if as_log else OUTPUT_LIMIT)
    # A file, unlike a pipe, never blocks on a program that does not read it.
    with tempfile.TemporaryFile() as source:
        source.write(stdin)
        source.seek(0)
        starting = asyncio.create_task(
            asyncio.get_running_loop().subprocess_exec(
                lambda: listener,
                *arguments,
                stdin=source,
                stderr=subprocess.STDOUT if as_log else subprocess.PIPE,
                cwd=folder,
                env=env,
                start_new_session=True,
                pass_fds=pass_fds,
            )
        )
        try:
            # Shielded, or a cancellation during the start would end the first process only.
            await asyncio.shield(starting)
            in_time = await _within(timeout, listener.exited)
        finally:
            transport, _ = await starting
            await _end(transport, listener)
    return Ending(
        code=transport.get_returncode() or 0,
        output=listener.output.decode(errors="replace"),
        errors=listener.errors.decode(errors="replace"),
        timed_out=not in_time,
        seconds=time.perf_counter() - started,
    )


async def _end(transport: asyncio.SubprocessTransport, listener: _Listener) -> None:
    try:
        with suppress(ProcessLookupError, PermissionError):
            if sys.platform == "win32":
                transport.kill()
            else:
                os.killpg(transport.get_pid(), signal.SIGKILL)
        await _within(DRAIN_SECONDS, listener.drained)
    finally:
        transport.close()


async def _within(seconds: float, event: asyncio.Event) -> bool:
    with suppress(TimeoutError):
        async with time_limit(seconds):
            await event.wait()
    return event.is_set()


@asynccontextmanager
async def time_limit(seconds: float) -> AsyncIterator[None]:
    """Like `asyncio.timeout`, but counted in short steps.

    However long our own work blocks the event loop, it costs the other side one step.
    """

    async def count_down() -> None:
        for step in range(math.ceil(seconds / _STEP)):
            await asyncio.sleep(min(_STEP, seconds - step * _STEP))
        limit.reschedule(0)

    async with asyncio.timeout(None) as limit:
        counting = asyncio.create_task(count_down())
        try:
            yield
        finally:
            counting.cancel()
