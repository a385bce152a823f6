"""`blindtrial serve` and `blindtrial backup`."""

import gc
import logging
from contextlib import closing

from bot.app import running
from bot.cli.shell import File, until_stopped, wired
from bot.demo import GROUP
from bot.services import Services
from bot.settings import load_secrets, load_settings
from db.backup import backup
from db.engine import Database
from trial import team
from trial.errors import Refused
from trial.secrets.memory import KEY_FILE, KEY_VARIABLE

log = logging.getLogger(__name__)


def serve() -> None:
    with wired(logging.INFO) as services:
        with services.database.read() as session:
            if team.group(session, GROUP):  # its made-up members have ids that real people have
                raise Refused(
                    "This is a demo's data. Open it with `blindtrial demo --keep FOLDER`."
                )
        until_stopped(_serve(services))
    log.info("Stopped")


def back_up(file: File) -> None:
    # Not `wired`, which would create an empty database in a wrong folder, and back that up.
    with closing(Database(load_settings(load_secrets()).database_url)) as database:
        if database.path and not database.path.is_file():
            raise Refused(f"There is no database at {database.path.resolve()}. Check database_url.")
        backup(database, file)
    print(f"Wrote the backup to {file}.")
    print(f"A restore also needs the key, {KEY_FILE} or {KEY_VARIABLE}. Keep that apart from it.")


async def _serve(services: Services) -> None:
    async with running(services) as app:
        # Printed and not logged, since it is a key to the bot.
        if link := app.claim_link():
            print(
                f"This bot has no owner yet. Open this link, once, to become it:\n{link}",
                flush=True,
            )
        await app.warm
        gc.freeze()  # or each full collection would walk all the libraries, and stall a tap
        await app.polling
