"""Anthropic's Messages API."""

from collections.abc import Mapping
from typing import Any, Literal, Self

from trial.tools.base import History, Reply, Tool, Usage
from trial.tools.fields import (
    as_label,
    as_labels,
    as_text,
    dig,
    paragraphs,
    proposed_call,
)
from trial.tools.template import messages
from trial.tools.usage import anthropic_tokens
from trial.tools.web import WebTool, endpoint
from trial.tools.web_settings import ChatSettings

# Later versions refuse any temperature. A `headers` entry replaces it.
API_VERSION = "2023-06-01"
# The API wants a limit, and thinking counts toward it.
DEFAULT_OUTPUT_LIMIT = 16_384
FORMER_OUTPUT_LIMIT = 4096


class AnthropicSettings(ChatSettings):
    kind: Literal["anthropic"]

    @property
    def output_limit(self) -> int:
        return self.max_tokens or self.max_completion_tokens or DEFAULT_OUTPUT_LIMIT

    def with_defaults_of(self, locked: Mapping[str, Any]) -> Self:
        has_own_limit = self.max_tokens or self.max_completion_tokens
        if not has_own_limit and locked.get("max_tokens") == FORMER_OUTPUT_LIMIT:
            return self.model_copy(update={"max_tokens": FORMER_OUTPUT_LIMIT})
        return self

    def locked(self) -> dict[str, Any]:
        locked = super().locked()
        locked.pop("max_completion_tokens", None)
        return locked | {"max_tokens": self.output_limit}

    def open(self, secrets: Mapping[str, str]) -> Tool:
        return AnthropicTool(self, secrets)


class AnthropicTool(WebTool):
    def __init__(self, settings: AnthropicSettings, secrets: Mapping[str, str]) -> None:
        super().__init__(settings, secrets, endpoint(settings.url, "/v1/messages"))
        self._fields = (
            settings.body
            | settings.model_dump(include={"model", "temperature"}, exclude_none=True)
            | {"max_tokens": settings.output_limit}
            | ({"system": settings.prompt} if settings.prompt else {})
        )

    def _own_headers(self, key: str | None) -> dict[str, str]:
        return {"anthropic-version": API_VERSION} | ({"x-api-key": key} if key else {})

    async def ask(self, text: str, history: History = ()) -> Reply:
        received = await self._post(self._fields | {"messages": messages(text, history)}, text)
        data = received.data
        if error := dig(data, "error"):
            raise self._failure(received, error, text)
        blocks = dig(data, "content")
        if not (isinstance(blocks, list) and all(isinstance(block, dict) for block in blocks)):
            raise self._bad_reply(received)
        reply = Reply(
            text="".join(_texts(blocks, "text")),
            actions=_actions(blocks),
            reasoning=paragraphs(*_texts(blocks, "thinking")),
            finish_reason=as_label(dig(data, "stop_reason")),
            response_id=as_label(dig(data, "id")),
            usage=Usage(as_labels(dig(data, "model"))),
        )
        return await self._concluded(reply, anthropic_tokens(dig(data, "usage")), received, text)


def _texts(blocks: list[dict[str, Any]], kind: str) -> list[str]:
    return [as_text(block.get(kind)) for block in blocks if block.get("type") == kind]


def _actions(blocks: list[dict[str, Any]]) -> str:
    lines = []
    for block in blocks:
        kind, name, arguments = as_text(block.get("type")), block.get("name"), block.get("input")
        if kind == "tool_use":
            lines.append(proposed_call(name, arguments))
        elif kind.endswith("_tool_use"):
            lines.append(f"Call run by the server: {as_text(name)} {as_text(arguments)}")
    return "\n".join(lines)
