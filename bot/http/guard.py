"""The token and the size limit, checked before a body is parsed."""

import secrets

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_BODY = 2**20
_OPEN = ("/docs", "/openapi.json")  # a browser cannot send the token here, and they hold no data
_TOO_LARGE = "The body is over 1 MB. Send less text."


class Guard:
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
