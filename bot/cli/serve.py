"""`blindtrial serve`."""

import gc
import logging

from bot.app import running
from bot.cli.shell import until_stopped, wired
from bot.services import Services

log = logging.getLogger(__name__)


def serve() -> None:
    with wired(logging.INFO) as services:
        until_stopped(_serve(services))
    log.info("Stopped")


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
