"""The keys of each tool kind.

Every command reads these, so a kind's code, and httpx with it, loads only when a tool is opened.
"""

import json
import re
from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Literal, Self
from urllib.parse import parse_qsl, urlsplit

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, field_validator, model_validator

from trial.tools.base import DEFAULT_PROMPT, Tool, ToolSettings, VariableName
from trial.tools.template import placeholders

# Raise it whenever a rule in baseline.py changes, so that trials stay comparable.
BASELINE_VERSION = "1"

_SECRET_NAME = re.compile(
    r"(api|access|secret|subscription|private|functions)[-_]?key$"
    r"|(^|[-_]|access|auth)(token|secret|password|passwd|authorization|auth|cookie)$",
    re.IGNORECASE,
)
_SECRET_OPTIONS = {"--api-key", "--token", "--password"}
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
ORDINARY_VARIABLES = {"HOME", "PATH", "USER", "LOGNAME", "LANG", "LC_ALL", "TZ", "TERM", "SHELL"}


def _refuse_secrets(names: Iterable[str], instead: str) -> None:
    for name in names:
        if _SECRET_NAME.search(name):
            raise ValueError(
                f"{name} looks like a secret, and these settings are printed in reports. "
                f"Put it in the environment and name the variable in {instead}"
            )


def _json_table(table: dict[str, Any]) -> dict[str, Any]:
    try:
        json.dumps(table, allow_nan=False)
    except (TypeError, ValueError):
        raise ValueError("JSON has no dates, times, inf or nan. Put the value in quotes") from None
    texts = (key for key, value in table.items() if isinstance(value, str))
    _refuse_secrets((key for key in texts if not placeholders(table[key])), "headers_env")
    return table


def _json_path(path: str) -> str:
    import jmespath

    try:
        jmespath.compile(path)
    except ValueError:
        raise ValueError("not a JMESPath expression. Write one like choices[0].text") from None
    return path


JsonTable = Annotated[dict[str, Any], AfterValidator(_json_table)]
JsonPath = Annotated[str, AfterValidator(_json_path)]


class WebSettings(ToolSettings):
    """What the kinds that are called over HTTP share."""

    url: str
    headers: dict[str, str] = Field(default={})
    headers_env: dict[str, VariableName] = Field(
        default={}
    )  # header name -> the variable with its value

    @field_validator("url")
    @classmethod
    def _plain_address(cls, url: str) -> str:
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
        _refuse_secrets(names, "api_key_env or headers_env")
        return url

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
        _refuse_secrets(headers, "headers_env")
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


class OpenAISettings(ChatSettings):
    kind: Literal["openai"]

    def open(self, secrets: Mapping[str, str]) -> Tool:
        from trial.tools.openai import OpenAITool

        return OpenAITool(self, secrets)


class AnthropicSettings(ChatSettings):
    kind: Literal["anthropic"]

    @property
    def output_limit(self) -> int:
        """This API refuses a request without one."""
        return self.max_tokens or self.max_completion_tokens or 4096

    def locked(self) -> dict[str, Any]:
        locked = super().locked()
        locked.pop("max_completion_tokens", None)
        return locked | {"max_tokens": self.output_limit}

    def open(self, secrets: Mapping[str, str]) -> Tool:
        from trial.tools.anthropic import AnthropicTool

        return AnthropicTool(self, secrets)


class ReplyPaths(BaseModel):
    """Where a service's reply holds things other than the answer."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    model: JsonPath | None = None
    fingerprint: JsonPath | None = None
    id: JsonPath | None = None
    reasoning: JsonPath | None = None
    actions: JsonPath | None = None
    finish_reason: JsonPath | None = None
    input_tokens: JsonPath | None = None
    output_tokens: JsonPath | None = None
    error: JsonPath | None = None


class HttpSettings(WebSettings):
    kind: Literal["http"]
    request: JsonTable
    answer: JsonPath
    paths: ReplyPaths = ReplyPaths()

    @model_validator(mode="after")
    def _carries_the_case(self) -> Self:
        used = placeholders(self.request)
        if "input" not in used or used - {"input", "prompt"}:
            raise ValueError("request needs {{input}} where the case goes, and may use {{prompt}}")
        if "prompt" not in used and self.prompt not in ("", DEFAULT_PROMPT):
            raise ValueError("prompt would never be sent. Put {{prompt}} in request, or remove it")
        return self

    def locked(self) -> dict[str, Any]:
        return super().locked() | ({} if "prompt" in placeholders(self.request) else {"prompt": ""})

    def open(self, secrets: Mapping[str, str]) -> Tool:
        from trial.tools.service import ServiceTool

        return ServiceTool(self, secrets)


class CommandSettings(ToolSettings):
    kind: Literal["command"]
    command: list[str] = Field(min_length=1)
    version_command: list[str] | None = Field(default=None, min_length=1)
    env: dict[VariableName, str] = Field(default={})
    pass_env: list[VariableName] = Field(default=[])
    answer_exit_codes: list[int] = Field(default=[0], min_length=1)

    @field_validator("command", "version_command", mode="before")
    @classmethod
    def _no_shell_line(cls, command: Any) -> Any:
        if isinstance(command, str):
            raise ValueError('no shell is used. Write a list, like ["agent", "--print"]')
        return command

    @model_validator(mode="after")
    def _can_start(self) -> Self:
        arguments = [*self.command, *(self.version_command or [])]
        if "input" in placeholders([arguments, self.env]):
            raise ValueError(
                "a case is never an argument. It arrives on standard input, or in {{file}}"
            )
        if any("\0" in text for text in (*arguments, *self.env.values(), self.prompt)):
            raise ValueError("a program cannot be given a NUL character. Remove it")
        if self.version and self.version_command:
            raise ValueError("version and version_command both give the version. Keep one")
        _refuse_secrets(self.env, "pass_env")
        options = (argument.partition("=")[0] for argument in arguments)
        _refuse_secrets(_SECRET_OPTIONS.intersection(options), "pass_env")
        return self

    def secret_names(self) -> list[str]:
        passed = [name for name in self.pass_env if name not in ORDINARY_VARIABLES]
        return [*super().secret_names(), *passed]

    def open(self, secrets: Mapping[str, str]) -> Tool:
        from trial.tools.command import CommandTool

        return CommandTool(self, secrets)

    async def find_version(self, secrets: Mapping[str, str]) -> str | None:
        from trial.tools.command import CommandTool

        return await CommandTool(self, secrets).version()


class BaselineSettings(ToolSettings):
    kind: Literal["baseline"]

    def locked(self) -> dict[str, Any]:
        return super().locked() | {"prompt": "", "version": BASELINE_VERSION}

    def open(self, secrets: Mapping[str, str]) -> Tool:
        from trial.tools.baseline import BaselineTool

        return BaselineTool()

    async def find_version(self, secrets: Mapping[str, str]) -> str | None:
        return BASELINE_VERSION


AnyToolSettings = Annotated[
    OpenAISettings | AnthropicSettings | HttpSettings | CommandSettings | BaselineSettings,
    Field(discriminator="kind"),
]
