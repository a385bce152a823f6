"""The Bot API's methods on a local world. The bot calls them in its own process, on no port."""

import asyncio
import json
from collections.abc import Callable
from html import escape
from typing import Any, NamedTuple

from telegram import Bot
from telegram.request import BaseRequest, RequestData

from bot.local import markup
from bot.local.markup import Json
from bot.local.world import Chat, ChatMessage, InlineButton, World

_NOT_MODIFIED = (
    "message is not modified: specified new message content and reply markup are exactly the same "
    "as a current content and reply markup of the message"
)
_ADMIN_RIGHTS = {
    "can_be_edited": False,
    "is_anonymous": False,
    "can_manage_chat": True,
    "can_delete_messages": True,
    "can_manage_video_chats": False,
    "can_restrict_members": False,
    "can_promote_members": False,
    "can_change_info": False,
    "can_invite_users": False,
    "can_post_stories": False,
    "can_edit_stories": False,
    "can_delete_stories": False,
}


class ApiError(Exception):
    """A refusal in Telegram's own words."""

    def __init__(self, status: int, description: str, **parameters: int) -> None:
        super().__init__(description)
        self.status, self.description, self.parameters = status, description, parameters

    def spell(self) -> Json:
        body = {"ok": False, "error_code": self.status, "description": self.description}
        return body | ({"parameters": self.parameters} if self.parameters else {})


class BadCall(ApiError):
    def __init__(self, reason: str, **parameters: int) -> None:
        super().__init__(400, f"Bad Request: {reason}", **parameters)


class UploadedFile(NamedTuple):
    name: str | None
    content: bytes


def local_bot(world: World) -> Bot:
    request = LocalRequest(world)
    return Bot(f"{world.bot.id}:local", "/bot", "/file/bot", request, get_updates_request=request)


class LocalRequest(BaseRequest):
    """Takes the place of python-telegram-bot's HTTP client."""

    read_timeout = None

    def __init__(self, world: World) -> None:
        self.world = world

    async def initialize(self) -> None:
        """There is no connection to open."""

    async def shutdown(self) -> None:
        """There is no connection to close."""

    async def do_request(
        self, url: str, method: str, request_data: RequestData | None = None, *_: Any, **__: Any
    ) -> tuple[int, bytes]:
        await asyncio.sleep(0)  # as on a network, other tasks get their turn
        name = url.rpartition("/")[2]
        try:
            if "/file/bot" in url:
                return 200, await self.fetch(name)
            result = await self.call(name, _parameters(request_data))
        except ApiError as error:
            return error.status, json.dumps(error.spell()).encode()
        return 200, json.dumps({"ok": True, "result": result}).encode()

    async def fetch(self, file_id: str) -> bytes:
        if file_id not in self.world.files:
            raise ApiError(404, "Not Found")
        return self.world.files[file_id].file or b""

    async def call(self, name: str, given: Json) -> object:
        name = name.lower()  # Telegram ignores its case
        if name == "getupdates":
            offset, limit = given.get("offset") or 0, given.get("limit") or 100
            return await self.world.poll(offset, limit, given.get("timeout") or 0)
        if name not in _METHODS:
            raise ApiError(404, "Not Found")
        return _METHODS[name](self.world, given)


def spell_member(world: World, user_id: int, status: str) -> Json:
    rights = _ADMIN_RIGHTS if status == "administrator" else {}
    return {"status": status, "user": world.people[user_id].spell()} | rights


def _parameters(request: RequestData | None) -> Json:
    if request is None:
        return {}
    files = {field: UploadedFile(*file[:2]) for field, file in request.multipart_data.items()}  # type: ignore[arg-type]
    return dict(json.loads(json.dumps(request.parameters))) | files


def _get_me(world: World, given: Json) -> Json:
    return world.bot.spell() | {"can_read_all_group_messages": True}


def _set_commands(world: World, given: Json) -> bool:
    scope = ":".join(map(str, given.get("scope", {"type": "default"}).values()))
    world.commands[scope] = {each["command"]: each["description"] for each in given["commands"]}
    world.changes.note()
    return True


def _answer_press(world: World, given: Json) -> bool:
    world.toasts[given["callback_query_id"]] = given.get("text", "")
    if given.get("show_alert"):
        world.alerts.add(given["callback_query_id"])
    world.changes.note()
    return True


def _get_file(world: World, given: Json) -> Json:
    if (message := world.files.get(given["file_id"])) is None:
        raise BadCall("invalid file_id")
    return message.spell_file() | {"file_path": f"documents/{message.file_id}"}


def _get_member(world: World, given: Json) -> Json:
    if (user_id := given["user_id"]) not in world.people:
        raise BadCall("user not found")
    return spell_member(world, user_id, "administrator" if user_id == world.bot.id else "member")


def _show_typing(world: World, given: Json) -> bool:
    world.note_typing(_chat(world, given).id, given.get("message_thread_id"))
    return True


def _send(world: World, given: Json) -> Json:
    chat = _chat(world, given)
    parent_id = given.get("reply_parameters", {}).get("message_id")
    name, content = given.get("document") or given.get("photo") or (None, None)
    message = world.post(
        chat,
        world.bot.id,
        topic_id=given.get("message_thread_id"),
        reply_to=parent_id if parent_id in chat.messages else None,
        buttons=_buttons(given),
        force_reply="force_reply" in given.get("reply_markup", {}),
        file_name=name,
        file=content,
        is_photo="photo" in given,
        **_text(given),
    )
    return world.spell(message)


def _edit(world: World, given: Json) -> Json:
    """An edit that names no buttons removes them."""
    message = _message(world, given, "edit")
    content = (_text(given) if "text" in given else {}) | {"buttons": _buttons(given)}
    if all(getattr(message, name) == value for name, value in content.items()):
        raise BadCall(_NOT_MODIFIED)
    vars(message).update(content)
    world.note_edit(message)
    return world.spell(message)


def _delete(world: World, given: Json) -> bool:
    message = _message(world, given, "delete")
    world.delete(message.chat_id, message.id)
    return True


def _chat(world: World, given: Json) -> Chat:
    if given["chat_id"] not in world.chats:
        raise BadCall("chat not found")
    return world.chats[given["chat_id"]]


def _message(world: World, given: Json, action: str) -> ChatMessage:
    if (message := _chat(world, given).messages.get(given["message_id"])) is None:
        raise BadCall(f"message to {action} not found")
    return message


def _text(given: Json) -> Json:
    raw = given.get("text") or given.get("caption") or ""
    html = raw if given.get("parse_mode") else escape(raw)
    return {"text": markup.visible(markup.tree(html)).rstrip(), "html": html}


def _buttons(given: Json) -> list[list[InlineButton]]:
    rows = given.get("reply_markup", {}).get("inline_keyboard", [])
    fields = ("text", "callback_data", "url", "style")
    return [[InlineButton(*map(key.get, fields)) for key in row] for row in rows if row]


_METHODS: dict[str, Callable[[World, Json], object]] = {
    "answercallbackquery": _answer_press,
    "deletemessage": _delete,
    "deletewebhook": lambda world, given: True,
    "editmessagereplymarkup": _edit,
    "editmessagetext": _edit,
    "getchatmember": _get_member,
    "getfile": _get_file,
    "getme": _get_me,
    "sendchataction": _show_typing,
    "senddocument": _send,
    "sendmessage": _send,
    "sendphoto": _send,
    "setmycommands": _set_commands,
}
