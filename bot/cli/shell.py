"""What commands share: arguments, wiring, output, and a clean stop."""

import asyncio
import json
import logging
import os
import signal
from collections.abc import Coroutine, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Annotated, Any

from sqlalchemy.exc import DBAPIError
from typer import Argument, Option

from bot import logs
from bot.services import Services, wire
from bot.settings import load_secrets, load_settings, read_files_again, secret_values
from db import StorageError
from trial.errors import Refused
from trial.runs.harbor import clear_ended

File = Annotated[Path, Argument(metavar="FILE")]
TrialNumber = Annotated[int, Argument(metavar="TRIAL")]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]

_SQLITE = b"SQLite format 3\0"


@contextmanager
def wired(level: int = logging.WARNING) -> Iterator[Services]:
    secrets = load_secrets()
    settings = load_settings(secrets)
    logs.configure(secret_values(settings, secrets), level)
    services = wire(settings, secrets, read_files=read_files_again)
    with closing(services.database):
        try:
            with _sweeping_afterwards(services):
                yield services
        except DBAPIError as error:
            cause = str(error.orig).splitlines()[0]
            raise StorageError(f"The database failed: {cause}. Mend that and try again.") from None


@contextmanager
def _sweeping_afterwards(services: Services) -> Iterator[None]:
    """With no bot running, a command that learnt a secret is the only one to sweep for it."""
    try:
        yield
    finally:
        if services.memory.has_learnt:
            services.sweeper.sweep(services.clock.now())
        clear_ended(services.database, patience=60)


def until_stopped(work: Coroutine[Any, Any, None]) -> bool:
    """Run `work`; SIGTERM and Ctrl-C cancel it so that it can clean up. False if they did."""

    async def main() -> None:
        task = asyncio.ensure_future(work)
        with suppress(NotImplementedError):  # Windows has Ctrl-C only, which asyncio handles
            for stop in (signal.SIGTERM, signal.SIGINT):
                asyncio.get_running_loop().add_signal_handler(stop, task.cancel)
        await task

    try:
        asyncio.run(main())
    except (asyncio.CancelledError, KeyboardInterrupt):
        return False
    return True


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2))


def write_private(path: Path, content: bytes) -> None:
    """Cases and answers are the team's business, so a new file is its owner's alone."""
    try:
        if path.is_file():
            with path.open("rb") as old:
                if old.read(len(_SQLITE)) == _SQLITE:
                    raise Refused(f"{path} is a database, and was left alone. Choose another name.")
        with open(path, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(content)
    except OSError as error:
        raise Refused(f"Cannot write {path}: {error.strerror}. Choose another place.") from None
