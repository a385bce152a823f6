"""Delivers the outbox: each chat's messages in order, however long Telegram is away."""

import asyncio
import logging
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from functools import partial
from typing import TypeVar

from sqlalchemy.exc import DBAPIError
from sqlmodel import Session
from telegram import Bot
from telegram.error import ChatMigrated, Forbidden, RetryAfter, TelegramError

from bot.services import Services
from bot.telegram import members, outbox
from bot.telegram.api import deliver, is_passing, wait_after
from bot.telegram.outbox import Lane
from db.tables.chat import Action, Outgoing
from trial import team
from usher.topics import Topic

log = logging.getLogger(__name__)

T = TypeVar("T")

_TRIES_IN_A_ROW = 4
_REST = timedelta(seconds=5)  # of a chat after those tries, unless someone there is answered
_HELD_UP = "⚠️ Telegram keeps refusing one of my replies. I will go on trying, so it may come late."
_REFUSED = (
    "⚠️ The group did not take the following from me ({}), so you get it here. Check that I am in "
    "the group, may write there, and that its topic is open."
)
_RECORD_SECONDS = 2


class Sender:
    """`on_sent` is told of each message that has been delivered."""

    def __init__(self, services: Services, bot: Bot, on_sent: Callable[[Outgoing], None]) -> None:
        self._database, self._clock = services.database, services.clock
        self._bot, self._on_sent, self._owners = bot, on_sent, services.settings.owners
        self.lanes: dict[Lane, asyncio.Task[None]] = {}
        self._woken: set[Lane] = set()
        self._behind: set[Lane] = set()  # those that may be waiting for another lane of their chat
        self._failures: Counter[Lane] = Counter()  # since the lane's last delivery
        self._notices: dict[Lane, int] = {}  # the message that says that the lane is held up
        self._resting_since: dict[int, datetime] = {}  # by chat
        self._on_their_way: dict[Lane, asyncio.Future[None]] = {}
        self._refused_batch: dict[Lane, str] = {}  # the last that went to the owners instead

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
            if not self._database.reaches(lane.chat_id):
                continue
            self._woken.add(lane)
            if lane not in self.lanes:
                self.lanes[lane] = asyncio.create_task(self._drain(lane))

    async def wait_for_record(self, chat_id: int) -> None:
        """A person may answer a message before its id is stored, which the inbox needs."""
        if sending := [
            task for lane, task in self._on_their_way.items() if lane.chat_id == chat_id
        ]:
            await asyncio.wait(sending, timeout=_RECORD_SECONDS)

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
        try:
            await self._send_and_record(lane, message)
        except RetryAfter as error:
            await self._clock.sleep(wait_after(error, 0))
            return True
        except TelegramError as error:
            log.warning("A message to chat %d was not delivered: %s", lane.chat_id, error.message)
            if is_passing(error):
                return await self._after_failure(lane, message, error)
            if isinstance(error, Forbidden) or "chat not found" in error.message.lower():
                await self._write(partial(members.note_unreachable, chat_id=message.chat_id))
            await self._take_out(message, None, await self._for_owners(lane, message, error))
        if notice_id := self._notices.pop(lane, None):
            with suppress(TelegramError):
                await self._bot.delete_message(message.chat_id, notice_id)
        self._move_on(lane)
        return True

    async def _send_and_record(self, lane: Lane, message: Outgoing) -> None:
        done = self._on_their_way[lane] = asyncio.Future()
        try:
            await self._take_out(message, await self._deliver(message))
        finally:
            done.set_result(None)
            del self._on_their_way[lane]

    async def _for_owners(
        self, lane: Lane, message: Outgoing, error: TelegramError
    ) -> list[Outgoing]:
        """What a group refuses goes to the owners in private, and to whoever asked for it."""
        if message.chat_id > 0 or (message.action == Action.DELETE and message.message_id):
            return []
        people = await self._read(partial(_owners_and_asker, self._owners, message))
        is_first = self._refused_batch.get(lane) != message.batch
        self._refused_batch[lane] = message.batch
        content = message.model_dump(include={"action", "text", "buttons", "file_name", "file"})
        copies = []
        for to in map(outbox.private, people):
            copies += outbox.messages(to, _REFUSED.format(error.message)) if is_first else []
            copies.append(Outgoing(**to._asdict(), **content))
        return copies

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
            return await deliver(self._bot, message)
        except ChatMigrated as moved:
            old, new = message.chat_id, moved.new_chat_id
            await self._write(partial(members.move_group, old=old, new=new))
            message.chat_id, message.message_id, message.reply_to = new, None, None
            return await deliver(self._bot, message)

    async def _take_out(
        self, message: Outgoing, sent_id: int | None, instead: Sequence[Outgoing] = ()
    ) -> None:
        """Kept up until it works, or a full disk would have the same message sent forever."""

        def replace(session: Session) -> None:
            outbox.take_out(session, message, sent_id, self._clock.now())
            outbox.queue(session, instead)

        while True:
            try:
                await self._write(replace)
            except DBAPIError as error:
                log.warning("Cannot clear a sent message: %s", error.orig)
                await self._clock.sleep(2)
            else:
                self._on_sent(message)
                self.wake(outbox.lanes_of(instead))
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


def _owners_and_asker(configured: Collection[int], message: Outgoing, session: Session) -> set[int]:
    """A group that is not the team's gets only refusals, which concern nobody else."""
    if team.group(session, message.chat_id) is None:
        return set()
    owners = team.owners(session, configured)
    reachable = {member.user_id for member in team.judges(session)}
    # A bot cannot write to an owner who has never opened its chat. The members can.
    return owners | (reachable & {message.user_id} if reachable & owners else reachable)
