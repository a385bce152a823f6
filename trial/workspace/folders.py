"""Temporary folders that another program has worked in."""

import asyncio
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import AsyncIterator, Callable, Iterator
from concurrent.futures import Executor
from contextlib import ExitStack, asynccontextmanager, contextmanager, suppress
from pathlib import Path
from typing import TypeVar, TypeVarTuple

if sys.platform != "win32":
    import fcntl

Result = TypeVar("Result")
Arguments = TypeVarTuple("Arguments")

PREFIX = "blindtrial-run-"


@asynccontextmanager
async def temporary_folder() -> AsyncIterator[Path]:
    new = Path(tempfile.mkdtemp()).resolve()
    # It gets the name that `clear_stale` looks for only once it is locked.
    with _locked(new):
        folder = new.rename(new.with_name(PREFIX + new.name))
        try:
            yield folder
        finally:
            await finish_in_thread(remove_tree, folder)


def clear_stale() -> None:
    """Remove the folders of a process that was killed: its locks ended with it."""
    if sys.platform == "win32":
        return
    for folder in Path(tempfile.gettempdir()).glob(f"{PREFIX}*"):
        with suppress(OSError), _locked(folder):
            if folder.lstat().st_uid == os.getuid():
                remove_tree(folder)


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """Raises OSError if another holds the lock."""
    with ExitStack() as stack:
        if sys.platform != "win32":
            descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
            stack.callback(os.close, descriptor)
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield


async def finish_in_thread(
    work: Callable[[*Arguments], Result], *arguments: *Arguments, threads: Executor | None = None
) -> Result:
    """A cancellation waits for the work, which would else write into a folder being removed."""
    running = asyncio.get_running_loop().run_in_executor(threads, work, *arguments)
    try:
        return await asyncio.shield(running)
    except asyncio.CancelledError:
        await asyncio.gather(running, return_exceptions=True)
        raise


def remove_tree(folder: Path) -> None:
    try:
        shutil.rmtree(folder)
    except (OSError, RecursionError):
        if not os.path.lexists(folder):
            return
        # The system's own tools cope with locked folders and with any depth.
        with suppress(OSError):
            for command in (["chmod", "-R", "u+rwx"], ["rm", "-rf"]):
                subprocess.run([*command, folder], capture_output=True, check=False)
