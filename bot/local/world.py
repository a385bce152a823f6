"""What stands in for Telegram: people, chats and messages, and the updates that the bot gets."""

import asyncio
import io
import mimetypes
import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Any

from PIL import Image

from bot.local import markup
from bot.local.markup import Json

MAX_TEXT = 4096
MAX_CAPTION = 1024
MAX_DOWNLOAD = 20 * 2**20

_REAL_TIME = partial(datetime.now, UTC)
_TYPING_SHOWN = timedelta(seconds=5)


@dataclass
class LocalUser:
    id: int
    name: str
    is_bot: bool = False
    username: str | None = None

    def spell(self) -> Json:
        return _present(
            id=self.id, is_bot=self.is_bot, first_name=self.name, username=self.username
        )


@dataclass(frozen=True)
class InlineButton:
    label: str
    data: str | None = None
    url: str | None = None
    style: str | None = None

    def spell(self) -> Json:
        return _present(text=self.label, callback_data=self.data, url=self.url, style=self.style)


@dataclass
class ChatMessage:
    id: int
    chat_id: int
    sender_id: int
    date: datetime
    from_bot: bool = False  # from this bot, not from any bot
    topic_id: int | None = None
    reply_to: int | None = None
    text: str = ""  # the visible text or caption
    html: str = ""  # as the bot sent it
    entities: list[Json] = field(default_factory=list)
    buttons: list[list[InlineButton]] = field(default_factory=list)
    force_reply: bool = False
    file_name: str | None = None
    file: bytes | None = field(default=None, repr=False)
    is_photo: bool = False
    edits: int = 0
    edited_at: datetime | None = None
    changed: int = 0  # the world's count of changes when it was sent or last edited
    extra: Json = field(default_factory=dict)  # more fields for the bot, such as an album's id

    @property
    def file_id(self) -> str:
        return f"file_{self.chat_id}_{self.id}"

    def spell_file(self) -> Json:
        size = len(self.file or b"")
        return {"file_id": self.file_id, "file_unique_id": self.file_id, "file_size": size}


@dataclass
class Chat:
    id: int
    type: str  # private, group or supergroup
    title: str
    messages: dict[int, ChatMessage] = field(default_factory=dict, repr=False)

    @property
    def private(self) -> bool:
        return self.type == "private"

    def spell(self) -> Json:
        return {
            "id": self.id,
            "type": self.type,
            "first_name" if self.private else "title": self.title,
        }


class Wakeups:
    """Wakes those who wait for something to happen."""

    def __init__(self) -> None:
        self.count = 0
        self._event = asyncio.Event()

    def note(self) -> int:
        self.count += 1
        self._event.set()
        self._event = asyncio.Event()
        return self.count

    async def until(self, condition: Callable[[], object], seconds: float) -> bool:
        """Wait for `condition`, and say whether it came true in time."""
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while not condition():
                    await self._event.wait()
        return bool(condition())


class World:
    """It lives in memory alone, since what people type is not yet scrubbed.

    To `spell` something is to give it as the Bot API does.
    """

    def __init__(self, now: Callable[[], datetime] = _REAL_TIME) -> None:
        self.now = now
        self.bot = LocalUser(1, "Blindtrial", True, "blindtrial_bot")
        self.people = {self.bot.id: self.bot}
        self.chats: dict[int, Chat] = {}
        self.files: dict[str, ChatMessage] = {}
        self.toasts: dict[str, str] = {}  # by query id; empty for an answer without text
        self.alerts: set[str] = set()  # the toasts that have to be dismissed
        self.commands: dict[str, dict[str, str]] = {}  # by scope: "default", "chat:42", ...
        self.changes = Wakeups()
        self._unconfirmed: list[Json] = []
        self._typing_since: dict[tuple[int, int | None], datetime] = {}
        # A database outlives a world, so ids go on from the clock.
        self._last_id = int(time.time() * 100) % 2_000_000_000

    @property
    def pending(self) -> list[Json]:
        """The updates that the bot has not confirmed."""
        return self._unconfirmed

    def messages(self, chat_id: int) -> list[ChatMessage]:
        return list(self.chats[chat_id].messages.values())

    def add_person(self, user_id: int, name: str) -> None:
        self.people[user_id] = LocalUser(user_id, name)
        self.chats[user_id] = Chat(user_id, "private", name)

    def say(
        self,
        user_id: int,
        chat_id: int,
        text: str | None = None,
        *,
        file: tuple[str, bytes] | None = None,
        photo: bytes | None = None,
        **fields: Any,
    ) -> ChatMessage:
        """Send one message as a person."""
        name, content = file or (None, photo)
        text = markup.clean(text or "").strip()
        message = self.post(
            self.chats[chat_id],
            user_id,
            text=text,
            entities=markup.command_entities(text),
            file_name=name,
            file=content,
            is_photo=file is None and photo is not None,
            **fields,
        )
        self._deliver("message", message)
        return message

    def paste(self, user_id: int, chat_id: int, text: str, **fields: Any) -> list[ChatMessage]:
        """Send text of any length, split as the desktop client splits it."""
        return [self.say(user_id, chat_id, part, **fields) for part in _split(markup.clean(text))]

    def delete(self, chat_id: int, message_id: int) -> None:
        """The bot is not told."""
        del self.chats[chat_id].messages[message_id]
        self.changes.note()

    def press(self, user_id: int, chat_id: int, message_id: int, data: str) -> str:
        """Press a button and give the query's id. As on Telegram, `data` can be anything."""
        chat = self.chats[chat_id]
        query_id = str(uuid.uuid4().int >> 65)
        message = chat.messages.get(message_id)
        gone = {"chat": chat.spell(), "message_id": message_id, "date": 0}
        query = {
            "id": query_id,
            "from": self.people[user_id].spell(),
            "message": self.spell(message) if message else gone,
            "chat_instance": str(chat_id),
            "data": data,
        }
        self._update("callback_query", query)
        return query_id

    async def poll(self, offset: int, limit: int, seconds: float) -> list[Json]:
        """Confirm the updates before `offset`, and give the rest as soon as there are any."""
        self._unconfirmed = [each for each in self._unconfirmed if each["update_id"] >= offset]
        self.changes.note()
        await self.changes.until(lambda: self._unconfirmed, seconds)
        return self._unconfirmed[:limit]

    def post(self, chat: Chat, sender_id: int, **content: Any) -> ChatMessage:
        """Put a message in a chat, with no check and no update."""
        from_bot = sender_id == self.bot.id
        message = ChatMessage(
            self._next_id(chat), chat.id, sender_id, self.now(), from_bot, **content
        )
        chat.messages[message.id] = message
        if message.from_bot:
            self._typing_since.pop((chat.id, message.topic_id), None)
        if message.file is not None:
            self.files[message.file_id] = message
        message.changed = self.changes.note()
        return message

    def note_typing(self, chat_id: int, topic_id: int | None) -> None:
        self._typing_since[chat_id, topic_id] = self.now()
        self.changes.note()

    def is_typing(self, chat_id: int, topic_id: int | None) -> bool:
        """Whether the bot shows as typing: for five seconds, or until it posts there."""
        since = self._typing_since.get((chat_id, topic_id))
        return since is not None and self.now() - since < _TYPING_SHOWN

    def note_edit(self, message: ChatMessage) -> None:
        message.edits += 1
        message.edited_at = self.now()
        message.changed = self.changes.note()

    def spell(self, message: ChatMessage) -> Json:
        """With the message that it replies to, which is never more than one level deep."""
        body = self._spell_alone(message)
        if parent := self.chats[message.chat_id].messages.get(message.reply_to or 0):
            body.setdefault("reply_to_message", self._spell_alone(parent))
        return body

    def _spell_alone(self, sent: ChatMessage) -> Json:
        body = _present(
            message_id=sent.id,
            date=int(sent.date.timestamp()),
            edit_date=int(sent.edited_at.timestamp()) if sent.edited_at else None,
            chat=self.chats[sent.chat_id].spell(),
        )
        body["from"] = self.people[sent.sender_id].spell()
        if sent.text:
            body["text" if sent.file is None else "caption"] = sent.text
        if sent.entities:
            body["entities" if sent.file is None else "caption_entities"] = sent.entities
        if sent.buttons:
            rows = [[button.spell() for button in row] for row in sent.buttons]
            body["reply_markup"] = {"inline_keyboard": rows}
        return body | _attachment(sent) | sent.extra

    def _next_id(self, chat: Chat) -> int:
        self._last_id += 1
        return self._last_id

    def _deliver(self, kind: str, message: ChatMessage) -> None:
        self._update(kind, self.spell(message))

    def _update(self, kind: str, body: Json) -> None:
        self._unconfirmed.append({"update_id": self.changes.note(), kind: body})


def picture_size(content: bytes) -> tuple[int, int] | None:
    """Width and height, or None for what Telegram would not take as a photo."""
    try:
        with Image.open(io.BytesIO(content), formats=["PNG", "JPEG", "GIF", "WEBP"]) as picture:
            return picture.size
    except (OSError, ValueError, Image.DecompressionBombError):
        return None


def _attachment(sent: ChatMessage) -> Json:
    if sent.file is None:
        return {}
    if sent.is_photo:
        width, height = picture_size(sent.file) or (1, 1)
        return {"photo": [sent.spell_file() | {"width": width, "height": height}]}
    kind, _ = mimetypes.guess_type(sent.file_name or "")
    return {"document": sent.spell_file() | _present(file_name=sent.file_name, mime_type=kind)}


def _present(**fields: object) -> Json:
    return {name: value for name, value in fields.items() if value is not None}


def _split(text: str) -> list[str]:
    """Cut at the best break in the second half of each part, or else at the limit."""
    parts, start = [], 0
    while len(text) - start > MAX_TEXT:
        end = start + MAX_TEXT
        breaks = (text.rfind(gap, start + MAX_TEXT // 2, end) for gap in ("\n\n", "\n", " "))
        cut = next((found for found in breaks if found >= 0), end)
        parts.append(text[start:cut])
        start = cut
    return [part for part in (*parts, text[start:]) if part.strip()]
