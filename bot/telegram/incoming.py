"""Telegram's messages and presses, reduced to what handlers need. None of it is scrubbed yet."""

import re
import zlib
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from telegram import (
    ExternalReplyInfo,
    MaybeInaccessibleMessage,
    Message,
    MessageEntity,
    Update,
    User,
)
from telegram.constants import ChatType

from db.tables.base import GENERAL_TOPIC
from trial.secrets import Piece
from usher.topics import Topic

_COMMAND = re.compile(r"/(\w{1,32})(?:@(\w+))?(?:[ \t]+|(?=\n)|$)")
_UNREADABLE = {
    "photo": "picture",
    "animation": "animation",
    "video": "video",
    "video_note": "video",
    "voice": "voice message",
    "audio": "recording",
    "sticker": "sticker",
    "poll": "poll",
    "contact": "contact",
    "location": "location",
}
# Clients take these marks out of pasted text, so that `__init__` arrives as an italic "init".
_MARKS: dict[str, str] = {
    MessageEntity.BOLD: "**",
    MessageEntity.ITALIC: "__",
    MessageEntity.STRIKETHROUGH: "~~",
    MessageEntity.SPOILER: "||",
}
_RICH_PARTS = ("summary", "text", "expression", "blocks", "items", "cells", "caption", "credit")
_UTF_16 = "utf-16-le"  # entities count in its units, of two bytes each


@dataclass(frozen=True)
class AttachedFile:
    id: str
    name: str
    size: int | None
    message_id: int


@dataclass(frozen=True)
class MessagePart:
    """One Telegram message of those that a person sent as one."""

    message_id: int
    at: datetime
    text: str = field(repr=False)
    length: int = 0  # as the client measured it when it split the paste
    checksum: int = 0  # tells an edit of the text or the file from an edit of something else
    seam: str | None = None  # what the client took out before this part, if it cut a paste here


@dataclass(frozen=True)
class Content:
    """A message, a paste that came in several, or an album."""

    parts: tuple[MessagePart, ...]
    files: tuple[AttachedFile, ...] = ()
    unreadable: tuple[str, ...] = ()  # "picture", "voice message"
    album: str | None = None
    sender_id: int = 0
    bot_name: str | None = None  # the username, if a bot wrote it
    is_quote: bool = False  # only the passage that the person marked
    held_secret: bool = False  # it was scrubbed out when the update was stored

    @property
    def message_id(self) -> int:
        return self.parts[0].message_id

    @property
    def editable_id(self) -> int:
        """The message that has all the text. 0 for a split paste, where no edit can be placed."""
        typed = [part for part in self.parts if part.text] or self.parts[:1]
        return typed[0].message_id if len(typed) == 1 and not self.is_quote else 0

    @property
    def at(self) -> datetime:
        return self.parts[0].at

    @property
    def pieces(self) -> list[Piece]:
        """Its text as the scrubber takes it, which looks for secrets across the seams."""
        return [Piece(p.text, "\n" if p.seam is None else p.seam) for p in self.parts if p.text]

    @property
    def text(self) -> str:
        first, *rest = self.pieces or [Piece("")]
        return first.text + "".join(piece.seam + piece.text for piece in rest)

    def with_first_part(self, **changes: Any) -> "Content":
        return replace(self, parts=(replace(self.parts[0], **changes), *self.parts[1:]))


@dataclass(frozen=True)
class Incoming:
    chat_id: int
    topic_id: int
    chat_title: str
    private: bool
    user_id: int
    user_name: str
    content: Content  # for a press, the message with the button, without its text
    anonymous: bool = False
    command: str | None = None
    typed_command: str = ""  # as it stood before the text
    addressed: bool = False  # the command names this bot
    edited: bool = False
    replied: Content | None = None  # for a press, what the message with the button replies to
    query_id: str | None = None
    data: str = ""
    is_rest: bool = False  # of a paste or album whose earlier parts were handled without it
    text_lost: bool = False  # it was stored without its text

    @property
    def topic(self) -> Topic:
        return Topic(self.chat_id, self.topic_id)

    @property
    def is_group_message(self) -> bool:
        return not (self.private or self.query_id)

    @property
    def key(self) -> str:
        """The same for every delivery of one update, and for the edits of a message."""
        if self.query_id:
            return f"press:{self.query_id}:{self.chat_id}:{self.content.message_id}"
        return self.key_of(self.content.parts[0])

    def key_of(self, part: MessagePart) -> str:
        return f"message:{self.chat_id}:{part.message_id}:{part.at.timestamp():.0f}"

    def as_plain_text(self) -> "Incoming":
        """For a message that only begins like a command, as `/data 100% used` in a log does."""
        content = self.content.with_first_part(text=self.typed_command + self.content.parts[0].text)
        return replace(self, content=content, command=None, typed_command="", addressed=False)


def from_update(update: Update, bot_name: str) -> Incoming | None:
    """None for what is not meant for this bot."""
    if (query := update.callback_query) and (pressed := query.message):
        content = Content((MessagePart(pressed.message_id, pressed.date, ""),))
        press = _incoming(pressed, query.from_user, content)
        return replace(press, query_id=query.id, data=query.data or "")
    message = update.message or update.edited_message
    if message is None or message.from_user is None:
        return None
    text = _typed_text(message)
    # A forwarded command is something said elsewhere, not an order.
    command = None if message.forward_origin else _COMMAND.match(text)
    if command and command[2] and command[2].lower() != bot_name.lower():
        return None
    content = _content(message, text[command.end() :] if command else text)
    return replace(
        _incoming(message, message.from_user, content),
        anonymous=message.sender_chat is not None,
        command=command[1].lower() if command else None,
        typed_command=command[0] if command else "",
        addressed=bool(command and command[2]),
        edited=update.message is None,
    )


def _incoming(message: MaybeInaccessibleMessage, user: User, content: Content) -> Incoming:
    return Incoming(
        chat_id=message.chat.id,
        topic_id=_topic(message) if isinstance(message, Message) else GENERAL_TOPIC,
        chat_title=message.chat.title or "",
        private=message.chat.type == ChatType.PRIVATE,
        user_id=user.id,
        user_name=user.full_name,
        content=content,
        replied=_replied(message) if isinstance(message, Message) else None,
    )


def _topic(message: Message) -> int:
    # A plain chain of replies has a thread id too.
    if message.is_topic_message and message.message_thread_id:
        return message.message_thread_id
    return GENERAL_TOPIC


def _content(message: Message, text: str) -> Content:
    said = _typed_text(message) + (message.document.file_unique_id if message.document else "")
    checksum = zlib.crc32(said.encode(errors="replace")) % 2**16  # too short to help a guess
    # Only a plain text message has a length, as clients split no other kind.
    length = len((message.text or "").encode(_UTF_16, "surrogatepass")) // 2
    part = MessagePart(message.id, message.date, text, length, checksum)
    content = _with_attachments(part, message, message.from_user)
    # An anonymous admin's message comes from a stand-in bot.
    bot_name = None if message.sender_chat else content.bot_name
    return replace(content, album=message.media_group_id, bot_name=bot_name)


def _with_attachments(
    part: MessagePart, holder: Message | ExternalReplyInfo, author: User | None
) -> Content:
    files = []
    if (file := holder.document) and not holder.animation:
        name = file.file_name or "file"
        files.append(AttachedFile(file.file_id, name, file.file_size, part.message_id))
    return Content(
        parts=(part,),
        files=tuple(files),
        unreadable=tuple(name for kind, name in _UNREADABLE.items() if getattr(holder, kind)),
        sender_id=author.id if author else 0,
        bot_name=(author.username or "").lower() if author and author.is_bot else None,
    )


def _replied(message: Message) -> Content | None:
    parent, quote = message.reply_to_message, message.quote
    # In a topic, every message "replies" to the topic's creation.
    if parent and not parent.forum_topic_created:
        if quote and quote.is_manual:
            return replace(_content(parent, quote.text), is_quote=True)
        return _content(parent, _typed_text(parent))
    if (elsewhere := message.external_reply) is None:
        return None
    # From another topic or chat, only the quote and the file come.
    part = MessagePart(0, message.date, quote.text if quote else "")
    content = _with_attachments(part, elsewhere, getattr(elsewhere.origin, "sender_user", None))
    if not (quote or content.files or content.unreadable):
        content = replace(content, unreadable=("message from another chat or topic",))
    return replace(content, is_quote=True)


def _typed_text(message: Message) -> str:
    """As the person typed it, with what the client turned into formatting put back."""
    text = message.text or message.caption
    if not text:
        return _flatten(message.api_kwargs.get("rich_message"), "\n").strip()
    units = text.encode(_UTF_16, "surrogatepass")
    insertions = []
    for entity in (*message.entities, *message.caption_entities):
        start, end = 2 * entity.offset, 2 * (entity.offset + entity.length)
        if mark := _MARKS.get(entity.type):
            insertions += [(start, mark), (end, mark)]
        elif entity.url:
            insertions.append(
                (end, _address(entity.url, units[start:end].decode(_UTF_16, "replace")))
            )
    for place, inserted in sorted(insertions, reverse=True):
        units = units[:place] + inserted.encode(_UTF_16, "replace") + units[place:]
    return units.decode(_UTF_16, "replace")


def _address(url: str, label: str) -> str:
    """What goes after a link's label, so that the address is not lost with the formatting."""
    return "" if url.rstrip("/") == label.rstrip("/") else f" ({url})"


def _flatten(rich: object, between: str) -> str:
    """Rich text is a string, a list or an object, to any depth. Blocks go on their own lines."""
    if isinstance(rich, list):
        return between.join(
            _flatten(item, "\t" if isinstance(item, list) and between else between) for item in rich
        )
    if isinstance(rich, dict):
        text = "\n".join(
            _flatten(rich[key], "\n" if key in ("blocks", "items", "cells") else "")
            for key in _RICH_PARTS
            if key in rich
        )
        return text + _address(rich["url"], text) if isinstance(rich.get("url"), str) else text
    return rich if isinstance(rich, str) else ""
