"""Handling one update exactly once, through failures of Telegram and of the database."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from sqlalchemy.exc import OperationalError
from telegram import Bot
from telegram.error import TelegramError

from bot.chat.api import FileNeeded, ThreadBot, fetch_file, is_passing, shown_typing, wait_after
from bot.chat.inbound import membership, routes, transaction
from bot.chat.inbound.gate import Gate
from bot.chat.inbound.incoming import Incoming
from bot.chat.pruning import HANDLED_KEPT
from bot.services import Services
from bot.telegram import outbox
from bot.telegram.sender import Sender
from bot.telegram.turn import Turn
from db.tables.chat import Handled
from usher.topics import Topic

log = logging.getLogger(__name__)

T = TypeVar("T")

_DATABASE_TRIES = 3
_QUICK_DOWNLOAD = 1  # seconds
_NO_DATABASE = "Not saved: I cannot write to my database. Tell an owner, and try again later."
_BUG = "Not saved: something went wrong on my side. The log has it; please tell an owner."


@dataclass(frozen=True)
class Outcome:
    for_usher: bool = False
    found_secret: bool = False
    carry: str = ""  # the secrets that the handler came to know


class _GaveUp(Exception):
    """Its message is for the person whose update it was."""


class Handling:
    def __init__(
        self, services: Services, bot: Bot, sender: Sender, wake: Callable[[str], None]
    ) -> None:
        self._services, self._bot, self._sender, self._wake = services, bot, sender, wake
        self._gate = Gate(services, bot)
        self.tasks: set[asyncio.Task[None]] = set()  # answers that nothing waits for

    async def handle(self, incoming: Incoming, fetched: float) -> Outcome:
        """Never raises. `fetched` is when the update came in, on the monotonic clock."""
        thread_bot = ThreadBot(self._bot)
        try:
            return await self._keep_trying(partial(self._try, incoming, fetched, thread_bot))
        except _GaveUp as reason:
            if incoming.private or incoming.command or incoming.query_id:
                self._spawn(self._apologise(incoming, str(reason)))
            return Outcome()

    async def change_team(self, change: membership.Change) -> None:
        def apply() -> None:
            with self._services.database.write() as session:
                change(session)

        with suppress(_GaveUp):
            await self._keep_trying(partial(asyncio.to_thread, apply))

    async def _keep_trying(self, work: Callable[[], Awaitable[T]]) -> T:
        """Telegram is waited for however long it takes, since nobody can be told meanwhile."""
        database_failures = telegram_failures = 0
        while True:
            try:
                return await work()
            except OperationalError as error:
                log.error("The database failed: %s", error.orig)
                database_failures += 1
                if database_failures == _DATABASE_TRIES:
                    raise _GaveUp(_NO_DATABASE) from None
                wait = wait_after(error, database_failures)
            except Exception as error:
                if not (isinstance(error, TelegramError) and is_passing(error)):
                    log.exception("An update could not be handled")
                    raise _GaveUp(_BUG) from None
                log.warning("Telegram did not answer: %s", error.message)
                telegram_failures += 1
                wait = wait_after(error, telegram_failures)
            await self._services.clock.sleep(wait)

    async def _try(self, incoming: Incoming, fetched: float, thread_bot: ThreadBot) -> Outcome:
        standing = await asyncio.to_thread(self._gate.standing, incoming)
        role = await self._gate.role(incoming, standing, fetched)
        in_team_chat = incoming.private or incoming.chat_id in standing.groups
        from_team = in_team_chat and role.is_on_team
        handled = standing.handled
        if incoming.edited and not self._edit_matters(incoming, handled):
            return Outcome()
        if handled and not incoming.edited:
            return Outcome(for_usher=from_team and handled.heard)
        handler = routes.choose(incoming, role, in_team_chat)
        run = partial(transaction.run, self._services, thread_bot, handler, incoming, role)
        turn = await self._with_files(run, thread_bot, incoming.topic)
        self._sender.wake(outbox.lanes_of(turn.outgoing))
        if incoming.query_id:
            self._spawn(self._toast(incoming.query_id, turn.toast, alert=turn.refused))
        for job in turn.wakes:
            self._wake(job)
        await self._follow_up(turn)
        return Outcome(from_team and not turn.taken, turn.found_secret, turn.carry)

    def _edit_matters(self, incoming: Incoming, handled: Handled | None) -> bool:
        """Telegram also tells of edits that leave the text as it was."""
        if handled and handled.was_used:
            return handled.checksum != incoming.content.parts[0].checksum
        return self._services.clock.now() - incoming.content.at < HANDLED_KEPT

    async def _with_files(
        self, run: Callable[[], Turn], thread_bot: ThreadBot, topic: Topic
    ) -> Turn:
        """A download holds no thread and no session: the handler starts again once it is here."""
        while True:
            try:
                return await asyncio.to_thread(run)
            except FileNeeded as needed:
                file = needed.file
                with shown_typing(self._bot, topic, after=_QUICK_DOWNLOAD):
                    fetched = await fetch_file(self._bot, file, self._services.clock)
                thread_bot.files[file.id] = fetched

    async def _follow_up(self, turn: Turn) -> None:
        """The turn is saved, so no failure here may be told as if it were not."""
        for work in turn.follow_ups:
            try:
                if blocks := await asyncio.to_thread(work):
                    await self._sender.send_after_queued(outbox.messages(turn.here, *blocks))
            except Exception:
                log.exception("The work that follows a saved change failed")

    def _spawn(self, work: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(work)
        self.tasks.add(task)
        task.add_done_callback(self.tasks.discard)

    async def _toast(self, query_id: str, text: str, *, alert: bool) -> None:
        with suppress(TelegramError):  # too late is no harm: the score is saved
            await self._bot.answer_callback_query(query_id, text or None, show_alert=alert or None)

    async def _apologise(self, incoming: Incoming, text: str) -> None:
        """Past the outbox, which may be what is broken."""
        if incoming.query_id:
            await self._toast(incoming.query_id, text, alert=True)
        with suppress(TelegramError):
            await self._sender.send_now(outbox.messages(incoming.topic, text)[0])
