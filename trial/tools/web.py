"""One JSON call over HTTP, for the openai, anthropic and http kinds."""

import asyncio
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any
from urllib.parse import urlsplit

import httpx

from trial import network
from trial.errors import Refused
from trial.tools import failures
from trial.tools.base import Reply, Tool, ToolError
from trial.tools.endings import concluded, false_reply
from trial.tools.fields import as_text
from trial.tools.usage import Tokens, priced
from trial.tools.web_settings import ChatSettings, WebSettings
from trial.workspace.base import clip
from trial.workspace.process import time_limit

REPLY_LIMIT = 4 * 1024 * 1024
CONNECT_SECONDS = 20

# A gateway's cache would make the second run a copy of the first.
NO_CACHE = {
    "cache-control": "no-cache, no-store",
    "x-openrouter-cache": "false",
    "cf-aig-skip-cache": "true",
}
_HEADERS = NO_CACHE | {
    "content-type": "application/json",
    "accept": "application/json",
    "accept-encoding": "identity",
    "user-agent": "blindtrial",
}
_CACHE_STATUS = ("x-openrouter-cache-status", "cf-aig-cache-status", "x-cache")


def endpoint(url: str, path: str) -> str:
    """Add the part of `path` that the address lacks, keeping its query."""
    parts = urlsplit(url)
    base, steps = parts.path.rstrip("/"), path.split("/")
    given = next(n for n in range(len(steps), 0, -1) if base.endswith("/".join(steps[:n])))
    return parts._replace(path="/".join([base, *steps[given:]])).geturl()


def from_a_cache(headers: Mapping[str, str]) -> bool:
    return "x-litellm-cache-key" in headers or any(
        headers.get(name, "").upper().startswith("HIT") for name in _CACHE_STATUS
    )


def open_transport(url: str, secrets: Mapping[str, str]) -> httpx.AsyncHTTPTransport:
    """Not a client, which would keep cookies from one run to the next."""
    try:
        httpx.URL(url)
        return httpx.AsyncHTTPTransport(**network.client_options(secrets, url))
    except Refused as error:
        raise failures.BAD_NETWORK.error(str(error)) from None
    except (httpx.InvalidURL, ValueError):
        raise failures.BAD_SETTING.error("url is not an address that can be called.") from None


def header_secret(secrets: Mapping[str, str], name: str) -> str:
    value = failures.required(secrets, name)
    if not (value.isascii() and value.isprintable()):
        raise failures.BAD_KEY.error(f"{name} holds a line break or a non-ASCII character.")
    return value


@dataclass(frozen=True)
class Received:
    status: int
    headers: Mapping[str, str]
    data: Any  # the body as JSON, or as text when it is not JSON
    is_json: bool


class WebTool(Tool):
    def __init__(self, settings: WebSettings, secrets: Mapping[str, str], url: str) -> None:
        self._web, self._secrets, self._url = settings, secrets, url
        self._transport: httpx.AsyncHTTPTransport | None = None

    def _own_headers(self, key: str | None) -> dict[str, str]:
        return {"authorization": f"Bearer {key}"} if key else {}

    async def aclose(self) -> None:
        if self._transport:
            await self._transport.aclose()
            self._transport = None

    async def _post(self, body: Mapping[str, Any], sent: str) -> Received:
        """A successful reply in JSON, or a ToolError. `sent` is the case inside `body`."""
        try:
            async with time_limit(self._web.timeout):
                received = await self._exchange(json.dumps(body).encode())
        except (TimeoutError, httpx.ReadTimeout):
            raise failures.TIME_OUT.error(f"It is {self._web.timeout:g} s.") from None
        except (httpx.HTTPError, OSError) as error:
            fault = failures.of_connection(error, self._url)
            raise replace(fault, message=self._without_keys(fault.message)) from None
        if received.status >= 300:
            raise self._failure(received, received.data, sent)
        if not received.is_json:
            raise self._bad_reply(received)
        return received

    async def _exchange(self, content: bytes) -> Received:
        self._transport = self._transport or open_transport(self._url, self._secrets)
        response = await self._transport.handle_async_request(self._request(content))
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
        try:
            return Received(response.status_code, response.headers, json.loads(text), is_json=True)
        except (ValueError, RecursionError):
            return Received(response.status_code, response.headers, text, is_json=False)

    def _request(self, content: bytes) -> httpx.Request:
        web, secret = self._web, partial(header_secret, self._secrets)
        headers = httpx.Headers(_HEADERS)
        headers.update(self._own_headers(web.api_key_env and secret(web.api_key_env)))
        headers.update(web.headers)
        headers.update({name: secret(source) for name, source in web.headers_env.items()})
        # Connecting gives up first: a silent server is unreachable, not slow.
        timeout = httpx.Timeout(None, connect=min(CONNECT_SECONDS, web.timeout * 0.9)).as_dict()
        return httpx.Request(
            "POST", self._url, headers=headers, content=content, extensions={"timeout": timeout}
        )

    async def _concluded(
        self, reply: Reply, tokens: Tokens, received: Received, sent: str
    ) -> Reply:
        usage = await asyncio.to_thread(priced, tokens, reply.usage, self._url, self._web)
        reply = concluded(replace(reply, usage=usage), sent)
        if fault := false_reply(tokens, sent, from_a_cache(received.headers)):
            raise replace(fault, usage=usage)
        return reply

    def _failure(self, received: Received, error: Any, sent: str) -> ToolError:
        extras = self._web.body if isinstance(self._web, ChatSettings) else ()
        fault = failures.of_response(received.status, received.headers, error, sent, extras)
        return replace(fault, message=self._without_keys(fault.message))

    def _bad_reply(self, received: Received) -> ToolError:
        said = self._quote(received.data) or "no text"
        return failures.BAD_REPLY.error(f"HTTP {received.status}: {said}")

    def _quote(self, value: Any) -> str:
        return clip(self._without_keys(as_text(value)).strip(), 400)

    def _without_keys(self, text: str) -> str:
        for name in self._web.secret_names():
            # The last word, since a server echoes "Bearer KEY" without its scheme.
            for secret in self._secrets.get(name, "").split()[-1:]:
                text = re.sub(rf"(?<![a-z]){re.escape(secret)}(?![a-z])", "[key]", text)
        return text
