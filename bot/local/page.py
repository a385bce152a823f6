"""The chat page: a team's group and each member's private chat, in a browser."""

import asyncio
import re
import secrets
import uuid
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from html import escape
from importlib.resources import files
from typing import Annotated, Literal

from fastapi import APIRouter, FastAPI, Query, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, Response
from pydantic import BaseModel
from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from bot.local import markup
from bot.local.markup import Json
from bot.local.world import MAX_CAPTION, MAX_DOWNLOAD, Chat, ChatMessage, World, picture_size
from trial.errors import Refused

# It holds the link's token. Another origin would need a preflight, which is never granted.
PAGE_HEADER = "X-Blindtrial-Page"

# Any port, so that the page works through a forwarded one.
_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?")
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
        "img-src 'self' blob:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}
_MAX_PASTE = 2**20
# A hint can change while the chats do not, so a poll returns this often.
_POLL_SECONDS = 1
_ANSWER_SECONDS = 15
# Not left to `mimetypes`, which on Windows can call a script plain text.
_MEDIA_TYPES = {
    "html": "text/html",
    "css": "text/css",
    "js": "text/javascript",
    "svg": "image/svg+xml",
}


@dataclass(frozen=True)
class Hint:
    """What to do next. Its button opens `chat` and, if there is one, sends `send`."""

    text: str
    chat: Literal["group", "private"]
    send: str | None = None


@dataclass(frozen=True)
class Offer:
    """Something that the page offers to do, outside any chat."""

    text: str
    label: str
    accept: Callable[[], object]


class _Place(BaseModel):
    user: int
    chat: Literal["group", "private"]


class _Text(_Place):
    reply_to: int | None = None


class _File(_Text):
    name: str
    caption: str = ""
    album: str | None = None


class _Press(_Place):
    message: int
    data: str


def chat_page(
    world: World,
    *,
    group_id: int,
    people: Sequence[int],
    hints: Callable[[int], Hint | None],
    offers: Callable[[], Offer | None] = lambda: None,
    token: str = "",
) -> FastAPI:
    page = _Page(world, group_id, people, hints, offers)
    api = APIRouter(prefix="/api")
    api.get("/state")(page.state)
    api.get("/files/{file_id}")(page.download)
    api.post("/text")(page.text)
    api.post("/file")(page.upload)
    api.post("/press")(page.press)
    api.post("/offer")(page.accept_offer)

    refusals = (Refused, RequestValidationError, ClientDisconnect)
    app = FastAPI(openapi_url=None, exception_handlers=dict.fromkeys(refusals, _refusal))
    app.add_middleware(_OwnPageOnly, token=token)
    app.include_router(api)
    for entry in (files(__package__) / "static").iterdir():
        if kind := _MEDIA_TYPES.get(entry.name.rpartition(".")[2]):
            path = "/" if entry.name == "index.html" else f"/{entry.name}"
            app.add_route(path, _constant(entry.read_bytes(), kind))
    return app


@dataclass
class _Page:
    world: World
    group_id: int
    people: Sequence[int]
    hints: Callable[[int], Hint | None]
    offers: Callable[[], Offer | None]

    def __post_init__(self) -> None:
        self.epoch = uuid.uuid4().hex  # tells an open page that the bot was started again

    async def state(self, user: int = 0, since: int = 0, epoch: str = "") -> Response:
        """What changed after `since`, as soon as anything has."""
        world = self.world
        if epoch == self.epoch:
            await world.changes.until(lambda: world.changes.count > since, _POLL_SECONDS)
        else:
            since = 0
        user = user if user in self.people else self.people[0]
        group, hint, offer = world.chats[self.group_id], self.hints(user), self.offers()
        rooms = [group, *(world.chats[person] for person in self.people)]
        state = {
            "epoch": self.epoch,
            "version": world.changes.count,
            "user": user,
            "bot": {"id": world.bot.id, "name": world.bot.name, "username": world.bot.username},
            "group": {"id": group.id, "title": group.title},
            "people": [{"id": person, "name": world.people[person].name} for person in self.people],
            "chats": {room.id: _shown_chat(world, room, since) for room in rooms},
            "menus": {
                "group": _menu(world, group, user),
                "private": _menu(world, world.chats[user], user),
            },
            "hint": asdict(hint) if hint else None,
            "offer": {"text": offer.text, "label": offer.label} if offer else None,
        }
        return JSONResponse(state)

    async def text(self, request: Request, sent: Annotated[_Text, Query()]) -> None:
        chat = self._chat(sent)
        body = await _body(request, _MAX_PASTE, "That text is over 1 MB. Attach it as a file.")
        self.world.paste(sent.user, chat.id, body.decode(errors="replace"), reply_to=sent.reply_to)

    async def upload(self, request: Request, sent: Annotated[_File, Query()]) -> None:
        chat = self._chat(sent)
        if len(markup.clean(sent.caption).strip()) > MAX_CAPTION:
            raise Refused("A caption holds 1,024 characters. Send the text as its own message.")
        too_big = (
            f"{sent.name} is over 20 MB, the most a bot can fetch. Send the part that matters."
        )
        content = await _body(request, MAX_DOWNLOAD, too_big)
        if not content:
            raise Refused(f"{sent.name} is empty. Choose another file.")
        picture = picture_size(content)
        self.world.say(
            sent.user,
            chat.id,
            sent.caption,
            reply_to=sent.reply_to,
            file=None if picture else (sent.name, content),
            photo=content if picture else None,
            extra={"media_group_id": sent.album} if sent.album else {},
        )

    async def press(self, pressed: Annotated[_Press, Query()]) -> Response:
        """Press a button, and give the bot's answer to the press."""
        world = self.world
        query_id = world.press(pressed.user, self._chat(pressed).id, pressed.message, pressed.data)
        if not await world.changes.until(lambda: query_id in world.toasts, _ANSWER_SECONDS):
            raise Refused("The bot has not answered yet. Look at the terminal that runs it.")
        return JSONResponse({"text": world.toasts[query_id], "alert": query_id in world.alerts})

    async def accept_offer(self, text: str) -> None:
        """A second tap must not accept the next offer, which nobody has read."""
        if (offer := self.offers()) and offer.text == text:
            await asyncio.to_thread(offer.accept)
            self.world.changes.note()

    async def download(self, file_id: str) -> Response:
        message = self.world.files.get(file_id)
        if message is None or message.id not in self.world.chats[message.chat_id].messages:
            raise Refused("That file's message is gone. Ask for the file again.")
        # An exported report is HTML, and must never run as a part of this page.
        headers = {"Content-Disposition": "attachment", "Content-Security-Policy": "sandbox"}
        return Response(message.file, media_type="application/octet-stream", headers=headers)

    def _chat(self, place: _Place) -> Chat:
        if place.user not in self.people:
            raise Refused("That member is not in this chat. Reload the page.")
        return self.world.chats[self.group_id if place.chat == "group" else place.user]


def _shown_chat(world: World, room: Chat, since: int) -> Json:
    """The ids of all its messages, and the content of those that changed after `since`."""
    return {
        "ids": list(room.messages),
        "typing": world.is_typing(room.id, None),
        "changed": [
            _shown_message(world, sent) for sent in room.messages.values() if sent.changed > since
        ],
    }


def _menu(world: World, room: Chat, user_id: int) -> dict[str, str]:
    """The commands of the narrowest scope that has any."""
    scopes = (
        f"chat_member:{room.id}:{user_id}",
        f"chat:{room.id}",
        "all_private_chats" if room.private else "all_group_chats",
        "default",
    )
    return next((world.commands[scope] for scope in scopes if world.commands.get(scope)), {})


def _shown_message(world: World, sent: ChatMessage) -> Json:
    return {
        "id": sent.id,
        "sender": sent.sender_id,
        "name": world.people[sent.sender_id].name,
        "date": sent.date.isoformat(),
        "edits": sent.edits,
        "replyTo": sent.reply_to,
        "forceReply": sent.force_reply,
        "text": sent.text,
        "nodes": markup.tree(sent.html or escape(sent.text)),
        "buttons": [[asdict(button) for button in row] for row in sent.buttons],
        "file": _shown_file(sent),
    }


def _shown_file(sent: ChatMessage) -> Json | None:
    if sent.file is None:
        return None
    return {
        "id": sent.file_id,
        "name": sent.file_name or "picture",
        "size": len(sent.file),
        "picture": picture_size(sent.file) if sent.is_photo else None,
    }


class _OwnPageOnly:
    """Keeps other web pages, and with a token other programs, from driving or reading the page."""

    def __init__(self, app: ASGIApp, token: str) -> None:
        self.app, self.token = app, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        app = self.app
        if scope["type"] == "http" and (reason := _objection(scope, self.token)):
            app = JSONResponse({"error": reason}, 403)
        await app(scope, receive, send_guarded)


def _objection(scope: Scope, token: str) -> str | None:
    headers = Headers(scope=scope)
    host = headers.get("host", "")
    if not _LOOPBACK.fullmatch(host):  # a name that was rebound to this machine
        return "This page answers only at 127.0.0.1. Open the link in the terminal."
    if not scope["path"].startswith("/api/"):
        return None  # the page's own files hold no data, and a link from anywhere may open it
    own = (
        PAGE_HEADER in headers
        and headers.get("origin", f"http://{host}") == f"http://{host}"
        and headers.get("sec-fetch-site", "same-origin") == "same-origin"
    )
    if not own:
        return "Only the chat page may ask this. Open the link in the terminal."
    if token and not secrets.compare_digest(headers[PAGE_HEADER].encode(), token.encode()):
        return "This link is old or cut short. Open the whole link that `blindtrial chat` printed."
    return None


async def _body(request: Request, limit: int, too_big: str) -> bytes:
    """Read a body into memory. A form's upload would be spooled to disk, unscrubbed."""
    if int(request.headers.get("content-length", 0)) > limit:
        raise Refused(too_big)
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > limit:
            raise Refused(too_big)
    return bytes(body)


def _constant(content: bytes, media_type: str) -> Callable[[Request], Response]:
    return lambda request: Response(content, media_type=media_type)


async def _refusal(request: Request, error: Exception) -> Response:
    garbled = "The page sent something that the bot cannot read. Reload the page."
    return JSONResponse({"error": str(error) if isinstance(error, Refused) else garbled}, 400)
