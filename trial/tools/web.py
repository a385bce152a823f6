"""One JSON call over HTTP, and its settings, for the openai, anthropic and http kinds."""

import asyncio
import json
import re
from abc import abstractmethod
from collections.abc import Mapping
from contextlib import aclosing
from dataclasses import replace
from functools import partial
from typing import Annotated, Any, ClassVar, NamedTuple
from urllib.parse import parse_qsl, urlsplit

import httpx
from pydantic import AfterValidator, Field, field_validator

from trial import network
from trial.errors import Refused
from trial.network import CONNECT_SECONDS
from trial.tools import failures
from trial.tools.base import History, Interrupted, Reply, Tool, ToolError, ToolSettings
from trial.tools.endings import concluded, false_reply
from trial.tools.fields import as_text, parsed
from trial.tools.templates import placeholders
from trial.tools.usage import priced
from trial.workspace.process import time_limit
from trial.workspace.variables import VariableName, refuse_secrets

REPLY_LIMIT = 4 * 1024 * 1024

ALWAYS_SENT = {
    "accept-encoding": "identity",
    # A gateway's cache would make the second run a copy of the first.
    "cache-control": "no-cache, no-store",
    "x-openrouter-cache": "false",
    "cf-aig-skip-cache": "true",
}
_JSON_HEADERS = {"content-type": "application/json", "accept": "application/json"}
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


class ParsedReply(NamedTuple):
    reply: Reply
    error: Any  # what the server reports inside a success
    missing: str  # the path to the answer, if nothing is there


class WebSettings(ToolSettings):
    """A kind says how its request is made and its reply is read."""

    path: ClassVar[str] = ""  # the end of its address
    wrong_shape: ClassVar[failures.Fault] = failures.BAD_REPLY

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

    def open(self, secrets: Mapping[str, str]) -> Tool:
        return WebTool(self, secrets)

    def endpoint(self) -> str:
        """The address with the part of `path` that it lacks, and with its query."""
        parts = urlsplit(self.url)
        base, steps = parts.path.rstrip("/"), self.path.split("/")
        given = next(n for n in range(len(steps), 0, -1) if base.endswith("/".join(steps[:n])))
        whole = parts._replace(path="/".join([base, *steps[given:]]))
        return whole.geturl() if self.path else self.url

    def key_headers(self, key: str | None) -> dict[str, str]:
        return {"authorization": f"Bearer {key}"} if key else {}

    @abstractmethod
    def body_for(self, text: str, history: History) -> Any: ...

    @abstractmethod
    def read(self, data: Any) -> ParsedReply: ...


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


class WebTool(Tool):
    def __init__(self, settings: WebSettings, secrets: Mapping[str, str]) -> None:
        self._settings, self._secrets, self._url = settings, secrets, settings.endpoint()
        # One for each call under way, since one shared httpx pool stalls at high concurrency.
        self._idle: list[httpx.AsyncHTTPTransport] = []
        self._has_answered = False

    async def aclose(self) -> None:
        while self._idle:
            await self._idle.pop().aclose()

    async def ask(self, text: str, history: History = ()) -> Reply:
        try:
            response, body = await self._post(self._settings.body_for(text, history))
            if len(body) > REPLY_LIMIT and response.is_success:
                raise failures.TOO_LARGE.broke_off(f"It is over {REPLY_LIMIT >> 20} MB.")
            return await self._read(response, body.decode("utf-8-sig", errors="replace"), text)
        except ToolError as error:
            raise replace(error, message=self._without_keys(error.message)) from None
        except asyncio.CancelledError:
            raise Interrupted(failures.INTERRUPTED.broke_off()) from None

    async def _post(self, body: Any) -> tuple[httpx.Response, bytearray]:
        request, content = self._request(json.dumps(body).encode()), bytearray()
        transport = self._idle.pop() if self._idle else open_transport(self._url, self._secrets)
        try:
            async with time_limit(self._settings.timeout):
                async with aclosing(await transport.handle_async_request(request)) as response:
                    async for chunk in response.aiter_bytes():
                        content += chunk
                        if len(content) > REPLY_LIMIT:
                            break
                return response, content
        except (TimeoutError, httpx.ReadTimeout):
            raise failures.TIME_OUT.broke_off(f"It is {self._settings.timeout:g} s.") from None
        except (httpx.HTTPError, OSError) as error:
            raise failures.of_connection(error, self._url) from None
        finally:
            self._idle.append(transport)

    def _request(self, content: bytes) -> httpx.Request:
        web, secret = self._settings, partial(header_secret, self._secrets)
        headers = httpx.Headers(ALWAYS_SENT | _JSON_HEADERS | {"user-agent": "blindtrial"})
        headers.update(web.key_headers(web.api_key_env and secret(web.api_key_env)))
        headers.update(web.headers)
        headers.update({name: secret(source) for name, source in web.headers_env.items()})
        # Connecting gives up first: a silent server is unreachable, not slow.
        wait = {"timeout": {"connect": min(CONNECT_SECONDS, web.timeout * 0.9)}}
        return httpx.Request("POST", self._url, headers=headers, content=content, extensions=wait)

    async def _read(self, response: httpx.Response, body: str, sent: str) -> Reply:
        settings, data = self._settings, parsed(body)
        extras = getattr(settings, "body", ())
        if response.status_code >= 300:
            raise failures.of_response(response, data, sent, extras)
        if data is body:
            raise failures.BAD_REPLY.error(f"HTTP {response.status_code}: {self._quote(body)}")
        reply, error, missing = settings.read(data)
        usage = await asyncio.to_thread(priced, reply.usage, self._url, settings)
        reply = replace(reply, usage=usage)
        if error:
            raise failures.of_response(response, error, sent, extras).after(reply)
        if missing:
            # Once it has answered, the settings are right, and this reply is at fault.
            shape = failures.BAD_REPLY if self._has_answered else settings.wrong_shape
            raise shape.error(f"Nothing is at {missing} in: {self._quote(data)}").after(reply)
        self._has_answered, reply = True, concluded(reply, sent)
        if fault := false_reply(usage, sent, response.headers):
            raise replace(fault, usage=usage)
        return reply

    def _quote(self, value: Any) -> str:
        return failures.quoted(self._without_keys(as_text(value)))

    def _without_keys(self, text: str) -> str:
        for name in self._settings.secret_names():
            # The last word, since a server echoes "Bearer KEY" without its scheme.
            for secret in self._secrets.get(name, "").split()[-1:]:
                text = re.sub(rf"(?<![a-z]){re.escape(secret)}(?![a-z])", "[key]", text)
        return text
