"""Handling one update exactly once, through failures of Telegram and of the database.

A handler's change, its replies and the fact that the update was handled are saved as one.
"""

import asyncio
import logging
import zlib
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import ExitStack, suppress
from functools import partial
from typing import Any, NamedTuple, TypeVar

from sqlalchemy.exc import DBAPIError, OperationalError
from sqlmodel import Session, col, delete
from telegram import Bot
from telegram.error import TelegramError

from bot.services import Services
from bot.telegram import html, inbox, members, outbox
from bot.telegram.api import ThreadBot, is_passing, wait_after
from bot.telegram.incoming import Incoming
from bot.telegram.members import Standing
from bot.telegram.outbox import Sender
from bot.telegram.route import Handler, is_command
from bot.telegram.turn import ChangedMeanwhile, QuestionGone, Turn
from db.tables.chat import Handled
from trial import words
from trial.errors import Refused

log = logging.getLogger(__name__)

T = TypeVar("T")

_DATABASE_TRIES = 3
_NO_DATABASE = "Not saved: I cannot write to my database. Tell an owner, and try again later."
_BUG = "Not saved: something went wrong on my side. The log has it; please tell an owner."
_MAX_TOAST = 200


class Outcome(NamedTuple):
    for_usher: bool = False
    found_secret: bool = False


class _GaveUp(Exception):
    """Its message is for the person whose update it was."""


class Handling:
    def __init__(
        self, services: Services, bot: Bot, sender: Sender, wake: Callable[[str], None]
    ) -> None:
        self._services, self._bot, self._sender, self._wake = services, bot, sender, wake
        self._doorkeeper = members.Doorkeeper(services, bot)
        self.tasks: set[asyncio.Task[None]] = set()  # answers that nothing waits for

    async def handle(self, incoming: Incoming, fetched: float) -> Outcome:
        """Never raises. `fetched` is when the update came in, on the monotonic clock."""
        thread_bot = ThreadBot(self._bot, self._services.clock)
        try:
            return await self._keep_trying(partial(self._try, incoming, fetched, thread_bot))
        except _GaveUp as reason:
            if incoming.private or incoming.command or incoming.query_id:
                self._spawn(self._apologise(incoming, str(reason)))
            return Outcome()

    async def was_used(self, incoming: Incoming) -> bool:
        """Whether a message has been answered already."""
        with suppress(DBAPIError):  # handling it will tell of that
            row = await self._services.database.look(Session.get, Handled, incoming.key)
            return bool(row and row.was_used)
        return False

    async def change_team(self, change: members.Change) -> None:
        with suppress(_GaveUp):
            await self._keep_trying(partial(self._services.database.change, change))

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
        standing = await self._doorkeeper.standing(incoming, fetched)
        names_its_route = incoming.query_id or is_command(incoming)
        if not names_its_route and (incoming.private or incoming.replied):
            await self._sender.wait_for_record(incoming.chat_id)
        work = partial(transact, self._services, thread_bot, incoming, standing)
        turn = await thread_bot.run(work, incoming.topic)
        self._sender.wake(message.chat_id for message in turn.outgoing)
        if incoming.query_id:
            self._spawn(self._toast(incoming.query_id, turn.toast, alert=turn.refused))
        for job in turn.wakes:
            self._wake(job)
        await self._follow_up(turn)
        return Outcome(not (standing.refusal or turn.taken), turn.found_secret)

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


def transact(services: Services, bot: ThreadBot, incoming: Incoming, standing: Standing) -> Turn:
    """A refusal undoes all that the handler did, and is told in a turn of its own."""

    def attempt(handler: Handler) -> Turn:
        with ExitStack() as stack:
            turn = Turn(services, bot, incoming, standing.owner, stack)
            handled = turn.reader.get(Handled, incoming.key)
            if _is_news(turn, handled):
                handler(turn)
                _name_unused(turn)
                _save(turn, incoming)
            else:
                # The usher hears a repeat, since a crash may have come before it heard the first.
                turn.taken = incoming.edited or not (handled and handled.heard)
        return turn

    try:
        turn = attempt(partial(inbox.direct, refusal=standing.refusal))
    except ChangedMeanwhile:
        return transact(services, bot, incoming, standing)
    except Refused as refusal:
        turn = attempt(partial(_refuse, refusal, standing))
    if is_command(incoming):
        log.info("/%s from user %d in chat %d", incoming.command, turn.user_id, incoming.chat_id)
    return turn


def _is_news(turn: Turn, handled: Handled | None) -> bool:
    """Telegram may send an update again, and also tells of edits that leave the text as it was."""
    incoming, content = turn.incoming, turn.incoming.content
    if not incoming.edited:
        # An album's first files may have been passed over before its command came.
        has_grown = handled and not handled.was_used and len(content.parts) > handled.part_count
        return handled is None or bool(has_grown and is_command(incoming))
    if handled and handled.was_used:
        return handled.checksum != content.parts[0].checksum
    return turn.now - content.at < inbox.HANDLED_KEPT


def _refuse(refusal: Refused, standing: Standing, turn: Turn) -> None:
    if standing.guarded and not turn.incoming.query_id:
        inbox.take_down_refused(turn)
    text = turn.services.scrubber.scrub(refusal.with_step())
    turn.taken = turn.refused = True
    if isinstance(refusal, QuestionGone):
        turn.close_question(refusal.question)
    if turn.incoming.query_id and len(text) <= _MAX_TOAST:
        turn.toast = text
    else:
        turn.say(html.prose(text), subject=f"refusal:{turn.user_id}:{zlib.crc32(text.encode())}")


def _name_unused(turn: Turn) -> None:
    content = turn.incoming.content
    if turn.outgoing and not (turn.used_attachments or turn.refused or turn.incoming.edited):
        unused = [file.name for file in content.files if file.id not in turn.bot.files]
        unused += [f"the {kind}" for kind in content.unreadable]
        if unused:
            listed = turn.services.scrubber.scrub(words.listing(unused))
            turn.say(f"⚠️ I did not use {listed}: this command takes no attachment.")


def _save(turn: Turn, incoming: Incoming) -> None:
    parts = incoming.content.parts
    was_used = bool(turn.outgoing or turn.wakes or turn.taken or turn.toast)
    if not was_used and len(parts) == 1:
        return
    if was_used:
        inbox.finish(turn, incoming)
    for message in turn.outgoing:
        # Someone who floods a group is to delay only their own replies.
        message.user_id = turn.user_id if message.chat_id < 0 else 0
    outbox.queue(turn.session, turn.outgoing)
    if incoming.edited and (handled := turn.session.get(Handled, incoming.key)):
        handled.checksum = parts[0].checksum
        return
    rows = [
        Handled(
            key=incoming.key if incoming.query_id else incoming.key_of(part),
            at=turn.now,
            heard=not turn.taken,
            checksum=part.checksum if was_used else None,
            part_count=len(parts),
        )
        for part in parts
    ]
    if len(rows) > 1:  # its first parts may have been noted as passed over
        turn.session.exec(delete(Handled).where(col(Handled.key).in_([row.key for row in rows])))
    turn.session.add_all(rows)
