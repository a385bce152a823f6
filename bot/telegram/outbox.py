"""Messages wait in the database, so that one is sent if and only if its change was saved.

The `Sender` delivers each chat's in order, however long Telegram is away. A message that Telegram
keeps failing while it takes others is set aside, and is tried again in a lane of its own.
"""

import asyncio
import logging
import secrets
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from sqlalchemy import bindparam
from sqlalchemy.exc import DBAPIError
from sqlmodel import Session, col, delete, func, insert, or_, select, update
from telegram import Bot
from telegram.error import ChatMigrated, Forbidden, RetryAfter, TelegramError

from bot.services import Services
from bot.telegram import html, members
from bot.telegram.api import deliver, is_passing, wait_after
from bot.telegram.html import Keyboard
from db.tables.base import GENERAL_TOPIC
from db.tables.chat import Action, Outgoing, SentMessage
from db.tables.trials import Trial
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
_SET_ASIDE = timedelta(minutes=5)
_FLOOD = 20  # replies waiting for one person: all that Telegram lets a group have in a minute
_ADD = insert(Outgoing)
_SUPERSEDED = delete(Outgoing).filter_by(chat_id=bindparam("chat"), subject=bindparam("subject"))
_SENT = delete(Outgoing).filter_by(id=bindparam("row"))
# A time too far ahead means that the clock was set back.
_IS_DUE = or_(
    col(Outgoing.retry_at).is_(None),
    ~col(Outgoing.retry_at).between(bindparam("now"), bindparam("latest")),
)
_IN_CHAT = col(Outgoing.chat_id) == bindparam("chat")
_IS_ASIDE = col(Outgoing.retry_at).is_not(None)
_FLOODING = (
    select(Outgoing.user_id)
    .where(_IN_CHAT, ~_IS_ASIDE)
    .group_by(col(Outgoing.user_id))
    .having(func.count(col(Outgoing.batch).distinct()) > _FLOOD)
    .correlate(None)
)
_NEXT = (
    select(Outgoing.id)
    .where(_IN_CHAT, _IS_DUE, bindparam("aside") == _IS_ASIDE)
    .order_by(col(Outgoing.user_id).in_(_FLOODING), col(Outgoing.id))
    .limit(1)
)


def home(session: Session, trial: Trial) -> Topic | None:
    """Where a trial was locked, or else the team's first group."""
    groups = [group.chat_id for group in team.groups(session)]
    if trial.chat_id and trial.chat_id in groups:
        return Topic(trial.chat_id, trial.topic_id)
    return Topic(groups[0], GENERAL_TOPIC) if groups else None


def private(user_id: int) -> Topic:
    return Topic(user_id, GENERAL_TOPIC)


def home_and_owners(session: Session, trial: Trial, configured: Collection[int]) -> list[Topic]:
    """For trouble: the group should know of it, and an owner has to act."""
    owners = team.owners(session, configured)
    in_private = [private(m.user_id) for m in team.judges(session) if m.user_id in owners]
    group = home(session, trial)
    return [group, *in_private] if group else in_private


def messages(
    to: Topic, *blocks: str | None, buttons: Keyboard | None = None, **more: Any
) -> list[Outgoing]:
    """As many as the text needs, with the buttons on the last."""
    parts = [Outgoing(**to._asdict(), text=str(text), **more) for text in html.pack(blocks)]
    parts[-1].buttons = buttons or []
    return parts


def file(to: Topic, name: str, content: bytes, caption: str = "", **more: Any) -> Outgoing:
    action = Action.PHOTO if name.endswith(".png") else Action.DOCUMENT
    text = str(html.lines(caption))
    return Outgoing(**to._asdict(), action=action, file_name=name, file=content, text=text, **more)


def queue(session: Session, outgoing: Iterable[Outgoing]) -> None:
    """Add messages as one batch, whose order nothing changes."""
    waiting, batch = list(outgoing), secrets.token_hex(8)
    for chat_id, subject in {(row.chat_id, row.subject) for row in waiting if row.subject}:
        session.connection().execute(_SUPERSEDED, {"chat": chat_id, "subject": subject})
    if waiting:
        rows = [
            row.model_dump(exclude={"id"}, warnings=False) | {"batch": batch} for row in waiting
        ]
        session.connection().execute(_ADD, rows)


def tell(
    session: Session, chats: Iterable[Topic], *blocks: str | None, buttons: Keyboard | None = None
) -> None:
    """Queue the same news for each of these."""
    queue(session, [part for to in chats for part in messages(to, *blocks, buttons=buttons)])


def on_reply_to(session: Session, chat_id: int, message_id: int) -> str | None:
    """What was asked for when that message of the bot's was queued."""
    sent = session.get(SentMessage, (chat_id, message_id))
    return sent.on_reply if sent else None


def first_sent(session: Session, chat_id: int, on_reply: str) -> int | None:
    ids = select(func.min(SentMessage.message_id)).filter_by(chat_id=chat_id, on_reply=on_reply)
    return session.exec(ids).one()


class _LaneKey(NamedTuple):
    chat_id: int
    is_aside: bool = False


@dataclass
class _Lane:
    """Messages that wait for each other."""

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
        self._lanes: dict[_LaneKey, _Lane] = {}

    @property
    def tasks(self) -> list[asyncio.Task[None]]:
        return [lane.task for lane in self._lanes.values() if lane.task]

    async def sweep(self) -> None:
        """Pick up what waits: news, what has failed, and what a crash left."""
        now = self._clock.now()
        for key in await self._database.look(_waiting_lanes, now):
            lane = self._lanes.get(key)
            if not (lane and lane.resting_since and abs(now - lane.resting_since) < _REST):
                self._wake(key)

    def wake(self, chat_ids: Iterable[int]) -> None:
        for chat_id in chat_ids:
            self._wake(_LaneKey(chat_id))

    async def wait_for_record(self, chat_id: int) -> None:
        """A person may answer a message before its id is stored, which the inbox needs."""
        with suppress(TimeoutError):
            async with asyncio.timeout(_RECORD_SECONDS):
                for is_aside in (False, True):
                    if lane := self._lanes.get(_LaneKey(chat_id, is_aside)):
                        async with lane.sending:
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

    async def send_after_queued(self, outgoing: Sequence[Outgoing]) -> None:
        """Through the outbox, or past it if the database takes nothing more."""
        try:
            await self._database.change(queue, outgoing)
        except DBAPIError:
            for message in outgoing:
                await self.send_now(message)
        self.wake(message.chat_id for message in outgoing)

    def _wake(self, key: _LaneKey) -> None:
        if self._database.reaches(key.chat_id):
            lane = self._lanes.setdefault(key, _Lane())
            lane.woken = True
            lane.task = lane.task or asyncio.create_task(self._drain(key, lane))

    async def _drain(self, key: _LaneKey, lane: _Lane) -> None:
        try:
            while lane.woken:
                lane.woken = False
                # Read anew for every try, so that a redaction reaches a message that is waiting.
                message = await self._database.look(_next_in, key, self._clock.now())
                if message and await self._try(lane, message):
                    lane.woken = True
        except DBAPIError as error:
            log.warning("Cannot use the outbox: %s", error.orig)
        finally:
            lane.task = None
            if not lane.failures:
                del self._lanes[key]

    async def _try(self, lane: _Lane, message: Outgoing) -> bool:
        """False if the lane should rest."""
        try:
            async with lane.sending:
                await self._record(message, await self._deliver(message))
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
            await self._database.change(_set_aside, message, self._clock.now())
            lane.failures, lane.notice_id = 0, None
        elif rounds > 1 and (notice_id := await self._send_notice(message)):
            lane.notice_id = notice_id  # one more round, in case an outage has just ended
        else:
            lane.resting_since = self._clock.now()
            return False
        return True

    async def _send_notice(self, message: Outgoing) -> int | None:
        if await self._database.look(_holds_up_others, message):
            [notice] = messages(Topic(message.chat_id, message.topic_id), _HELD_UP)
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
            to = private(user_id)
            if lane.refused_batch != message.batch:
                copies += messages(to, _REFUSED.format(error.message))
            copies.append(Outgoing(**to._asdict(), **content))
        if copies:
            lane.refused_batch = message.batch
        await self._record(message, None, copies)

    async def _deliver(self, message: Outgoing) -> int:
        try:
            return await deliver(self._bot, message)
        except ChatMigrated as moved:
            await self._database.change(members.move_group, message.chat_id, moved.new_chat_id)
            message.chat_id, message.message_id, message.reply_to = moved.new_chat_id, None, None
            return await deliver(self._bot, message)

    async def _record(
        self, message: Outgoing, sent_id: int | None, instead: Sequence[Outgoing] = ()
    ) -> None:
        """Kept up until it works, or a full disk would have the same message sent forever."""
        while True:
            try:
                now = self._clock.now()
                await self._database.change(_take_out, message, sent_id, instead, now)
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


def _waiting_lanes(session: Session, now: datetime) -> list[_LaneKey]:
    lanes = select(Outgoing.chat_id, _IS_ASIDE).where(_IS_DUE).distinct()
    return [_LaneKey(*lane) for lane in session.exec(lanes, params=_times(now))]


def _next_in(session: Session, key: _LaneKey, now: datetime) -> Outgoing | None:
    """The oldest, but the replies to someone who floods a group with commands come last."""
    lane = {"chat": key.chat_id, "aside": key.is_aside}
    row_id = session.exec(_NEXT, params=lane | _times(now)).first()
    return session.get(Outgoing, row_id) if row_id else None


def _holds_up_others(session: Session, message: Outgoing) -> bool:
    later = select(Outgoing.id).filter_by(chat_id=message.chat_id, retry_at=None)
    return session.exec(later.where(Outgoing.batch != message.batch)).first() is not None


def _set_aside(session: Session, message: Outgoing, now: datetime) -> None:
    """With the rest of its batch, so that a card's buttons never come before the card."""
    batch = update(Outgoing).filter_by(chat_id=message.chat_id, batch=message.batch)
    session.exec(batch.values(retry_at=now + _SET_ASIDE))


def _take_out(
    session: Session,
    message: Outgoing,
    sent_id: int | None,
    instead: Sequence[Outgoing],
    now: datetime,
) -> None:
    """`sent_id` is None if Telegram will never take the message. Others may go `instead`."""
    session.connection().execute(_SENT, {"row": message.id})
    queue(session, instead)
    if sent_id and message.on_reply:
        session.merge(
            SentMessage(
                chat_id=message.chat_id, message_id=sent_id, on_reply=message.on_reply, at=now
            )
        )


def _times(now: datetime) -> dict[str, datetime]:
    return {"now": now, "latest": now + 2 * _SET_ASIDE}
