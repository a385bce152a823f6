"""The keys that the kinds which are called over HTTP share."""

import json
import re
from typing import Annotated, Any, Self
from urllib.parse import parse_qsl, urlsplit

from pydantic import AfterValidator, Field, field_validator, model_validator

from trial.tools.base import ToolSettings
from trial.tools.template import placeholders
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
