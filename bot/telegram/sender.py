"""Delivers the outbox: each chat's messages in order, however long Telegram is away."""

import asyncio
import logging
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from sqlalchemy.exc import DBAPIError
from sqlmodel import Session
from telegram import Bot
from telegram.error import ChatMigrated, Forbidden, RetryAfter, TelegramError

from bot.services import Services
from bot.telegram import members, outbox
from bot.telegram.api import deliver, is_passing, wait_after
from db.tables.chat import Action, Outgoing
from trial import team
from usher.topics import Topic

log = logging.getLogger(__name__)

_TRIES_IN_A_ROW = 4
_REST = timedelta(seconds=5)  # of a chat after those tries, unless someone there is answered
_HELD_UP = "⚠️ Telegram keeps refusing one of my replies. I will go on trying, so it may come late."
_REFUSED = (
    "⚠️ The group did not take the following from me ({}), so you get it here. Check that I am in "
    "the group, may write there, and that its topic is open."
)
_RECORD_SECONDS = 2


@dataclass
class _Lane:
    """A chat that has messages waiting."""

    task: asyncio.Task[None] | None = None
    woken: bool = False  # it may have a message that the task has not seen
    sending: asyncio.Lock = field(default_factory=asyncio.Lock)
    failures: int = 0  # of the message in hand
    resting_since: datetime | None = None
    notice_id: int | None = None  # of the message that says that the chat is held up
    refused_batch: str | None = None  # the last that went to the owners instead


class Sender:
    """`on_sent` is told of each message that has been delivered."""

    def __init__(self, services: Services, bot: Bot, on_sent: Callable[[Outgoing], None]) -> None:
        self._database, self._clock = services.database, services.clock
        self._bot, self._on_sent, self._owners = bot, on_sent, services.settings.owners
        self._lanes: dict[int, _Lane] = {}

    @property
    def tasks(self) -> list[asyncio.Task[None]]:
        return [lane.task for lane in self._lanes.values() if lane.task]

    async def sweep(self) -> None:
        """Pick up what waits: news, what has failed, and what a crash left."""
        now = self._clock.now()
        for chat_id in await self._database.look(outbox.waiting_chats, now):
            lane = self._lanes.get(chat_id)
            if not (lane and lane.resting_since and abs(now - lane.resting_since) < _REST):
                self.wake([chat_id])

    def wake(self, chat_ids: Iterable[int]) -> None:
        for chat_id in filter(self._database.reaches, chat_ids):
            lane = self._lanes.setdefault(chat_id, _Lane())
            lane.woken = True
            lane.task = lane.task or asyncio.create_task(self._drain(chat_id, lane))

    async def wait_for_record(self, chat_id: int) -> None:
        """A person may answer a message before its id is stored, which the inbox needs."""
        if lane := self._lanes.get(chat_id):
            with suppress(TimeoutError):
                async with asyncio.timeout(_RECORD_SECONDS), lane.sending:
                    pass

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
            await self._database.change(outbox.queue, messages)
        except DBAPIError:
            for message in messages:
                await self.send_now(message)
        self.wake(message.chat_id for message in messages)

    async def _drain(self, chat_id: int, lane: _Lane) -> None:
        try:
            while lane.woken:
                lane.woken = False
                # Read anew for every try, so that a redaction reaches a message that is waiting.
                message = await self._database.look(outbox.next_in, chat_id, self._clock.now())
                if message and await self._try(lane, message):
                    lane.woken = True
        except DBAPIError as error:
            log.warning("Cannot use the outbox: %s", error.orig)
        finally:
            lane.task = None
            if not lane.failures:
                del self._lanes[chat_id]

    async def _try(self, lane: _Lane, message: Outgoing) -> bool:
        """False if the lane should rest."""
        try:
            async with lane.sending:
                await self._take_out(message, await self._deliver(message))
        except RetryAfter as error:
            await self._clock.sleep(wait_after(error, 0))
            return True
        except TelegramError as error:
            log.warning("Chat %d did not get a message: %s", message.chat_id, error.message)
            if is_passing(error):
                return await self._after_failure(lane, message, error)
            await self._give_up(lane, message, error)
        if lane.notice_id:
            with suppress(TelegramError):
                await self._bot.delete_message(message.chat_id, lane.notice_id)
        lane.failures, lane.notice_id = 0, None
        return True

    async def _after_failure(self, lane: _Lane, message: Outgoing, error: TelegramError) -> bool:
        """Only proof that Telegram takes other messages lets later ones pass a failing one."""
        lane.failures += 1
        rounds, tries = divmod(lane.failures, _TRIES_IN_A_ROW)
        if tries:
            await self._clock.sleep(wait_after(error, tries))
        elif message.retry_at or lane.notice_id:
            await self._database.change(outbox.set_aside, message, self._clock.now())
            lane.failures, lane.notice_id = 0, None
        elif rounds > 1 and (notice_id := await self._send_notice(message)):
            lane.notice_id = notice_id  # one more round, in case an outage has just ended
        else:
            lane.resting_since = self._clock.now()
            return False
        return True

    async def _send_notice(self, message: Outgoing) -> int | None:
        if await self._database.look(outbox.holds_up_others, message):
            [notice] = outbox.messages(Topic(message.chat_id, message.topic_id), _HELD_UP)
            with suppress(TelegramError):
                return await self._deliver(notice)
        return None

    async def _give_up(self, lane: _Lane, message: Outgoing, error: TelegramError) -> None:
        """What a group refuses goes to the owners in private, and to whoever asked for it."""
        if isinstance(error, Forbidden) or "chat not found" in error.message.lower():
            await self._database.change(members.note_reachable, message.chat_id, reachable=False)
        content = message.model_dump(include={"action", "text", "buttons", "file_name", "file"})
        copies = []
        for user_id in await self._database.look(_owners_and_asker, message, self._owners):
            to = outbox.private(user_id)
            if lane.refused_batch != message.batch:
                copies += outbox.messages(to, _REFUSED.format(error.message))
            copies.append(Outgoing(**to._asdict(), **content))
        if copies:
            lane.refused_batch = message.batch
        await self._take_out(message, None, copies)

    async def _deliver(self, message: Outgoing) -> int:
        try:
            return await deliver(self._bot, message)
        except ChatMigrated as moved:
            await self._database.change(members.move_group, message.chat_id, moved.new_chat_id)
            message.chat_id, message.message_id, message.reply_to = moved.new_chat_id, None, None
            return await deliver(self._bot, message)

    async def _take_out(
        self, message: Outgoing, sent_id: int | None, instead: Sequence[Outgoing] = ()
    ) -> None:
        """Kept up until it works, or a full disk would have the same message sent forever."""
        while True:
            try:
                now = self._clock.now()
                await self._database.change(outbox.take_out, message, sent_id, instead, now)
                break
            except DBAPIError as error:
                log.warning("Cannot clear a sent message: %s", error.orig)
                await self._clock.sleep(2)
        self._on_sent(message)
        self.wake(copy.chat_id for copy in instead)


def _owners_and_asker(session: Session, message: Outgoing, configured: Collection[int]) -> set[int]:
    """A group that is not the team's gets only refusals, which concern nobody else."""
    is_deletion = message.action == Action.DELETE and message.message_id
    if is_deletion or team.group(session, message.chat_id) is None:
        return set()
    owners = team.owners(session, configured)
    reachable = {member.user_id for member in team.judges(session)}
    # A bot cannot write to an owner who has never opened its chat. The members can.
    return owners | (reachable & {message.user_id} if reachable & owners else reachable)
