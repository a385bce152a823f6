"""Telegram's state, and everything that people can do to it."""

import time
import uuid
from collections.abc import Callable, Iterable
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Any, ClassVar

from bot.local import markup, wire
from bot.local.errors import Fault
from bot.local.model import MAX_CAPTION, MAX_TEXT, Chat, Json, Message, Person, Press, Topic
from bot.local.updates import Changes, Updates

_REAL_TIME = partial(datetime.now, UTC)
_TYPING_SHOWN = timedelta(seconds=5)
_FIRST_SUPERGROUP_ID = -(10**12)


class World:
    """It starts as operators are told to set it up: privacy off, and other bots' messages on."""

    _highest_id: ClassVar[int] = 0

    def __init__(
        self,
        token: str,
        *,
        now: Callable[[], datetime] = _REAL_TIME,
        username: str = "blindtrial_bot",
    ) -> None:
        self.token = token
        self.now = now
        self.privacy_mode = False
        self.bot_to_bot = True
        self.interfere: Callable[[str, Json], Fault | None] | None = None

        number = token.partition(":")[0]
        self.bot = Person(int(number) if number.isdigit() else 1, "Blindtrial", True, username)
        self.people = {self.bot.id: self.bot}
        self.chats: dict[int, Chat] = {}
        self.files: dict[str, Message] = {}
        self.presses: dict[str, Press] = {}
        self.toasts: dict[str, str] = {}  # by query id; empty for an answer without text
        self.commands: dict[str, dict[str, str]] = {}  # by scope: "default", "chat:42", ...
        self.rejected: list[str] = []
        self._typing_since: dict[tuple[int, int | None], datetime] = {}
        self.changes = Changes()

        # A database may outlive a world, so ids go on from the clock and from earlier worlds.
        self._first_id = max(int(time.time() * 100) % 2_000_000_000, World._highest_id)
        self._shared_id = self._first_id
        self.updates = Updates(self._first_id, now, self.changes)

    @property
    def pending(self) -> list[Json]:
        """The updates that the bot has not confirmed."""
        return self.updates.pending

    def messages(self, chat_id: int) -> list[Message]:
        return list(self.chats[chat_id].messages.values())

    def add_person(
        self, user_id: int, name: str, *, is_bot: bool = False, username: str | None = None
    ) -> Person:
        self.people[user_id] = Person(user_id, name, is_bot, username)
        self.chats[user_id] = Chat(user_id, "private", name, {user_id, self.bot.id}, self._first_id)
        return self.people[user_id]

    def add_group(
        self,
        chat_id: int,
        title: str,
        members: Iterable[int],
        *,
        forum: bool = False,
        bot_admin: bool = True,
    ) -> Chat:
        kind = "supergroup" if forum or chat_id <= _FIRST_SUPERGROUP_ID else "group"
        everyone = {*members, self.bot.id}
        self.chats[chat_id] = Chat(chat_id, kind, title, everyone, self._first_id, forum, bot_admin)
        return self.chats[chat_id]

    def add_topic(self, chat_id: int, name: str) -> int:
        chat = self.chats[chat_id]
        created = self._new(chat, self._someone(chat))
        created.topic_id = created.id
        created.extra = {"forum_topic_created": {"name": name, "icon_color": 0x6FB9F0}}
        chat.topics[created.id] = Topic(created)
        self._deliver("message", created)
        return created.id

    def close_topic(self, chat_id: int, topic_id: int | None) -> None:
        """None closes General."""
        if topic_id is None:
            self.chats[chat_id].general_closed = True
        else:
            self.chats[chat_id].topics[topic_id].closed = True

    def delete_topic(self, chat_id: int, topic_id: int) -> None:
        del self.chats[chat_id].topics[topic_id]
        for message in self.messages(chat_id):
            if message.topic_id == topic_id:
                self.delete(chat_id, message.id)

    def say(
        self,
        user_id: int,
        chat_id: int,
        text: str | None = None,
        *,
        topic_id: int | None = None,
        reply_to: int | None = None,
        file: tuple[str, bytes] | None = None,
        photo: bytes | None = None,
        extra: Json | None = None,
    ) -> Message:
        """Send one message. `extra` is merged into it as the bot receives it."""
        chat, person = self.chats[chat_id], self.people[user_id]
        name, content = file or (None, photo)
        text = _typed(text or "", MAX_TEXT if content is None else MAX_CAPTION)
        if topic_id is None and reply_to in chat.messages:
            topic_id = chat.messages[reply_to].topic_id
        person.started |= chat.private
        message = self.post(
            chat,
            user_id,
            text=text,
            entities=markup.command_entities(text),
            topic_id=topic_id,
            reply_to=reply_to,
            file_name=name,
            file=content,
            is_photo=file is None and photo is not None,
            extra=extra or {},
        )
        if self._bot_sees(message):
            self._deliver("message", message)
        return message

    def paste(
        self,
        user_id: int,
        chat_id: int,
        text: str,
        *,
        topic_id: int | None = None,
        reply_to: int | None = None,
    ) -> list[Message]:
        """Send text of any length, split as the desktop client splits it."""
        return [
            self.say(user_id, chat_id, part, topic_id=topic_id, reply_to=reply_to)
            for part in _split(markup.clean(text))
        ]

    def edit(self, chat_id: int, message_id: int, text: str) -> None:
        message = self.chats[chat_id].messages[message_id]
        text = _typed(text, MAX_TEXT if message.file is None else MAX_CAPTION)
        message.text, message.entities = text, markup.command_entities(text)
        self.note_edit(message)
        if self._bot_sees(message):
            self._deliver("edited_message", message)

    def delete(self, chat_id: int, message_id: int) -> None:
        """The bot is not told."""
        del self.chats[chat_id].messages[message_id]
        self.changes.note()

    def press(self, user_id: int, chat_id: int, message_id: int, data: str) -> str:
        """Press a button and give the query's id. As on Telegram, `data` can be anything."""
        chat = self.chats[chat_id]
        query_id = str(uuid.uuid4().int >> 65)
        self.presses[query_id] = Press(user_id)
        message = chat.messages.get(message_id)
        gone = {"chat": wire.chat(chat), "message_id": message_id, "date": 0}
        query = {
            "id": query_id,
            "from": wire.user(self.people[user_id]),
            "message": self.spell(message) if message else gone,
            "chat_instance": str(chat_id),
            "data": data,
        }
        self._update("callback_query", query)
        return query_id

    def join(self, user_id: int, chat_id: int, *, announce: bool = True) -> None:
        chat, person = self.chats[chat_id], self.people[user_id]
        before = self.status(user_id, chat)
        chat.members.add(user_id)
        if announce:
            self._announce(chat, person, before, new_chat_members=[wire.user(person)])

    def leave(self, user_id: int, chat_id: int, *, announce: bool = True) -> None:
        """With the bot's own id, the bot is kicked."""
        chat, person = self.chats[chat_id], self.people[user_id]
        before = self.status(user_id, chat)
        chat.members.remove(user_id)
        if announce:
            self._announce(chat, person, before, left_chat_member=wire.user(person))

    def block(self, user_id: int) -> None:
        self.people[user_id].blocked = True
        self._member_changed(self.chats[user_id], user_id, self.bot, "member", "kicked")

    def unblock(self, user_id: int) -> None:
        self.people[user_id].blocked = False
        self._member_changed(self.chats[user_id], user_id, self.bot, "kicked", "member")

    def migrate(self, old_chat_id: int, new_chat_id: int) -> None:
        """Upgrade a group to a supergroup, in which message ids start again."""
        old = self.chats[old_chat_id]
        new = self.add_group(new_chat_id, old.title, old.members, bot_admin=old.bot_admin)
        new.type, old.migrated_to = "supergroup", new_chat_id
        self._service(old, self._someone(old), migrate_to_chat_id=new_chat_id)
        self._service(new, self._someone(old), migrate_from_chat_id=old_chat_id)

    def redeliver(self, update: Json) -> None:
        """Deliver an update once more under the same id, as after a crash."""
        self.updates.put(update, repeat=True)

    def status(self, user_id: int, chat: Chat) -> str:
        if user_id not in chat.members:
            return "kicked" if user_id == self.bot.id else "left"
        return "administrator" if user_id == self.bot.id and chat.bot_admin else "member"

    def post(self, chat: Chat, sender_id: int, **content: Any) -> Message:
        """Put a message in a chat, with no check and no update."""
        message = self._new(chat, sender_id, **content)
        chat.messages[message.id] = message
        if message.from_bot:
            self._typing_since.pop((chat.id, message.topic_id), None)
        if message.file is not None:
            self.files[message.file_id] = message
        if self.people[sender_id].is_bot:
            chat.last_bot_to_post = sender_id
        message.changed = self.changes.note()
        return message

    def note_typing(self, chat_id: int, topic_id: int | None) -> None:
        self._typing_since[chat_id, topic_id] = self.now()
        self.changes.note()

    def is_typing(self, chat_id: int, topic_id: int | None) -> bool:
        """Whether the bot shows as typing: for five seconds, or until it posts there."""
        since = self._typing_since.get((chat_id, topic_id))
        return since is not None and self.now() - since < _TYPING_SHOWN

    def note_edit(self, message: Message) -> None:
        message.edits += 1
        message.edited_at = self.now()
        message.changed = self.changes.note()

    def spell(self, message: Message) -> Json:
        return wire.message(message, self.chats[message.chat_id], self.people)

    def _new(self, chat: Chat, sender_id: int, **content: Any) -> Message:
        if chat.type == "supergroup":
            chat.last_message_id += 1
        else:  # a bot has one counter for all its private chats and basic groups
            self._shared_id = chat.last_message_id = self._shared_id + 1
        World._highest_id = max(World._highest_id, chat.last_message_id)
        from_bot = sender_id == self.bot.id
        return Message(chat.last_message_id, chat.id, sender_id, self.now(), from_bot, **content)

    def _bot_sees(self, message: Message) -> bool:
        chat = self.chats[message.chat_id]
        if self.bot.id not in chat.members:
            return False
        if self.people[message.sender_id].is_bot and "sender_chat" not in message.extra:
            return self.bot_to_bot and chat.bot_admin and not self.privacy_mode
        if chat.private or chat.bot_admin or not self.privacy_mode:
            return True
        parent = chat.messages.get(message.reply_to or 0)
        if parent and self.people[parent.sender_id].is_bot:  # a reply outranks a command
            return parent.from_bot
        if not (message.entities and message.entities[0]["offset"] == 0):
            return False
        _, _, addressee = message.text[: message.entities[0]["length"]].partition("@")
        if addressee:
            return addressee.lower() == str(self.bot.username).lower()
        return chat.last_bot_to_post in (None, self.bot.id)

    def _someone(self, chat: Chat) -> int:
        return min(chat.members - {self.bot.id})

    def _announce(self, chat: Chat, person: Person, before: str, **service: object) -> None:
        actor = self._someone(chat) if person is self.bot else person.id
        if person is self.bot or self.status(self.bot.id, chat) == "administrator":
            self._member_changed(chat, actor, person, before, self.status(person.id, chat))
        self._service(chat, actor, **service)

    def _member_changed(self, chat: Chat, actor: int, person: Person, old: str, new: str) -> None:
        change = {
            "chat": wire.chat(chat),
            "from": wire.user(self.people[actor]),
            "date": int(self.now().timestamp()),
            "old_chat_member": wire.member(person, old),
            "new_chat_member": wire.member(person, new),
        }
        self._update("my_chat_member" if person is self.bot else "chat_member", change)

    def _service(self, chat: Chat, sender_id: int, **fields: object) -> None:
        if self.bot.id in chat.members:
            self._deliver("message", self._new(chat, sender_id, extra=fields))

    def _deliver(self, kind: str, message: Message) -> None:
        self._update(kind, self.spell(message))

    def _update(self, kind: str, body: Json) -> None:
        self.updates.add(kind, body)
        World._highest_id = max(World._highest_id, self.updates.last_id)


def _typed(text: str, limit: int) -> str:
    text = markup.clean(text).strip()
    if len(text) > limit:
        raise ValueError(f"No client sends {len(text)} characters where {limit} fit. Use paste().")
    return text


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
