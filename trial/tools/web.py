"""One JSON call over HTTP, for the openai, anthropic and http kinds."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

import httpx

from trial import network
from trial.errors import Refused
from trial.tools import failures
from trial.tools.base import Tool, ToolError
from trial.tools.fields import as_count, as_text, clip, dig
from trial.tools.web_settings import ChatSettings, WebSettings
from trial.workspace.process import time_limit

REPLY_LIMIT = 4 * 1024 * 1024
CONNECT_SECONDS = 20

_HEADERS = {
    "content-type": "application/json",
    "accept": "application/json",
    "accept-encoding": "identity",
    "user-agent": "blindtrial",
    # A gateway's cache would make the second run a copy of the first.
    "cache-control": "no-cache, no-store",
    "x-openrouter-cache": "false",
    "cf-aig-skip-cache": "true",
}
_CACHE_STATUS = ("x-openrouter-cache-status", "cf-aig-cache-status", "x-cache")


def endpoint(url: str, path: str) -> str:
    """Add the part of `path` that the address lacks, keeping its query."""
    parts = urlsplit(url)
    base, steps = parts.path.rstrip("/"), path.split("/")
    given = next(n for n in range(len(steps), 0, -1) if base.endswith("/".join(steps[:n])))
    return parts._replace(path="/".join([base, *steps[given:]])).geturl()


@dataclass(frozen=True)
class _Connection:
    # Not a client, which would keep cookies from one run to the next.
    transport: httpx.AsyncHTTPTransport
    url: httpx.URL
    headers: httpx.Headers
    timeout: httpx.Timeout

    async def post(self, content: bytes) -> httpx.Response:
        extensions = {"timeout": self.timeout.as_dict()}
        request = httpx.Request(
            "POST", self.url, headers=self.headers, content=content, extensions=extensions
        )
        return await self.transport.handle_async_request(request)


@dataclass(frozen=True)
class Received:
    status: int
    headers: Mapping[str, str]
    data: Any  # the body as JSON, or as text when it is not JSON
    is_json: bool

    @property
    def cached(self) -> bool:
        return "x-litellm-cache-key" in self.headers or any(
            self.headers.get(name, "").upper().startswith("HIT") for name in _CACHE_STATUS
        )


class WebTool(Tool):
    def __init__(self, settings: WebSettings, secrets: Mapping[str, str], url: str) -> None:
        self._web = settings
        self._secrets = secrets
        self._url = url
        self._connection: _Connection | None = None

    def _own_headers(self, key: str | None) -> dict[str, str]:
        return {"authorization": f"Bearer {key}"} if key else {}

    async def aclose(self) -> None:
        if self._connection:
            await self._connection.transport.aclose()
            self._connection = None

    async def _post(self, body: Mapping[str, Any], sent: str) -> Received:
        """A successful reply in JSON, or a ToolError. `sent` is the case inside `body`."""
        try:
            async with time_limit(self._web.timeout):
                received = await self._exchange(json.dumps(body).encode())
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
            fault = failures.BAD_TLS if "SSL" in str(error) else failures.UNREACHABLE
            raise fault.error(f"Tried {self._url}: {self._describe(error)}") from None
        except (TimeoutError, httpx.TimeoutException):
            raise failures.TIME_OUT.error(f"It is {self._web.timeout:g} s.") from None
        except (httpx.HTTPError, OSError) as error:
            raise failures.DROPPED.error(self._describe(error)) from None
        if received.status >= 300:
            data = received.data
            if isinstance(data, list) and data:  # Gemini wraps its error in a list
                data = data[0]
            raise self._failure(received, dig(data, "error") or data, sent)
        if not received.is_json:
            raise self._bad_reply(received)
        return received

    async def _exchange(self, content: bytes) -> Received:
        self._connection = self._connection or self._connect()
        response = await self._connection.post(content)
        body = bytearray()
        try:
            async for chunk in response.aiter_bytes():
                body += chunk
                if len(body) > REPLY_LIMIT:
                    if response.is_success:
                        raise failures.TOO_LARGE.error(f"It is over {REPLY_LIMIT >> 20} MB.")
                    break
        finally:
            await response.aclose()
        text = body.decode("utf-8-sig", errors="replace")
        status, answered = response.status_code, dict(response.headers.items())
        try:
            return Received(status, answered, json.loads(text), is_json=True)
        except (ValueError, RecursionError):
            return Received(status, answered, text, is_json=False)

    def _connect(self) -> _Connection:
        web = self._web
        headers = httpx.Headers(_HEADERS)
        headers.update(self._own_headers(web.api_key_env and self._secret(web.api_key_env)))
        headers.update(web.headers)
        headers.update({name: self._secret(source) for name, source in web.headers_env.items()})
        try:
            url = httpx.URL(self._url)
            transport = httpx.AsyncHTTPTransport(**network.client_options(self._secrets, self._url))
        except Refused as error:
            raise failures.BAD_NETWORK.error(str(error)) from None
        except (httpx.InvalidURL, ValueError):
            raise failures.BAD_SETTING.error("url is not an address that can be called.") from None
        # Connecting gives up first: a silent server is unreachable, not slow.
        timeout = httpx.Timeout(None, connect=min(CONNECT_SECONDS, web.timeout * 0.9))
        return _Connection(transport, url, headers, timeout)

    def _secret(self, name: str) -> str:
        value = failures.required(self._secrets, name)
        if not (value.isascii() and value.isprintable()):
            raise failures.BAD_KEY.error(f"{name} holds a line break or a non-ASCII character.")
        return value

    def _failure(self, received: Received, error: Any, sent: str) -> ToolError:
        """Class an error object, which may have come inside a success."""
        status = received.status
        if status < 300 and 400 <= (inner := as_count(dig(error, "code")) or 0) < 600:
            status = inner
        codes = (dig(error, "type"), dig(error, "code"), dig(error, "details", "error_code"))
        wait = failures.retry_after(received.headers, error)
        fault = failures.classify(
            status,
            as_text(error)[:10_000],
            sent,
            codes=" ".join(map(as_text, codes)),
            param=as_text(dig(error, "param")),
            extras=self._web.body if isinstance(self._web, ChatSettings) else (),
            wait=wait is not None,
        )
        if fault is failures.REJECTED and received.headers.get("x-should-retry") == "true":
            fault = failures.SERVER_ERROR
        said = self._quote(dig(error, "message") or error)
        return fault.error(f"HTTP {received.status}: {said or 'no text'}", wait)

    def _bad_reply(self, received: Received) -> ToolError:
        said = self._quote(received.data) or "no text"
        return failures.BAD_REPLY.error(f"HTTP {received.status}: {said}")

    def _describe(self, error: Exception) -> str:
        return self._quote(str(error) or type(error).__name__)

    def _quote(self, value: Any) -> str:
        text = as_text(value)
        for name in self._web.secret_names():
            # The last word, since a server echoes "Bearer KEY" without its scheme.
            for secret in self._secrets.get(name, "").split()[-1:]:
                text = text.replace(secret, "[key]")
        return clip(text.strip(), 400)
