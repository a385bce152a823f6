"""The order in which updates are handled: one by one for a person, and side by side for all."""

import asyncio
import logging
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from sqlalchemy.exc import DBAPIError
from telegram import Bot, Update

from bot.services import Services
from bot.telegram import members, pastes, stored
from bot.telegram.handling import Handling, Outcome
from bot.telegram.incoming import Incoming, from_message, from_press
from bot.telegram.route import declared, route_of
from bot.telegram.sender import Sender
from db.backup import flush_log

log = logging.getLogger(__name__)

MOST_WAITING = 1_000  # updates in memory; the rest of a flood waits at Telegram
STUCK_SECONDS = 3  # without one update finishing
_NEXT_PART_SECONDS = 2  # how long the rest of a paste or album is waited for
_USHER_PATIENCE = 3  # seconds that the usher waits for a slow message before it hears later ones


class Queue(NamedTuple):
    user_id: int
    chat_id: int
    name: str


@dataclass(eq=False)
class Arrival:
    """An update from when it is fetched until all that follows from it is done."""

    incoming: Incoming
    queue: Queue
    stored: bool
    fetched: float = field(default_factory=time.monotonic)
    task: asyncio.Task[None] = field(init=False)
    handled: asyncio.Future[None] = field(default_factory=asyncio.Future)
    next: "Arrival | None" = None  # in its queue
    joined: bool = False  # to the one before it, and handled with that
    finished: bool = False

    @property
    def is_safe(self) -> bool:
        """Whether Telegram may forget it."""
        return self.stored or self.finished


class Dispatcher:
    """`wake` brings forward the scheduler's job of that name, when a handler has made it work."""

    def __init__(
        self, services: Services, bot: Bot, sender: Sender, wake: Callable[[str], None]
    ) -> None:
        self._services, self._bot = services, bot
        self._handling = Handling(services, bot, sender, wake)
        self._open: dict[str, Arrival] = {}  # in order of arrival
        self._one_closed = asyncio.Event()
        self._newest: dict[Queue, Arrival] = {}
        self._newest_in_group: dict[int, Arrival] = {}
        self._recent = pastes.RecentPastes()
        self._storing = asyncio.Lock()
        self._being_stored: list[Arrival] = []
        self._done_with: list[str] = []  # stored updates that are yet to be deleted

    @property
    def tasks(self) -> list[asyncio.Task[None]]:
        return [*(arrival.task for arrival in self._open.values()), *self._handling.tasks]

    async def resume(self) -> None:
        """Take up the stored updates that the last run left unfinished."""
        for incoming in await asyncio.to_thread(stored.load, self._services):
            if self._services.database.reaches(incoming.chat_id):
                self._enqueue(incoming, is_stored=True)

    async def start(self, update: Update) -> Arrival | None:
        """Begin work on an update. None if there is no more to do."""
        incoming = None
        if change := members.change_in(update, self._bot.id):
            await self._handling.change_team(change)  # at once: later updates depend on it
        elif update.callback_query:
            incoming = from_press(update.callback_query)
        elif message := update.message or update.edited_message:
            incoming = from_message(message, self._bot.username, edited=update.message is None)
        return self._enqueue(incoming, is_stored=False) if incoming else None

    async def store(self, arrivals: Iterable[Arrival]) -> bool:
        """Make stored jobs of these, while work on them goes on. False if the database failed."""
        async with self._storing:
            waiting = self._being_stored = [each for each in arrivals if not each.is_safe]
            backlogs = {each.queue: stored.Backlog([], []) for each in waiting}
            for each in self._open.values():
                if each.stored and each.queue in backlogs:
                    backlogs[each.queue].stored.append(each.incoming)
            for each in waiting:
                backlogs[each.queue].new.append(each.incoming)
            try:
                await asyncio.to_thread(stored.save, self._services, backlogs.values())
            except DBAPIError as error:
                log.warning("Cannot store the updates that are waiting: %s", error.orig)
                return False
            except Exception:
                log.exception("Cannot store the updates that are waiting")
                return False
            finally:
                self._being_stored = []
            for each in waiting:
                each.stored = True
        return True

    async def wait_for_room(self) -> None:
        """Let a long backlog shrink. A stuck one is not waited for, or it would stop everyone."""
        with suppress(TimeoutError):
            while len(self._open) > MOST_WAITING:
                self._one_closed.clear()
                async with asyncio.timeout(STUCK_SECONDS):
                    await self._one_closed.wait()

    def _enqueue(self, incoming: Incoming, *, is_stored: bool) -> Arrival:
        name = stored.name_of(incoming)
        if name in self._open:  # Telegram has sent it again
            return self._open[name]
        route = route_of(incoming)
        queue = Queue(incoming.user_id, incoming.chat_id, route.queue if route else "")
        arrival = self._open[name] = Arrival(incoming, queue, is_stored)
        earlier, self._newest[queue] = self._newest.get(queue), arrival
        if earlier:
            earlier.next = arrival
        earlier_in_group = None
        if not (incoming.private or incoming.query_id):
            earlier_in_group = self._newest_in_group.get(incoming.chat_id)
            self._newest_in_group[incoming.chat_id] = arrival
        arrival.task = asyncio.create_task(self._process(arrival, earlier, earlier_in_group))
        arrival.task.add_done_callback(lambda _: self._close(name, arrival))
        return arrival

    def _close(self, name: str, arrival: Arrival) -> None:
        del self._open[name]
        self._one_closed.set()
        if self._newest.get(arrival.queue) is arrival:
            del self._newest[arrival.queue]
        if self._newest_in_group.get(arrival.queue.chat_id) is arrival:
            del self._newest_in_group[arrival.queue.chat_id]

    async def _process(
        self, arrival: Arrival, earlier: Arrival | None, earlier_in_group: Arrival | None
    ) -> None:
        if earlier:
            await asyncio.wait([earlier.handled])
        incoming, outcome = arrival.incoming, Outcome()
        if incoming.content.bot_name is not None:  # a bot is never obeyed or answered
            outcome = Outcome(for_usher=True)
        elif not arrival.joined:
            incoming = self._recent.note(await self._gather(arrival))
            outcome = await self._handling.handle(incoming, arrival.fetched)
        arrival.handled.set_result(None)
        if earlier_in_group:
            await _until_heard(earlier_in_group)
        if outcome.for_usher and not (incoming.private or incoming.query_id):
            for hear in declared().listeners:
                await asyncio.to_thread(hear, self._services, incoming, self._bot.id)
        await self._forget(arrival)
        if outcome.found_secret:  # earlier parts were written before it was known to be one
            await asyncio.to_thread(flush_log, self._services.database)

    async def _gather(self, first: Arrival) -> Incoming:
        """An update with the parts that come right after it. The inbox places any later ones."""
        incoming, last = first.incoming, first
        while pastes.end_of(incoming):
            if last.next is None:
                await self._services.clock.sleep(_NEXT_PART_SECONDS)
            if last.next is None or not (whole := pastes.joined(incoming, last.next.incoming)):
                break
            incoming, last = whole, last.next
            last.joined = True
        return incoming

    async def _forget(self, arrival: Arrival) -> None:
        """Left behind, a stored update is run again at the next start, and does nothing."""
        arrival.finished = True
        if not (arrival.stored or arrival in self._being_stored):
            return
        self._done_with.append(stored.name_of(arrival.incoming))
        async with self._storing:
            names, self._done_with = self._done_with, []
            try:
                if names:
                    await asyncio.to_thread(stored.forget, self._services, names)
            except DBAPIError as error:
                log.warning("Cannot clear the updates that are done: %s", error.orig)
                self._done_with += names


async def _until_heard(earlier: Arrival) -> None:
    """The usher hears a group's messages in order, but does not wait long for a stuck one."""
    if not earlier.handled.done():
        await asyncio.wait([earlier.handled], timeout=_USHER_PATIENCE)
    if earlier.handled.done():
        await asyncio.wait([earlier.task])
