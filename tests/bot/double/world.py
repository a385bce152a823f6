"""The rest of Telegram, which the chat page does without: topics, privacy, leaving and blocking."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial

from bot.local import markup
from bot.local.api import spell_member
from bot.local.markup import Json
from bot.local.world import MAX_CAPTION, MAX_TEXT, Chat, ChatMessage, LocalUser, World
from tests.bot.double.markup import parse
from tests.bot.double.updates import Updates

_REAL_TIME = partial(datetime.now, UTC)
_FIRST_SUPERGROUP_ID = -(10**12)


@dataclass
class Account(LocalUser):
    started: bool = False  # has written to the bot in private
    blocked: bool = False


@dataclass
class ForumTopic:
    created: ChatMessage
    closed: bool = False


@dataclass(kw_only=True)
class Room(Chat):
    members: set[int]
    last_message_id: int
    forum: bool = False
    bot_admin: bool = False
    general_closed: bool = False
    migrated_to: int | None = None
    last_bot_to_post: int | None = None
    topics: dict[int, ForumTopic] = field(default_factory=dict, repr=False)

    def spell(self):
        return super().spell() | ({"is_forum": True} if self.forum else {})


class TelegramDouble(World):
    """It starts as operators are told to set it up: privacy off, and other bots' messages on."""

    _highest_id = 0

    def __init__(self, token, *, now=_REAL_TIME, username="blindtrial_bot"):
        super().__init__(now)
        self.token = token
        self.privacy_mode = False
        self.bot_to_bot = True
        self.interfere = None  # takes a call's name and parameters, and may give a Fault
        self.bot = Account(int(token.partition(":")[0]), "Blindtrial", True, username)
        self.people = {self.bot.id: self.bot}
        self.presses = set()  # the ids of their queries
        self.rejected = []
        # Tests make worlds faster than the clock moves.
        self._first_id = self._last_id = max(self._last_id, TelegramDouble._highest_id)
        self.updates = Updates(self._first_id, now, self.changes)

    @property
    def pending(self):
        return self.updates.pending

    async def poll(self, offset, limit, seconds):
        return await self.updates.poll(offset, limit, seconds)

    def add_person(self, user_id, name, *, is_bot=False, username=None):
        self.people[user_id] = Account(user_id, name, is_bot, username)
        self._add_room(user_id, "private", name, [user_id])
        return self.people[user_id]

    def add_group(self, chat_id, title, members, *, forum=False, bot_admin=True):
        kind = "supergroup" if forum or chat_id <= _FIRST_SUPERGROUP_ID else "group"
        return self._add_room(chat_id, kind, title, members, forum=forum, bot_admin=bot_admin)

    def add_topic(self, chat_id: int, name: str) -> int:
        chat = self.chats[chat_id]
        created = self._new(chat, self._someone(chat))
        created.topic_id = created.id
        created.extra = {"forum_topic_created": {"name": name, "icon_color": 0x6FB9F0}}
        chat.topics[created.id] = ForumTopic(created)
        self._update("message", self.spell(created))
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

    def say(self, user_id, chat_id, text=None, *, extra=None, **fields):
        """`extra` is merged into the message as the bot receives it."""
        _typed(text or "", MAX_CAPTION if fields.get("file") or fields.get("photo") else MAX_TEXT)
        self.people[user_id].started |= self.chats[chat_id].private
        return super().say(user_id, chat_id, text, extra=extra or {}, **fields)

    def edit(self, chat_id: int, message_id: int, text: str) -> None:
        message = self.chats[chat_id].messages[message_id]
        text = _typed(text, MAX_TEXT if message.file is None else MAX_CAPTION)
        message.text, message.entities = text, markup.command_entities(text)
        self.note_edit(message)
        self._deliver("edited_message", message)

    def press(self, user_id, chat_id, message_id, data):
        query_id = super().press(user_id, chat_id, message_id, data)
        self.presses.add(query_id)
        return query_id

    def join(self, user_id: int, chat_id: int, *, announce: bool = True) -> None:
        chat, person = self.chats[chat_id], self.people[user_id]
        before = self.status(user_id, chat)
        chat.members.add(user_id)
        if announce:
            self._announce(chat, person, before, new_chat_members=[person.spell()])

    def leave(self, user_id: int, chat_id: int, *, announce: bool = True) -> None:
        """With the bot's own id, the bot is kicked."""
        chat, person = self.chats[chat_id], self.people[user_id]
        before = self.status(user_id, chat)
        chat.members.remove(user_id)
        if announce:
            self._announce(chat, person, before, left_chat_member=person.spell())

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

    def spell_member(self, person, status):
        until = {"until_date": 0} if status == "kicked" else {}
        return spell_member(self, person.id, status) | until

    def post(self, chat, sender_id, **content):
        if not content.get("topic_id") and (parent := chat.messages.get(content.get("reply_to"))):
            content["topic_id"] = parent.topic_id
        if self.people[sender_id].is_bot:
            chat.last_bot_to_post = sender_id
        return super().post(chat, sender_id, **content)

    def spell(self, message):
        body = super().spell(message)
        if message.reply_to is None and message.topic_id not in (None, message.id):
            # In a topic, a message that replies to nothing seems to reply to the topic's creation.
            created = self.chats[message.chat_id].topics[message.topic_id].created
            body.setdefault("reply_to_message", self._spell_alone(created))
        return body

    def _spell_alone(self, sent):
        if sent.html:
            sent.entities = parse(sent.html, "HTML")[1]
        thread = sent.topic_id or _thread(sent, self.chats[sent.chat_id])
        body = {"message_thread_id": thread} if thread else {}
        if sent.topic_id:
            body["is_topic_message"] = True
        return body | super()._spell_alone(sent)

    def _add_room(self, chat_id, kind, title, members, **more):
        everyone = {*members, self.bot.id}
        self.chats[chat_id] = Room(
            chat_id, kind, title, members=everyone, last_message_id=self._first_id, **more
        )
        return self.chats[chat_id]

    def _next_id(self, chat):
        if chat.type == "supergroup":
            chat.last_message_id += 1
        else:  # a bot has one counter for all its private chats and basic groups
            chat.last_message_id = super()._next_id(chat)
        TelegramDouble._highest_id = max(TelegramDouble._highest_id, chat.last_message_id)
        return chat.last_message_id

    def _new(self, chat, sender_id, **content):
        """A service message, which no chat shows."""
        from_bot = sender_id == self.bot.id
        return ChatMessage(self._next_id(chat), chat.id, sender_id, self.now(), from_bot, **content)

    def _bot_sees(self, message: ChatMessage) -> bool:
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

    def _announce(self, chat: Chat, person: LocalUser, before: str, **service: object) -> None:
        actor = self._someone(chat) if person == self.bot else person.id
        if person == self.bot or self.status(self.bot.id, chat) == "administrator":
            self._member_changed(chat, actor, person, before, self.status(person.id, chat))
        self._service(chat, actor, **service)

    def _member_changed(
        self, chat: Chat, actor: int, person: LocalUser, old: str, new: str
    ) -> None:
        change = {
            "chat": chat.spell(),
            "from": self.people[actor].spell(),
            "date": int(self.now().timestamp()),
            "old_chat_member": self.spell_member(person, old),
            "new_chat_member": self.spell_member(person, new),
        }
        self._update("my_chat_member" if person == self.bot else "chat_member", change)

    def _service(self, chat: Chat, sender_id: int, **fields: object) -> None:
        if self.bot.id in chat.members:
            self._update("message", self.spell(self._new(chat, sender_id, extra=fields)))

    def _deliver(self, kind: str, message: ChatMessage) -> None:
        if self._bot_sees(message):
            super()._deliver(kind, message)

    def _update(self, kind: str, body: Json) -> None:
        self.updates.add(kind, body)
        TelegramDouble._highest_id = max(TelegramDouble._highest_id, self.updates.last_id)


def _typed(text: str, limit: int) -> str:
    text = markup.clean(text).strip()
    if len(text) > limit:
        raise ValueError(f"No client sends {len(text)} characters where {limit} fit. Use paste().")
    return text


def _thread(sent: ChatMessage, room: Chat) -> int | None:
    """A supergroup gives a plain chain of replies a thread id too: that of its first message."""
    if room.type != "supergroup":
        return None
    root = sent.reply_to
    while root in room.messages and room.messages[root].reply_to:
        root = room.messages[root].reply_to
    return root
