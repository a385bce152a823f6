"""Delivers the outbox: each chat's messages in order, however long Telegram is away."""

import asyncio
import logging
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from functools import partial
from typing import TypeVar

from sqlalchemy.exc import DBAPIError
from sqlmodel import Session
from telegram import Bot
from telegram.error import ChatMigrated, Forbidden, RetryAfter, TelegramError

from bot.chat.api import is_passing, wait_after
from bot.chat.inbound import membership
from bot.services import Services
from bot.telegram import outbox, telegram_calls
from bot.telegram.outbox import Lane
from db.tables.chat import Outgoing
from usher.topics import Topic

log = logging.getLogger(__name__)

T = TypeVar("T")

_TRIES_IN_A_ROW = 4
_REST = timedelta(seconds=5)  # of a chat after those tries, unless someone there is answered
_HELD_UP = "⚠️ Telegram keeps refusing one of my replies. I will go on trying, so it may come late."


class Sender:
    """`on_sent` is told of each message that has been delivered."""

    def __init__(self, services: Services, bot: Bot, on_sent: Callable[[Outgoing], None]) -> None:
        self._database, self._clock = services.database, services.clock
        self._bot, self._on_sent = bot, on_sent
        self.lanes: dict[Lane, asyncio.Task[None]] = {}
        self._woken: set[Lane] = set()
        self._behind: set[Lane] = set()  # those that may be waiting for another lane of their chat
        self._failures: Counter[Lane] = Counter()  # since the lane's last delivery
        self._notices: dict[Lane, int] = {}  # the message that says that the lane is held up
        self._resting_since: dict[int, datetime] = {}  # by chat

    async def sweep(self) -> None:
        """Pick up what waits: news, what has failed, and what a crash left."""
        now = self._clock.now()
        self._resting_since = {
            chat: since for chat, since in self._resting_since.items() if abs(now - since) < _REST
        }
        waiting = await self._read(partial(outbox.waiting_lanes, now=now))
        self.wake(lane for lane in waiting if lane.chat_id not in self._resting_since)

    def wake(self, lanes: Iterable[Lane]) -> None:
        for lane in lanes:
            self._woken.add(lane)
            if lane not in self.lanes:
                self.lanes[lane] = asyncio.create_task(self._drain(lane))

    async def send_now(self, message: Outgoing) -> int:
        """Deliver past the outbox and give the message's id, or raise TelegramError."""
        failures = 0
        while True:
            try:
                return await self._deliver(message)
            except TelegramError as error:
                if not isinstance(error, RetryAfter):
                    failures += 1
                if failures == _TRIES_IN_A_ROW or not is_passing(error):
                    raise
                await self._clock.sleep(wait_after(error, failures))

    async def send_after_queued(self, messages: Sequence[Outgoing]) -> None:
        """Through the outbox, or past it if the database takes nothing more."""
        try:
            await self._write(partial(outbox.queue, outgoing=messages))
        except DBAPIError:
            for message in messages:
                await self.send_now(message)
        self.wake(outbox.lanes_of(messages))

    async def _drain(self, lane: Lane) -> None:
        try:
            while lane in self._woken:
                self._woken.discard(lane)
                self._behind.add(lane)
                # Read anew for every try, so that a redaction reaches a message that is waiting.
                found = await self._read(partial(outbox.next_in, lane=lane, now=self._clock.now()))
                if isinstance(found, Lane):
                    self.wake({found} - self.lanes.keys())
                    continue
                self._behind.discard(lane)
                if found and await self._try(lane, found):
                    self._woken.add(lane)
        except DBAPIError as error:
            log.warning("Cannot use the outbox: %s", error.orig)
        finally:
            del self.lanes[lane]

    async def _try(self, lane: Lane, message: Outgoing) -> bool:
        """False if the lane should rest."""
        sent_id = None
        try:
            sent_id = await self._deliver(message)
        except RetryAfter as error:
            await self._clock.sleep(wait_after(error, 0))
            return True
        except TelegramError as error:
            log.warning("A message to chat %d was not delivered: %s", lane.chat_id, error.message)
            if is_passing(error):
                return await self._after_failure(lane, message, error)
            if isinstance(error, Forbidden) or "chat not found" in error.message.lower():
                await self._write(partial(membership.note_unreachable, chat_id=message.chat_id))
        await self._take_out(message, sent_id)
        if notice_id := self._notices.pop(lane, None):
            with suppress(TelegramError):
                await self._bot.delete_message(message.chat_id, notice_id)
        self._move_on(lane)
        return True

    async def _after_failure(self, lane: Lane, message: Outgoing, error: TelegramError) -> bool:
        """Only proof that Telegram takes other messages lets later ones pass a failing one."""
        self._failures[lane] += 1
        rounds, tries = divmod(self._failures[lane], _TRIES_IN_A_ROW)
        if tries:
            await self._clock.sleep(wait_after(error, tries))
        elif message.retry_at or lane in self._notices:
            await self._write(partial(outbox.set_aside, message=message, now=self._clock.now()))
            self._notices.pop(lane, None)
            self._move_on(lane)
        elif rounds > 1 and (notice_id := await self._send_notice(message)):
            self._notices[lane] = notice_id  # one more round, in case an outage has just ended
        else:
            self._resting_since[lane.chat_id] = self._clock.now()
            return False
        return True

    async def _send_notice(self, message: Outgoing) -> int | None:
        if await self._read(partial(outbox.holds_up_others, message=message)):
            [notice] = outbox.messages(Topic(message.chat_id, message.topic_id), _HELD_UP)
            with suppress(TelegramError):
                return await self._deliver(notice)
        return None

    def _move_on(self, lane: Lane) -> None:
        del self._failures[lane]
        self.wake([other for other in self._behind if other.chat_id == lane.chat_id])

    async def _deliver(self, message: Outgoing) -> int:
        try:
            return await telegram_calls.deliver(self._bot, message)
        except ChatMigrated as moved:
            old, new = message.chat_id, moved.new_chat_id
            await self._write(partial(membership.move_group, old=old, new=new))
            message.chat_id, message.message_id, message.reply_to = new, None, None
            return await telegram_calls.deliver(self._bot, message)

    async def _take_out(self, message: Outgoing, sent_id: int | None) -> None:
        """Kept up until it works, or a full disk would have the same message sent forever."""
        while True:
            try:
                now = self._clock.now()
                await self._write(
                    partial(outbox.take_out, message=message, sent_id=sent_id, now=now)
                )
            except DBAPIError as error:
                log.warning("Cannot clear a sent message: %s", error.orig)
                await self._clock.sleep(2)
            else:
                self._on_sent(message)
                return

    async def _read(self, query: Callable[[Session], T]) -> T:
        def read() -> T:
            with self._database.read() as session:
                return query(session)

        return await asyncio.to_thread(read)

    async def _write(self, change: Callable[[Session], None]) -> None:
        def write() -> None:
            with self._database.write() as session:
                change(session)

        await asyncio.to_thread(write)
