"""The usher's HTTP routes, and the server that runs them or the local page on the event loop.

The routes' names follow instar, where the idea comes from.
"""

import asyncio
import logging
import secrets
import socket
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from datetime import datetime
from typing import Annotated, Literal

import uvicorn
from fastapi import APIRouter, Depends, FastAPI, HTTPException, Path, Query, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.security import HTTPBearer
from pydantic import BaseModel, ConfigDict, Field, StringConstraints
from pydantic.alias_generators import to_camel
from sqlalchemy.exc import DBAPIError
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.types import Message as AsgiMessage
from telegram.error import TelegramError

from bot.chat.relay import AskRelay
from bot.report.data import Json, iso, precision_json, usher_json
from bot.services import Services
from db.tables.usher import StoredSignal
from trial import team
from trial.errors import Refused
from trial.text import clean
from usher.precision import precision
from usher.signals import recent_signals, shown_reason
from usher.topics import EVERY_TOPIC, NO_GROUP, Topic
from usher.usher import Addressee

log = logging.getLogger(__name__)

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
TopicId = Annotated[int, Field(ge=1, lt=2**31)]
ChatId = Annotated[int, Field(gt=-(2**53), lt=2**53)]

MAX_BODY = 2**20
_OPEN = ("/docs", "/openapi.json")  # a browser cannot send the token here, and they hold no data
_TOO_LARGE = "The body is over 1 MB. Send less text."
_ADDRESSEES = {"tool": Addressee.TOOL, "person": Addressee.OTHER, None: Addressee.UNKNOWN}


class _Fields(BaseModel):
    """Both `topicId` and `topic_id`: an ignored spelling would change a figure in silence."""

    model_config = ConfigDict(alias_generator=to_camel, validate_by_name=True)


class _Body(_Fields):
    chat_id: ChatId | None = None
    at: datetime | None = Field(default=None, description="With no zone, in the team's.")


class NewSignal(_Body):
    topic_id: TopicId
    context_text: Text
    context_ref: str | None = None
    reason: str | None = None
    trigger_text: str | None = None
    id: str | int | None = Field(default=None, description="A repeat of it is ignored.")


class Said(_Body):
    topic_id: TopicId
    text: Text


class Message(Said):
    reply_to: Literal["tool", "person"] | None = Field(
        default=None, description="Whose message it replies to, if that is known."
    )
    reply_to_text: str | None = Field(
        default=None, description="The tool's answer that it replies to; by default its last one."
    )


class Metadata(_Fields):
    is_proxy: bool = False
    is_system_template: bool = False


class ReplyToSend(_Body):
    text: Text
    metadata: Metadata | None = None


class TopicFilter(_Fields):
    topic_id: TopicId | None = None
    chat_id: ChatId | None = None
    limit: int = Field(default=100, ge=1, le=1000)


def http_routes(services: Services, relay: AskRelay, token: str) -> FastAPI:
    usher = services.usher
    # `Guard` checks the token; this only gives the OpenAPI page its Authorize button.
    router = APIRouter(dependencies=[Depends(HTTPBearer(auto_error=False))])

    def topic(chat_id: int | None, topic_id: int) -> Topic:
        with services.database.read() as session:
            groups = [group.chat_id for group in team.groups(session)]
        if chat_id is not None and groups and chat_id not in groups:
            raise HTTPException(422, "chatId is not a group of the team. Send /setup there first.")
        return Topic(next(iter(groups), NO_GROUP) if chat_id is None else chat_id, topic_id)

    def within(scope: TopicFilter) -> Topic | None:
        named = scope.topic_id or scope.chat_id is not None
        return topic(scope.chat_id, scope.topic_id or EVERY_TOPIC) if named else None

    def time_of(body: _Body) -> datetime | None:
        zone = services.settings.timezone
        return body.at and usher.checked_time(body.at.replace(tzinfo=body.at.tzinfo or zone))

    @router.post("/usher/signals")
    def fire(body: NewSignal) -> Json:
        """Fire a signal: a piece of context matters again in a topic."""
        signal, created = usher.fire(
            topic(body.chat_id, body.topic_id),
            body.context_text,
            ref=body.context_ref,
            reason=body.reason,
            trigger=body.trigger_text,
            at=time_of(body),
            key=None if body.id is None else str(body.id),
        )
        return {"created": created, "signal": _signal(signal)}

    @router.post("/usher/replies")
    def see_reply(body: Said) -> Json:
        """Tell of a reply that the tool gave elsewhere."""
        return {
            "credited": usher.see_reply(
                topic(body.chat_id, body.topic_id), body.text, at=time_of(body)
            )
        }

    @router.post("/usher/messages")
    def see_message(body: Message) -> Json:
        """Tell of a message that a person wrote elsewhere."""
        seen = usher.see_message(
            topic(body.chat_id, body.topic_id),
            body.text,
            at=time_of(body),
            to=_ADDRESSEES[body.reply_to or ("tool" if body.reply_to_text else None)],
            answer=body.reply_to_text,
        )
        fired = [signal.id for signal in seen.fired]
        return {"correction": seen.correction, "credited": seen.credited, "fired": fired}

    @router.post("/telegram/reply/{topicId}")
    async def send_reply(
        topic_id: Annotated[TopicId, Path(alias="topicId")], body: ReplyToSend
    ) -> Json:
        """Send the tool's reply through the bot. It can earn credit only once it is delivered."""
        to, at = await asyncio.to_thread(topic, body.chat_id, topic_id), time_of(body)
        with services.database.read() as session:
            if team.group(session, to.chat_id) is None:
                raise HTTPException(409, "There is no group to send to. Send /setup in one first.")
        text = await asyncio.to_thread(lambda: services.scrubber.scrub(clean(body.text)).strip())
        if not text:
            raise HTTPException(422, "text has nothing to show.")
        flags = body.metadata or Metadata()
        genuine = not (flags.is_proxy or flags.is_system_template)
        try:
            sent = await relay.say(to, text, genuine=genuine)
        except TelegramError as error:
            raise HTTPException(
                502, f"Telegram did not take the message: {error.message}"
            ) from None

        def correlate() -> list[int]:
            with services.usher_guard():
                return usher.see_reply(to, text, at=at)
            return []

        credited = await asyncio.to_thread(correlate) if genuine else []
        return {"ok": True, "messageIds": sent, "credited": credited}

    @router.get("/usher/signals")
    def signals(scope: Annotated[TopicFilter, Query()]) -> Json:
        """Newest first; of all topics when topicId is left out."""
        only = within(scope)
        with services.database.read() as session:
            return {"signals": [_signal(s) for s in recent_signals(session, only, scope.limit)]}

    @router.get("/usher/metrics")
    def metrics(scope: Annotated[TopicFilter, Query()]) -> Json:
        """Precision in one topic; of all topics when topicId is left out."""
        if (only := within(scope)) is None:
            return {"metrics": usher_json(services)}
        with services.database.read() as session:
            found = precision(session, services.settings.usher, services.clock.now(), only)
        return {"metrics": precision_json(found)}

    async def on_error(_: Request, error: Exception) -> JSONResponse:
        if isinstance(error, RequestValidationError):
            # Without the input, which FastAPI would echo, secrets and all.
            faults = [{"loc": each["loc"], "msg": each["msg"]} for each in error.errors()]
            return JSONResponse({"detail": faults}, 422)
        if isinstance(error, Refused):
            return JSONResponse({"detail": str(error)}, 422 if usher.settings.enabled else 409)
        log.error("The usher's storage failed: %s", type(error).__name__)
        await asyncio.to_thread(usher.count_failure)
        return JSONResponse({"detail": "Not saved: the database failed. Try again."}, 503)

    app = FastAPI(title="Blindtrial", redoc_url=None)
    app.include_router(router)
    app.add_middleware(Guard, token=token)
    for kind in (RequestValidationError, Refused, DBAPIError):
        app.add_exception_handler(kind, on_error)
    return app


def _signal(signal: StoredSignal) -> Json:
    return {
        "id": signal.id,
        "chatId": signal.chat_id,
        "topicId": signal.topic_id,
        "contextRef": signal.ref,
        "contextText": signal.context,
        "reason": shown_reason(signal),
        "at": iso(signal.fired_at),
        "acted": signal.acted_via is not None,
        "actedVia": signal.acted_via,
        "actedAt": iso(signal.acted_at),
        "matchedTerms": signal.matched.split(),
    }


class Guard:
    """Checks the token and the size limit before a body is parsed."""

    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app, self._token = app, token.encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        scheme, _, given = Headers(scope=scope).get("authorization", "").partition(" ")
        valid = secrets.compare_digest(given.strip().encode("latin-1"), self._token)
        if scope["path"] not in _OPEN and not (valid and scheme.lower() == "bearer"):
            detail = {"detail": "Send the header Authorization: Bearer <BLINDTRIAL_API_TOKEN>."}
            await JSONResponse(detail, 401, {"WWW-Authenticate": "Bearer"})(scope, receive, send)
            return
        size = 0

        async def counted() -> AsgiMessage:
            nonlocal size
            message = await receive()
            size += len(message.get("body", b""))
            if size > MAX_BODY:
                raise HTTPException(413, _TOO_LARGE)
            return message

        await self._app(scope, counted, send)


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield  # the command that owns the process decides what a signal does


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except (OSError, OverflowError) as error:
        raise Refused(f"Cannot listen on {host}:{port}: {error}. Choose another port.") from None
    # Inherited by each connection; without it every reply waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


@asynccontextmanager
async def serving(app: ASGIApp, host: str, port: int) -> AsyncIterator[str]:
    """Serve `app` and give its URL. Port 0 picks a free one."""
    requests: set[asyncio.Future[None]] = set()

    async def until_the_stop(scope: Scope, receive: Receive, send: Send) -> None:
        """uvicorn's stop waits for open requests, and a long poll would hold it up."""
        request = asyncio.ensure_future(app(scope, receive, send))
        requests.add(request)
        request.add_done_callback(requests.discard)
        if server.should_exit:
            request.cancel()
        try:
            await request
        except asyncio.CancelledError:
            await PlainTextResponse("Stopping. Try again.", 503)(scope, receive, send)

    config = uvicorn.Config(
        until_the_stop,
        log_config=None,
        access_log=False,
        lifespan="off",
        ws="none",
        timeout_graceful_shutdown=1,
    )
    server = _Server(config)
    with listen(host, port) as listener:
        task = asyncio.create_task(server.serve([listener]))
        try:
            yield f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            for request in requests:
                request.cancel()
            await task
