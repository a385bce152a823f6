"""Temporary folders that another program has worked in."""

import asyncio
import shutil
import subprocess
import tempfile
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import TypeVar

Result = TypeVar("Result")


@asynccontextmanager
async def temporary_folder() -> AsyncIterator[Path]:
    folder = Path(tempfile.mkdtemp()).resolve()
    try:
        yield folder
    finally:
        await finish_in_thread(lambda: remove_tree(folder))


async def finish_in_thread(work: Callable[[], Result]) -> Result:
    """A cancellation waits for the work, which would else write into a folder being removed."""
    running = asyncio.ensure_future(asyncio.to_thread(work))
    try:
        return await asyncio.shield(running)
    except asyncio.CancelledError:
        await asyncio.gather(running, return_exceptions=True)
        raise


def remove_tree(folder: Path) -> None:
    try:
        shutil.rmtree(folder)
    except (OSError, RecursionError):
        # The system's own tools cope with locked folders and with any depth.
        with suppress(OSError):
            for command in (["chmod", "-R", "u+rwx"], ["rm", "-rf"]):
                subprocess.run([*command, folder], capture_output=True, check=False)
