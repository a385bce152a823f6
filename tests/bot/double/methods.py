"""What Telegram refuses. Each class lists a method's parameters, and `check` raises its refusals.

The chat page's own API then does the call, unless `answer` gives what that API has no use for.
"""

from datetime import timedelta
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from bot.local.api import BadCall, UploadedFile
from bot.local.markup import Json
from bot.local.world import MAX_DOWNLOAD
from tests.bot.double import limits
from tests.bot.double.faults import BrokenLimit, Forbidden

_GIFTS = (
    "unlimited_gifts",
    "limited_gifts",
    "unique_gifts",
    "premium_subscription",
    "gifts_from_channels",
)


class Method(BaseModel):
    # Telegram ignores a parameter that it does not know. Here that would hide a missing feature.
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, defer_build=True)

    def check(self, world):
        pass

    def answer(self, world):
        return None


class GetMe(Method):
    def answer(self, world):
        return world.bot.spell() | {
            "can_join_groups": True,
            "can_read_all_group_messages": not world.privacy_mode,
            "supports_inline_queries": False,
        }


class GetUpdates(Method):
    offset: int = 0
    limit: int = Field(100, ge=1)
    timeout: float = 0
    allowed_updates: list[str] | None = None

    def check(self, world):
        if self.allowed_updates is not None:
            world.updates.allowed = self.allowed_updates


class DeleteWebhook(Method):
    drop_pending_updates: bool = False

    def check(self, world):
        if self.drop_pending_updates:
            world.updates.clear()


class SetMyCommands(Method):
    commands: list[dict[str, str]]
    scope: Json = Field(default_factory=lambda: {"type": "default"})

    def check(self, world):
        if "chat_id" in self.scope:
            _chat(world, self.scope["chat_id"])
        limits.check_menu(self.commands)


class AnswerCallbackQuery(Method):
    callback_query_id: str
    text: str = ""
    show_alert: bool = False
    cache_time: int = 0

    def check(self, world):
        if len(self.text) > 200:
            raise BrokenLimit("MESSAGE_TOO_LONG")
        if self.callback_query_id not in world.presses or self.callback_query_id in world.toasts:
            raise BadCall("query is too old and response timeout expired or query ID is invalid")


class GetFile(Method):
    file_id: str

    def check(self, world):
        if self.file_id in world.files and len(world.files[self.file_id].file) > MAX_DOWNLOAD:
            raise BadCall("file is too big")


class _InChat(Method):
    chat_id: int


class GetChat(_InChat):
    def answer(self, world):
        return _chat(world, self.chat_id).spell() | {
            "accent_color_id": 0,
            "max_reaction_count": 11,
            "accepted_gift_types": dict.fromkeys(_GIFTS, False),
        }


class GetChatMember(_InChat):
    user_id: int

    def answer(self, world):
        chat = _chat(world, self.chat_id)
        if self.user_id not in world.people:
            raise BadCall("user not found")
        return world.spell_member(world.people[self.user_id], world.status(self.user_id, chat))


class _InTopic(_InChat):
    message_thread_id: int | None = None

    def check(self, world):
        chat = _writable(world, self.chat_id)
        if self.message_thread_id is not None and self.message_thread_id not in chat.topics:
            raise BadCall("message thread not found")


class SendChatAction(_InTopic):
    action: Literal["typing", "upload_photo", "upload_document"]


class _Send(_InTopic):
    parse_mode: str | None = None
    reply_parameters: Json = Field(default_factory=dict)
    reply_markup: Json = Field(default_factory=dict)
    disable_notification: bool = False
    protect_content: bool = False

    def check(self, world):
        limits.check_buttons(self.reply_markup)
        super().check(world)
        chat = world.chats[self.chat_id]
        parent = chat.messages.get(self.reply_parameters.get("message_id", 0))
        optional = self.reply_parameters.get("allow_sending_without_reply")
        if self.reply_parameters and not parent and not optional:
            raise BadCall("message to be replied not found")
        topic_id = self.message_thread_id or (parent.topic_id if parent else None)
        if chat.topics[topic_id].closed if topic_id else chat.general_closed:
            raise BadCall("TOPIC_CLOSED")


class SendMessage(_Send):
    text: str = ""
    link_preview_options: Json | None = None

    def check(self, world):
        limits.check_text(self.text, self.parse_mode)
        super().check(world)


class SendDocument(_Send):
    document: UploadedFile | str
    caption: str = ""
    disable_content_type_detection: bool = False

    def check(self, world):
        self.document = _upload(world, self.document)
        limits.check_document(self.document.content)
        limits.check_caption(self.caption, self.parse_mode)
        super().check(world)


class SendPhoto(_Send):
    photo: UploadedFile | str
    caption: str = ""

    def check(self, world):
        self.photo = _upload(world, self.photo)
        limits.check_photo(self.photo.content)
        limits.check_caption(self.caption, self.parse_mode)
        super().check(world)


class EditMessageReplyMarkup(_InChat):
    message_id: int
    reply_markup: Json = Field(default_factory=dict)

    def check(self, world):
        message = _writable(world, self.chat_id).messages.get(self.message_id)
        if message and (not message.from_bot or message.force_reply):
            raise BrokenLimit("message can't be edited")
        limits.check_buttons(self.reply_markup)


class EditMessageText(EditMessageReplyMarkup):
    text: str = ""
    parse_mode: str | None = None
    link_preview_options: Json | None = None

    def check(self, world):
        limits.check_text(self.text, self.parse_mode)
        super().check(world)
        message = world.chats[self.chat_id].messages.get(self.message_id)
        if message and message.file is not None:
            raise BrokenLimit("there is no text in the message to edit")


class DeleteMessage(_InChat):
    message_id: int

    def check(self, world):
        chat = _chat(world, self.chat_id)
        if message := chat.messages.get(self.message_id):
            allowed = message.from_bot or chat.private or chat.bot_admin
            if not allowed or world.now() - message.date >= timedelta(hours=48):
                raise BadCall("message can't be deleted")


# Telegram ignores the case of a method's name.
METHODS: dict[str, type[Method]] = {
    method.__name__.lower(): method
    for method in (
        AnswerCallbackQuery,
        DeleteMessage,
        DeleteWebhook,
        EditMessageReplyMarkup,
        EditMessageText,
        GetChat,
        GetChatMember,
        GetFile,
        GetMe,
        GetUpdates,
        SendChatAction,
        SendDocument,
        SendMessage,
        SendPhoto,
        SetMyCommands,
    )
}


def _chat(world, chat_id):
    chat = world.chats.get(chat_id)
    if chat is None:
        raise BadCall("chat not found")
    if chat.migrated_to:
        reason = "group chat was upgraded to a supergroup chat"
        raise BadCall(reason, migrate_to_chat_id=chat.migrated_to)
    if world.bot.id not in chat.members:
        raise Forbidden(f"bot was kicked from the {chat.type} chat")
    return chat


def _writable(world, chat_id):
    chat = _chat(world, chat_id)
    if chat.private:
        person = world.people[chat_id]
        if person.blocked:
            raise Forbidden("bot was blocked by the user")
        if not person.started:
            raise Forbidden("bot can't initiate conversation with a user")
    return chat


def _upload(world, given):
    """A new file, or one that was sent before, by its id."""
    if not isinstance(given, str):
        return given
    if given not in world.files:
        raise BrokenLimit("wrong file identifier/HTTP URL specified")
    return UploadedFile(world.files[given].file_name, world.files[given].file or b"")
