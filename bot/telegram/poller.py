"""Long polling that confirms an update only once it has been handled, or stored as a job.

python-telegram-bot's own polling confirms on receipt, so a crash loses what was queued. Holding
the offset at a slow update is no cure: Telegram gives at most 100 updates, and only one to a
client that soon repeats an offset. So the offset moves on with every call.
"""

import asyncio
import logging
import time
import warnings
from typing import Any

from telegram import Bot, Update
from telegram.error import Conflict, InvalidToken, TelegramError

from bot.services import Services
from bot.telegram.api import BAD_TOKEN, wait_after
from bot.telegram.dispatcher import Arrival, Dispatcher
from trial.errors import Refused

log = logging.getLogger(__name__)

PATIENCE = 0.3  # seconds after which an update that is not done becomes a stored job
_KINDS = ["message", "edited_message", "callback_query", "my_chat_member", "chat_member"]
_LONG_POLL = 25
_BETWEEN_POLLS = 0.02  # seconds, while updates are in hand
_SAME_OFFSET_PAUSE = 0.55  # seconds after which Telegram answers a repeated offset in full
_NEWCOMER = 120  # seconds in which a conflict means that this bot is the second one
_CONFLICT = (
    "Another program is polling with this bot token, perhaps a second `blindtrial serve`. "
    "Stop it, or give each its own bot from @BotFather."
)

warnings.filterwarnings("ignore", "Please use 'Bot.getUpdates'")


class Poller:
    def __init__(self, services: Services, bot: Bot, dispatcher: Dispatcher) -> None:
        self._services, self._bot, self._dispatcher = services, bot, dispatcher
        # By update id, until Telegram has been told. None for one that needs no more work.
        self.in_hand: dict[int, Arrival | None] = {}
        self.storing: asyncio.Task[None] | None = None
        self._conflicts = 0
        self._began = time.monotonic()

    async def run(self) -> None:
        offset = None
        while True:
            batch = {raw["update_id"]: raw for raw in await self._fetch(offset)}
            self.in_hand = {n: arrival for n, arrival in self.in_hand.items() if n in batch}
            for number, raw in batch.items():
                if number not in self.in_hand:
                    self.in_hand[number] = await self._begin(raw)
            await self._release_oldest()
            await self._dispatcher.wait_for_room()
            # Taken from this batch alone: ids start anew after a quiet week.
            offset = min(self._unsafe(), default=max(batch) + 1) if batch else None

    def _unsafe(self) -> dict[int, Arrival]:
        """Those that a crash would lose if Telegram did not keep them."""
        return {n: each for n, each in self.in_hand.items() if each and not each.is_safe}

    async def _release_oldest(self) -> None:
        """Wait until the oldest update is done. If it is slow, store all that are not."""
        if unsafe := self._unsafe():
            await asyncio.wait([each.task for each in unsafe.values()], timeout=_BETWEEN_POLLS)
            oldest = unsafe[min(unsafe)]
            await asyncio.wait([oldest.task], timeout=oldest.fetched + PATIENCE - time.monotonic())
            if not oldest.is_safe:
                # Storing may wait for a cold scrubber or a busy database, and polling must not.
                if self.storing is None or self.storing.done():
                    self.storing = asyncio.create_task(self._store())
                await asyncio.wait(
                    [self.storing, oldest.task],
                    timeout=_SAME_OFFSET_PAUSE,
                    return_when=asyncio.FIRST_COMPLETED,
                )

    async def _store(self) -> None:
        if not await self._dispatcher.store(self._unsafe().values()):
            await asyncio.sleep(_SAME_OFFSET_PAUSE)

    async def _begin(self, raw: dict[str, Any]) -> Arrival | None:
        try:
            return await self._dispatcher.start(Update.de_json(raw, self._bot))
        except Exception:
            log.exception("Update %d cannot be read, and was skipped", raw["update_id"])
            return None

    async def _fetch(self, offset: int | None) -> list[dict[str, Any]]:
        failures = 0
        while True:
            try:
                # Raw, because one update that the library cannot parse would fail the batch.
                batch: list[dict[str, Any]] = await self._bot.do_api_request(
                    "getUpdates",
                    {"offset": offset, "timeout": _LONG_POLL, "allowed_updates": _KINDS},
                    read_timeout=_LONG_POLL + 10,
                )
            except TelegramError as error:
                failures += 1
                self._complain(error)
                await self._services.clock.sleep(wait_after(error, min(failures, 4)))
            else:
                self._beat()
                return batch

    def _complain(self, error: TelegramError) -> None:
        if isinstance(error, InvalidToken):
            raise Refused(BAD_TOKEN) from None
        if isinstance(error, Conflict):
            self._conflicts += 1
            if self._conflicts >= 3 and time.monotonic() - self._began < _NEWCOMER:
                raise Refused(_CONFLICT) from None
            log.error(_CONFLICT)
        else:
            log.warning("Telegram did not answer, trying again: %s", error.message)

    def _beat(self) -> None:
        if path := self._services.settings.heartbeat_file:
            try:
                path.touch()
            except OSError as error:
                log.warning("Cannot touch heartbeat_file: %s", error.strerror)
