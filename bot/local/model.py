"""People, chats and messages."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

Json = dict[str, Any]

MAX_TEXT = 4096
MAX_CAPTION = 1024
MAX_DOWNLOAD = 20 * 2**20


@dataclass
class Person:
    id: int
    name: str
    is_bot: bool = False
    username: str | None = None
    started: bool = False  # has written to the bot in private
    blocked: bool = False


@dataclass(frozen=True)
class Button:
    label: str
    data: str | None = None
    url: str | None = None
    style: str | None = None


@dataclass
class Message:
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
    buttons: list[list[Button]] = field(default_factory=list)
    force_reply: bool = False
    file_name: str | None = None
    file: bytes | None = field(default=None, repr=False)
    is_photo: bool = False
    edits: int = 0
    edited_at: datetime | None = None
    changed: int = 0  # the world's count of changes when it was sent or last edited
    extra: Json = field(default_factory=dict)

    @property
    def file_id(self) -> str:
        return f"file_{self.chat_id}_{self.id}"


@dataclass
class Topic:
    created: Message
    closed: bool = False


@dataclass
class Chat:
    id: int
    type: str  # private, group or supergroup
    title: str
    members: set[int]
    last_message_id: int
    forum: bool = False
    bot_admin: bool = False
    general_closed: bool = False
    migrated_to: int | None = None
    last_bot_to_post: int | None = None
    topics: dict[int, Topic] = field(default_factory=dict, repr=False)
    messages: dict[int, Message] = field(default_factory=dict, repr=False)

    @property
    def private(self) -> bool:
        return self.type == "private"


@dataclass
class Press:
    user_id: int
    alert: bool = False  # the answer has to be dismissed
