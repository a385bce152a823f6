"""Running a web application beside other work on the event loop, and guarding its door."""

import asyncio
import secrets
import socket
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager

import uvicorn
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse, PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from trial.errors import Refused

MAX_BODY = 2**20
_OPEN = ("/docs", "/openapi.json")  # a browser cannot send the token here, and they hold no data
_TOO_LARGE = "The body is over 1 MB. Send less text."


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

        async def counted() -> Message:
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
