"""The connection to Telegram, and every call to it but polling."""

import asyncio
import os
import re
from collections.abc import Callable, Coroutine, Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import timedelta
from typing import Any, TypeVar

import httpx
from telegram import (
    Bot,
    ChatMember,
    InlineKeyboardButton,
    InlineKeyboardMarkup,
    LinkPreviewOptions,
    ReplyParameters,
)
from telegram.constants import ChatAction
from telegram.error import (
    BadRequest,
    ChatMigrated,
    Forbidden,
    InvalidToken,
    RetryAfter,
    TelegramError,
)
from telegram.request import HTTPXRequest

from bot.settings import TELEGRAM_TOKEN, Settings
from bot.telegram import html
from bot.telegram.incoming import AttachedFile
from db.tables.base import GENERAL_TOPIC
from db.tables.chat import Action, Outgoing
from trial.clock import Clock
from trial.errors import Refused
from trial.network import client_options
from usher.topics import Topic

T = TypeVar("T")

MAX_DOWNLOAD = 20 * 2**20
BAD_TOKEN = f"Telegram rejects the token. Copy it again from @BotFather into {TELEGRAM_TOKEN}."
_TOO_BIG = (
    "Telegram lets bots fetch files of up to 20 MB. Send a smaller one, or use "
    "`blindtrial cases import`."
)
_DOWNLOAD_TRIES = 30  # a quarter of an hour or more
_DOWNLOAD_SILENCE = 60  # seconds without a byte
_QUICK_DOWNLOAD = 1  # seconds
_TYPING_SECONDS = 4  # Telegram shows "typing" for five
_UPLOAD_SECONDS = 120

# The library's coming default; without it, reading `retry_after` warns.
os.environ.setdefault("PTB_TIMEDELTA", "1")


def make_bot(settings: Settings, secrets: Mapping[str, str]) -> Bot:
    token = secrets.get(TELEGRAM_TOKEN, "").strip()
    if not token:
        raise Refused(
            f"{TELEGRAM_TOKEN} is not set. Get a token from @BotFather and put it in .env."
        )
    if not re.fullmatch(r"[\w:-]+", token, re.ASCII):
        raise Refused(BAD_TOKEN)
    url = settings.telegram_api_url
    # httpx looks at every idle connection on every call.
    limits = httpx.Limits(max_connections=256, max_keepalive_connections=8)
    request = HTTPXRequest(
        read_timeout=15,
        connect_timeout=10,
        pool_timeout=30,
        httpx_kwargs={"limits": limits, **client_options(secrets, url)},
    )
    return Bot(token, f"{url}/bot", f"{url}/file/bot", request, get_updates_request=request)


def is_passing(error: TelegramError) -> bool:
    """Whether the same call may work later. BadRequest is a NetworkError, and never will."""
    return not isinstance(error, BadRequest | Forbidden | ChatMigrated)


def wait_after(error: Exception, failures: int) -> float:
    if isinstance(error, RetryAfter):
        wait = error.retry_after
        return wait.total_seconds() if isinstance(wait, timedelta) else wait
    return float(min(30, 0.5 * 2 ** min(failures - 1, 6)))


def is_in(member: ChatMember) -> bool:
    """Someone who is restricted may or may not still be there."""
    return member.status not in ("left", "kicked") and getattr(member, "is_member", True)


@contextmanager
def shown_typing(bot: Bot, topic: Topic, *, after: float = 0) -> Iterator[None]:
    """Shows that the bot is at work, from so many seconds on."""

    async def keep_typing() -> None:
        thread = None if topic.topic_id == GENERAL_TOPIC else topic.topic_id
        await asyncio.sleep(after)
        while True:
            with suppress(TelegramError):
                await bot.send_chat_action(topic.chat_id, ChatAction.TYPING, thread)
            await asyncio.sleep(_TYPING_SECONDS)

    typing = asyncio.create_task(keep_typing())
    try:
        yield
    finally:
        typing.cancel()


class _FileNeeded(Exception):
    """Stops a handler, which is run again once the file has been fetched."""

    def __init__(self, file: AttachedFile) -> None:
        self.file = file


class ThreadBot:
    """What one update's handler may ask of Telegram. Ask before touching `Turn.session`."""

    def __init__(self, bot: Bot, clock: Clock) -> None:
        self._bot, self._clock, self._loop = bot, clock, asyncio.get_running_loop()
        self.id, self.username = bot.id, bot.username
        self.files: dict[str, bytes | Refused] = {}  # by id: each that a handler has asked for

    async def run(self, handler: Callable[[], T], topic: Topic) -> T:
        """In a thread. A download holds no thread and no session: the handler starts again."""
        while True:
            try:
                return await asyncio.to_thread(handler)
            except _FileNeeded as needed:
                with shown_typing(self._bot, topic, after=_QUICK_DOWNLOAD):
                    self.files[needed.file.id] = await self._fetch(needed.file)

    def download(self, file: AttachedFile) -> bytes:
        if (file.size or 0) > MAX_DOWNLOAD:
            raise Refused(_TOO_BIG)
        if (fetched := self.files.get(file.id)) is None:
            raise _FileNeeded(file)
        if isinstance(fetched, Refused):
            raise fetched
        return fetched

    def sees_all(self, chat_id: int) -> bool | None:
        """Whether people's plain messages in a group reach the bot. None if Telegram won't say."""
        try:
            if self._wait(self._bot.get_me()).can_read_all_group_messages:
                return True
            member = self._wait(self._bot.get_chat_member(chat_id, self.id))
        except TelegramError:
            return None
        return member.status == ChatMember.ADMINISTRATOR

    def _wait(self, call: Coroutine[Any, Any, T]) -> T:
        return asyncio.run_coroutine_threadsafe(call, self._loop).result()

    async def _fetch(self, file: AttachedFile) -> bytes | Refused:
        """The file, or why not. It is given up only if it keeps failing while Telegram is up."""
        failures = failures_alone = 0
        while failures_alone < _DOWNLOAD_TRIES:
            try:
                link = await self._bot.get_file(file.id)
                return bytes(await link.download_as_bytearray(read_timeout=_DOWNLOAD_SILENCE))
            except (BadRequest, InvalidToken) as error:  # the library's name for any 404
                gone = f"Telegram no longer has {file.name}. Send it again."
                return Refused(_TOO_BIG if "too big" in error.message.lower() else gone)
            except TelegramError as error:
                failures += 1
                with suppress(TelegramError):
                    await self._bot.get_me()
                    failures_alone += 1
                await self._clock.sleep(wait_after(error, failures))
        return Refused(f"Telegram would not give me {file.name}. I did not use it. Send it again.")


async def deliver(bot: Bot, message: Outgoing) -> int:
    """Give the message's id. If Telegram refuses it, `message` is changed to the next best one."""
    while True:
        try:
            return await _call(bot, message)
        except BadRequest as error:
            if "not modified" in error.message.lower():  # a double tap
                return message.message_id or 0
            if not _mend(message, error.message.lower()):
                raise


async def _call(bot: Bot, message: Outgoing) -> int:
    if message.action == Action.DELETE and message.message_id:
        await bot.delete_message(message.chat_id, message.message_id)
        return message.message_id
    keys = [
        [InlineKeyboardButton(label, callback_data=data, url=url) for label, data, url in row]
        for row in message.buttons
    ]
    options: dict[str, Any] = {
        "chat_id": message.chat_id,
        "parse_mode": "HTML",
        "reply_markup": InlineKeyboardMarkup(keys) if keys else None,
    }
    if message.file is None:
        # A preview would make Telegram fetch whatever address a log or an answer holds.
        options |= {"link_preview_options": LinkPreviewOptions(is_disabled=True)}
    if message.action == Action.EDIT and message.message_id:
        await bot.edit_message_text(message.text, message_id=message.message_id, **options)
        return message.message_id
    if message.topic_id != GENERAL_TOPIC:
        options["message_thread_id"] = message.topic_id
    if message.reply_to:
        options["reply_parameters"] = ReplyParameters(
            message.reply_to, allow_sending_without_reply=True
        )
    if message.file is None:
        return (await bot.send_message(text=message.text, **options)).id
    options |= {"caption": message.text or None, "filename": message.file_name}
    options |= {"write_timeout": _UPLOAD_SECONDS, "read_timeout": _UPLOAD_SECONDS}
    if message.action == Action.PHOTO:
        return (await bot.send_photo(photo=message.file, **options)).id
    return (await bot.send_document(document=message.file, **options)).id


def _mend(message: Outgoing, fault: str) -> bool:
    """Change a refused message into the next best one. False if there is none."""
    topic_is_gone = message.topic_id != GENERAL_TOPIC and ("thread" in fault or "topic" in fault)
    if message.action in (Action.EDIT, Action.DELETE) and message.message_id:
        if message.action == Action.DELETE and "not found" in fault:
            return False
        message.message_id = None  # without it, the text goes out as a new message
    elif topic_is_gone and message.id:  # one that is not from the outbox has a caller to tell
        message.topic_id, message.reply_to = GENERAL_TOPIC, None
    elif "entities" in fault and "<" in message.text:
        message.text = str(html.lines(html.visible(message.text)))
    else:
        return False
    return True
