"""Takes updates from Telegram, and starts each in its turn: one by one for a person.

An update is confirmed only once it has been handled, or stored as a job. python-telegram-bot's own
polling confirms on receipt, so a crash loses what was queued. Holding the offset at a slow update
is no cure: Telegram gives at most 100 updates, and only one to a client that soon repeats an
offset. So the offset moves on with every call.
"""

import asyncio
import logging
import time
import warnings
from asyncio import FIRST_COMPLETED
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any
from weakref import WeakValueDictionary

from sqlalchemy.exc import DBAPIError
from telegram import Bot, Update
from telegram.error import Conflict, InvalidToken, TelegramError

from bot.services import Services
from bot.telegram import members, pastes, stored
from bot.telegram.api import BAD_TOKEN, wait_after
from bot.telegram.handling import Handling, Outcome
from bot.telegram.incoming import Incoming, from_update
from bot.telegram.outbox import Sender
from bot.telegram.route import declared, route_of
from db.backup import flush_log
from trial.errors import Refused

log = logging.getLogger(__name__)

PATIENCE = 0.3  # seconds after which an update that is not done becomes a stored job
MOST_WAITING = 1_000  # updates in memory; the rest of a flood waits at Telegram
STUCK_SECONDS = 3  # without one update finishing
_KINDS = ["message", "edited_message", "callback_query", "my_chat_member", "chat_member"]
_LONG_POLL = 25
_BETWEEN_POLLS = 0.02  # seconds, while updates are in hand
_SAME_OFFSET_PAUSE = 0.55  # seconds after which Telegram answers a repeated offset in full
_NEXT_PART_SECONDS = 2  # how long the rest of a paste or album is waited for
_USHER_PATIENCE = 3  # seconds that the usher waits for a slow message before it hears later ones
_NEWCOMER = 120  # seconds in which a conflict means that this bot is the second one
_CONFLICT = (
    "Another program is polling with this bot token, perhaps a second `blindtrial serve`. "
    "Stop it, or give each its own bot from @BotFather."
)

warnings.filterwarnings("ignore", "Please use 'Bot.getUpdates'")


_Queue = tuple[int, int, str]  # the person, the chat, and the name that the update's route gives


@dataclass(eq=False)
class _Arrival:
    """An update from when it is fetched until all that follows from it is done."""

    incoming: Incoming
    queue: _Queue
    stored: bool
    fetched: float = field(default_factory=time.monotonic)
    task: asyncio.Task[None] = field(init=False)
    begun: bool = False  # by itself, or as a part of the one before it
    handled: asyncio.Future[None] = field(default_factory=asyncio.Future)
    being_stored: bool = False
    finished: bool = False

    @property
    def is_safe(self) -> bool:
        """Whether Telegram may forget it."""
        return self.stored or self.finished


class Poller:
    """`wake` brings forward the scheduler's job of that name, when a handler has made it work."""

    def __init__(
        self, services: Services, bot: Bot, sender: Sender, wake: Callable[[str], None]
    ) -> None:
        self._services, self._database, self._bot = services, services.database, bot
        self._handling = Handling(services, bot, sender, wake)
        # By update id, until Telegram has been told. None for one that needs no more work.
        self.in_hand: dict[int, _Arrival | None] = {}
        self._open: dict[str, _Arrival] = {}  # by name, in order of arrival
        self._one_closed = asyncio.Event()
        self._newest_in_group = WeakValueDictionary[int, _Arrival]()
        self._recent = pastes.RecentPastes()
        self._storing: asyncio.Task[None] | None = None
        self._done_with: list[str] = []  # stored updates that could not be deleted yet
        self._conflicts, self._began = 0, time.monotonic()

    @property
    def tasks(self) -> list[asyncio.Task[None]]:
        every = (*(each.task for each in self._open.values()), *self._handling.tasks, self._storing)
        return [task for task in every if task and not task.done()]

    async def run(self) -> None:
        for incoming in await self._database.look(stored.load):  # left by the last run
            if self._database.reaches(incoming.chat_id):
                self._enqueue(incoming, is_stored=True)
        offset = None
        while True:
            batch = {raw["update_id"]: raw for raw in await self._fetch(offset)}
            self.in_hand = {n: arrival for n, arrival in self.in_hand.items() if n in batch}
            for number, raw in batch.items():
                if number not in self.in_hand:
                    self.in_hand[number] = await self._begin(raw)
            await self._release_oldest()
            await self._wait_for_room()
            # Taken from this batch alone: ids start anew after a quiet week.
            offset = min(self._unsafe(), default=max(batch) + 1) if batch else None

    async def _fetch(self, offset: int | None) -> list[dict[str, Any]]:
        asked, failures = {"offset": offset, "timeout": _LONG_POLL, "allowed_updates": _KINDS}, 0
        while True:
            try:
                # Raw, because one update that the library cannot parse would fail the batch.
                batch = await self._bot.do_api_request(
                    "getUpdates", asked, read_timeout=_LONG_POLL + 10
                )
                self._beat()
                return list(batch)
            except InvalidToken:
                raise Refused(BAD_TOKEN) from None
            except TelegramError as error:
                failures += 1
                self._complain(error)
                await self._services.clock.sleep(wait_after(error, min(failures, 4)))

    def _complain(self, error: TelegramError) -> None:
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

    def _unsafe(self) -> dict[int, _Arrival]:
        """Those that a crash would lose if Telegram did not keep them."""
        return {n: each for n, each in self.in_hand.items() if each and not each.is_safe}

    async def _release_oldest(self) -> None:
        """Wait until the oldest update is done. If it is slow, store all that are not."""
        if not (unsafe := self._unsafe()):
            return
        await asyncio.wait([each.task for each in unsafe.values()], timeout=_BETWEEN_POLLS)
        oldest = unsafe[min(unsafe)]
        await asyncio.wait([oldest.task], timeout=oldest.fetched + PATIENCE - time.monotonic())
        if not oldest.is_safe:
            # Storing may wait for a cold scrubber or a busy database, and polling must not.
            if self._storing is None or self._storing.done():
                self._storing = asyncio.create_task(self._store())
            either = [self._storing, oldest.task]
            await asyncio.wait(either, timeout=_SAME_OFFSET_PAUSE, return_when=FIRST_COMPLETED)

    async def _wait_for_room(self) -> None:
        """Let a long backlog shrink. A stuck one is not waited for, or it would stop everyone."""
        with suppress(TimeoutError):
            while len(self._open) > MOST_WAITING:
                self._one_closed.clear()
                async with asyncio.timeout(STUCK_SECONDS):
                    await self._one_closed.wait()

    async def _store(self) -> None:
        """Make stored jobs of the unfinished updates, while work on them goes on."""
        # One whose task has failed is no longer open, and would hold the offset for ever.
        unsafe = self._unsafe().values()
        queues: dict[_Queue, list[Incoming]] = {each.queue: [] for each in unsafe}
        for each in self._open.values():
            if each.stored and each.queue in queues and not each.finished:
                queues[each.queue].append(each.incoming)
        for each in dict.fromkeys(unsafe):  # Telegram may have sent one twice
            each.being_stored = True
            queues[each.queue].append(each.incoming)
        try:
            await asyncio.to_thread(stored.save, self._services, queues.values())
        except DBAPIError as error:
            log.warning("Cannot store the updates that are waiting: %s", error.orig)
        except Exception:
            log.exception("Cannot store the updates that are waiting")
        else:
            for each in unsafe:
                each.stored = True
            return
        await asyncio.sleep(_SAME_OFFSET_PAUSE)

    async def _begin(self, raw: dict[str, Any]) -> _Arrival | None:
        try:
            update = Update.de_json(raw, self._bot)
            if change := members.change_in(update, self._bot.id):
                await self._handling.change_team(change)  # at once: later updates depend on it
            elif incoming := from_update(update, self._bot.username):
                return self._enqueue(incoming, is_stored=False)
        except Exception:
            log.exception("Update %d cannot be read, and was skipped", raw["update_id"])
        return None

    def _enqueue(self, incoming: Incoming, *, is_stored: bool) -> _Arrival:
        name, route = stored.name_of(incoming), route_of(incoming)
        if name in self._open:  # Telegram has sent it again
            return self._open[name]
        queue = (incoming.user_id, incoming.chat_id, route.queue if route else "")
        earlier = next((a for a in reversed(self._open.values()) if a.queue == queue), None)
        earlier_in_group = self._newest_in_group.get(incoming.chat_id)
        arrival = self._open[name] = _Arrival(incoming, queue, is_stored)
        if incoming.is_group_message:
            self._newest_in_group[incoming.chat_id] = arrival
        arrival.task = asyncio.create_task(self._process(arrival, earlier, earlier_in_group))
        arrival.task.add_done_callback(lambda _: self._close(name))
        return arrival

    def _close(self, name: str) -> None:
        arrival = self._open.pop(name)
        self._one_closed.set()
        if not arrival.task.cancelled() and (error := arrival.task.exception()):
            log.error("An update failed outside its handler", exc_info=error)
            if not arrival.handled.done():  # or the person's next update would wait for ever
                arrival.handled.set_result(None)

    async def _process(
        self, arrival: _Arrival, earlier: _Arrival | None, earlier_in_group: _Arrival | None
    ) -> None:
        if earlier:
            await asyncio.wait([earlier.handled])
        incoming, outcome = arrival.incoming, Outcome()
        if incoming.content.bot_name is not None:  # a bot is never obeyed or answered
            outcome = Outcome(for_usher=True)
        elif not arrival.begun:
            incoming = self._recent.note(await self._gather(arrival))
            outcome = await self._handling.handle(incoming, arrival.fetched)
        arrival.handled.set_result(None)
        if incoming.is_group_message and earlier_in_group:
            await _until_heard(earlier_in_group)
        if incoming.is_group_message and outcome.for_usher:
            for hear in declared().listeners:
                await asyncio.to_thread(hear, self._services, incoming, self._bot.id)
        arrival.finished = True
        if arrival.stored or arrival.being_stored:
            await self._forget(arrival)
        if outcome.found_secret:  # earlier parts were written before it was known to be one
            await asyncio.to_thread(flush_log, self._database)

    async def _gather(self, first: _Arrival) -> Incoming:
        """An update with the parts that come right after it. The inbox places any later ones.

        One that Telegram has sent again gets no new parts, or they would be dropped with it.
        """
        incoming, first.begun = first.incoming, True
        was_used = self._handling.was_used
        while pastes.end_of(incoming):
            if self._next_after(first) is None:
                await self._services.clock.sleep(_NEXT_PART_SECONDS)
            later = self._next_after(first)
            if later is None or not (whole := pastes.joined(incoming, later.incoming)):
                break
            if await was_used(first.incoming) and not await was_used(later.incoming):
                break
            incoming, later.begun = whole, True
        return incoming

    def _next_after(self, first: _Arrival) -> _Arrival | None:
        waiting = (each for each in self._open.values() if not each.begun)
        return next((each for each in waiting if each.queue == first.queue), None)

    async def _forget(self, arrival: _Arrival) -> None:
        """Left behind, a stored update is run again at the next start, and does nothing."""
        if self._storing:
            await asyncio.wait([self._storing])
        names, self._done_with = [*self._done_with, stored.name_of(arrival.incoming)], []
        try:
            await self._database.change(stored.forget, names)
        except DBAPIError as error:
            log.warning("Cannot clear the updates that are done: %s", error.orig)
            self._done_with += names


async def _until_heard(earlier: _Arrival) -> None:
    """The usher hears a group's messages in order, but does not wait long for a stuck one."""
    is_handled, _ = await asyncio.wait([earlier.handled], timeout=_USHER_PATIENCE)
    if is_handled:
        await asyncio.wait([earlier.task])
