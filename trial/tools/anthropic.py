"""Anthropic's Messages API."""

from collections.abc import Mapping, Sequence
from typing import Any

from trial.tools.base import Reply
from trial.tools.fields import (
    CUT_OFF_REASONS,
    as_count,
    as_label,
    as_text,
    dig,
    looks_cut,
    paragraphs,
    proposed_call,
    split_thinking,
)
from trial.tools.settings import AnthropicSettings
from trial.tools.template import messages
from trial.tools.web import WebTool, endpoint

# Later versions refuse any temperature. A `headers` entry replaces it.
API_VERSION = "2023-06-01"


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

    async def ask(self, text: str, history: Sequence[tuple[str, str]] = ()) -> Reply:
        received = await self._post(self._fields | {"messages": messages(text, history)}, text)
        data = received.data
        if error := dig(data, "error"):
            raise self._failure(received, error, text)
        blocks, finish = dig(data, "content"), as_label(dig(data, "stop_reason"))
        if not (isinstance(blocks, list) and all(isinstance(block, dict) for block in blocks)):
            raise self._bad_reply(received)
        answer, thought = split_thinking("".join(_texts(blocks, "text")), text)
        input_tokens = _input_tokens(dig(data, "usage"))
        output_tokens = as_count(dig(data, "usage", "output_tokens"))
        return Reply(
            text=answer,
            actions=_actions(blocks),
            reasoning=paragraphs(*_texts(blocks, "thinking"), thought) or None,
            cut_off=finish in CUT_OFF_REASONS or finish == "pause_turn",
            finish_reason=finish,
            served_model=as_label(dig(data, "model")),
            response_id=as_label(dig(data, "id")),
            input_tokens=input_tokens,
            output_tokens=output_tokens,
            cached=received.cached or input_tokens == output_tokens == 0,
            prompt_cut=looks_cut(text, input_tokens),
        )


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


def _input_tokens(usage: Any) -> int | None:
    """`input_tokens` leaves out what went to or came from the prompt cache."""
    fresh = as_count(dig(usage, "input_tokens"))
    if fresh is None:
        return None
    cache = ("cache_creation_input_tokens", "cache_read_input_tokens")
    return as_count(fresh + sum(as_count(dig(usage, key)) or 0 for key in cache))
