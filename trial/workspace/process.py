"""Run a program with bounded time and output, and leave none of its process group behind."""

import asyncio
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from trial.workspace.deadline import time_limit

OUTPUT_LIMIT = 256 * 1024
LOG_LIMIT = 2 * 1024 * 1024
ERRORS_LIMIT = 8 * 1024
GAP = "\n[… output left out …]\n".encode()
DRAIN_SECONDS = 1  # a child that left the group may hold the pipes open for ever


@dataclass(frozen=True)
class Ending:
    code: int
    output: str
    errors: str  # the end of standard error
    cut_off: bool
    timed_out: bool


class _Listener(asyncio.SubprocessProtocol):
    """asyncio's own Process waits for the pipes as well, which a forgotten child keeps open."""

    limit = OUTPUT_LIMIT

    def __init__(self) -> None:
        self.output = bytearray()
        self.errors = b""
        self.done = asyncio.Event()  # it has exited, or said as much as we keep
        self.drained = asyncio.Event()

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        if fd == 2:
            self.errors = (self.errors + data)[-ERRORS_LIMIT:]
        elif len(self.output) <= self.limit:
            self.output += data
        if len(self.output) > self.limit:
            self.done.set()

    def process_exited(self) -> None:
        self.done.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self.drained.set()


class _LogListener(_Listener):
    """Lets a wordy program run to its end, and keeps the two ends of what it printed."""

    limit = LOG_LIMIT

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        self.output += data
        if len(self.output) > self.limit:
            half = self.limit // 2
            self.output[half - len(GAP) : -half] = GAP


async def run(
    arguments: Sequence[str],
    stdin: bytes,
    folder: Path,
    env: Mapping[str, str],
    timeout: float,
    *,
    as_log: bool = False,
) -> Ending:
    """Raises OSError if the program cannot start.

    With `as_log`, standard error is part of the output, in the order that a terminal shows.
    """
    listener = _LogListener() if as_log else _Listener()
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
            )
        )
        try:
            # Shielded, or a cancellation during the start would end the first process only.
            await asyncio.shield(starting)
            in_time = await _within(timeout, listener.done)
        finally:
            transport, _ = await starting
            await _end(transport, listener)
    return Ending(
        code=transport.get_returncode() or 0,
        output=listener.output[: listener.limit].decode(errors="replace"),
        errors=listener.errors.decode(errors="replace"),
        cut_off=len(listener.output) > listener.limit,
        timed_out=not in_time,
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
