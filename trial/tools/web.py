"""One JSON call over HTTP, and its settings, for the openai, anthropic and http kinds."""

import asyncio
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated, Any, Self
from urllib.parse import parse_qsl, urlsplit

import httpx
from pydantic import AfterValidator, Field, field_validator, model_validator

from trial import network
from trial.errors import Refused
from trial.text import excerpts
from trial.tools import failures
from trial.tools.base import Reply, Tool, ToolError, ToolSettings
from trial.tools.endings import concluded, false_reply
from trial.tools.fields import as_text
from trial.tools.templates import placeholders
from trial.tools.usage import Tokens, priced
from trial.workspace.process import time_limit
from trial.workspace.variables import VariableName, refuse_secrets

_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)


def _json_table(table: dict[str, Any]) -> dict[str, Any]:
    try:
        json.dumps(table, allow_nan=False)
    except (TypeError, ValueError):
        raise ValueError("JSON has no dates, times, inf or nan. Put the value in quotes") from None
    texts = (key for key, value in table.items() if isinstance(value, str))
    refuse_secrets((key for key in texts if not placeholders(table[key])), "headers_env")
    return table


def _plain_address(url: str) -> str:
    url = url.strip()
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable or " " in url or not url.isprintable():
        raise ValueError("not a web address. Write one like http://127.0.0.1:8089/v1")
    names = [name for name, _ in parse_qsl(parts.query)]
    if "@" in parts.netloc or {"key", "sig", "code"} & {name.lower() for name in names}:
        raise ValueError(
            "the address holds a password or key, and it is printed in reports. "
            "Put that in the environment and name the variable in api_key_env or headers_env"
        )
    refuse_secrets(names, "api_key_env or headers_env")
    return url


Address = Annotated[str, AfterValidator(_plain_address)]
JsonTable = Annotated[dict[str, Any], AfterValidator(_json_table)]


class WebSettings(ToolSettings):
    url: Address
    headers: dict[str, str] = Field(default={})
    headers_env: dict[str, VariableName] = Field(default={})  # a variable for each header

    @field_validator("headers", "headers_env")
    @classmethod
    def _sendable_headers(cls, headers: dict[str, str]) -> dict[str, str]:
        for name, value in headers.items():
            if not (_HEADER_NAME.fullmatch(name) and value.isascii() and value.isprintable()):
                raise ValueError("write each header in ASCII on one line, its name without spaces")
            if name.lower() in ("content-length", "transfer-encoding"):
                raise ValueError(f"{name} is worked out for each call. Remove it")
        return {name: value.strip() for name, value in headers.items()}

    @field_validator("headers")
    @classmethod
    def _public_headers(cls, headers: dict[str, str]) -> dict[str, str]:
        refuse_secrets(headers, "headers_env")
        return headers

    def locked(self) -> dict[str, Any]:
        return {key: value for key, value in super().locked().items() if key != "headers_env"}

    def secret_names(self) -> list[str]:
        return [*super().secret_names(), *self.headers_env.values()]


class ChatSettings(WebSettings):
    """What the two model APIs share."""

    model: str = Field(min_length=1)
    temperature: float | None = Field(default=None, ge=0, allow_inf_nan=False)
    max_tokens: int | None = Field(default=None, ge=1)
    max_completion_tokens: int | None = Field(default=None, ge=1)
    body: JsonTable = Field(default={})

    @model_validator(mode="after")
    def _sent_as_recorded(self) -> Self:
        if self.max_tokens and self.max_completion_tokens:
            raise ValueError("max_tokens and max_completion_tokens are one limit. Keep one")
        for key in ("model", "temperature", "max_tokens", "max_completion_tokens"):
            if key in self.body:
                raise ValueError(f"{key} is a key of the tool itself. Move it out of body")
        if "messages" in self.body or "system" in self.body:
            raise ValueError("body cannot replace the messages. Put instructions in prompt")
        if self.body.get("stream") or self.body.get("n", 1) != 1:
            raise ValueError("a run is one whole answer. Remove stream and n from body")
        return self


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
        # One for each call under way, since one shared httpx pool stalls at high concurrency.
        self._idle: list[httpx.AsyncHTTPTransport] = []

    def _own_headers(self, key: str | None) -> dict[str, str]:
        return {"authorization": f"Bearer {key}"} if key else {}

    async def aclose(self) -> None:
        while self._idle:
            await self._idle.pop().aclose()

    async def _post(self, body: Mapping[str, Any], sent: str) -> Received:
        """A successful reply in JSON, or a ToolError. `sent` is the case inside `body`."""
        transport = self._idle.pop() if self._idle else open_transport(self._url, self._secrets)
        try:
            async with time_limit(self._web.timeout):
                received = await self._exchange(transport, json.dumps(body).encode())
        except (TimeoutError, httpx.ReadTimeout):
            raise failures.TIME_OUT.error(f"It is {self._web.timeout:g} s.") from None
        except (httpx.HTTPError, OSError) as error:
            fault = failures.of_connection(error, self._url)
            raise replace(fault, message=self._without_keys(fault.message)) from None
        finally:
            self._idle.append(transport)
        if received.status >= 300:
            raise self._failure(received, received.data, sent)
        if not received.is_json:
            raise self._bad_reply(received)
        return received

    async def _exchange(self, transport: httpx.AsyncHTTPTransport, content: bytes) -> Received:
        response = await transport.handle_async_request(self._request(content))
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
        return excerpts.cut(self._without_keys(as_text(value)).strip(), 400, scrubbed=False)

    def _without_keys(self, text: str) -> str:
        for name in self._web.secret_names():
            # The last word, since a server echoes "Bearer KEY" without its scheme.
            for secret in self._secrets.get(name, "").split()[-1:]:
                text = re.sub(rf"(?<![a-z]){re.escape(secret)}(?![a-z])", "[key]", text)
        return text
