"""A model behind Anthropic's Messages API, or behind Chat Completions in any of its dialects."""

from collections.abc import Mapping
from typing import Any, Literal, Self
from urllib.parse import urlsplit

from trial.tools.base import History, Reply, Tool, Usage
from trial.tools.fields import as_label, as_labels, as_text, dig, items, paragraphs
from trial.tools.templates import messages
from trial.tools.usage import anthropic_tokens, openai_tokens
from trial.tools.web import ChatSettings, WebTool, endpoint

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
            actions=_block_actions(blocks),
            reasoning=paragraphs(*_texts(blocks, "thinking")),
            finish_reason=as_label(dig(data, "stop_reason")),
            response_id=as_label(dig(data, "id")),
            usage=Usage(as_labels(dig(data, "model"))),
        )
        return await self._concluded(reply, anthropic_tokens(dig(data, "usage")), received, text)


def _texts(blocks: list[dict[str, Any]], kind: str) -> list[str]:
    return [as_text(block.get(kind)) for block in blocks if block.get("type") == kind]


def _block_actions(blocks: list[dict[str, Any]]) -> str:
    lines = []
    for block in blocks:
        kind, name, arguments = as_text(block.get("type")), block.get("name"), block.get("input")
        if kind == "tool_use":
            lines.append(_proposed_call(name, arguments))
        elif kind.endswith("_tool_use"):
            lines.append(f"Call run by the server: {as_text(name)} {as_text(arguments)}")
    return "\n".join(lines)


# Other servers may reject a field that they do not know, so each goes to its own host only.
_HOST_FIELDS: dict[str, dict[str, Any]] = {
    "api.openai.com": {"store": False},
    "openrouter.ai": {"plugins": [{"id": "context-compression", "enabled": False}]},
}
_THOUGHT_PARTS = ("thinking", "reasoning")


class OpenAISettings(ChatSettings):
    kind: Literal["openai"]

    def open(self, secrets: Mapping[str, str]) -> Tool:
        return OpenAITool(self, secrets)


def fixed_fields(settings: OpenAISettings) -> dict[str, Any]:
    """All of a request but its messages."""
    own = {"model", "temperature", "max_tokens", "max_completion_tokens"}
    return (
        _HOST_FIELDS.get(urlsplit(settings.url).hostname or "", {})
        | settings.body
        | settings.model_dump(include=own, exclude_none=True)
    )


class OpenAITool(WebTool):
    def __init__(self, settings: OpenAISettings, secrets: Mapping[str, str]) -> None:
        super().__init__(settings, secrets, endpoint(settings.url, "/chat/completions"))
        self._fields = fixed_fields(settings)
        self._system = [{"role": "system", "content": settings.prompt}] if settings.prompt else []

    async def ask(self, text: str, history: History = ()) -> Reply:
        body = self._fields | {"messages": self._system + messages(text, history)}
        received = await self._post(body, text)
        data = received.data
        choice = next(iter(items(data, "choices")), None)
        message, finish = dig(choice, "message"), as_label(dig(choice, "finish_reason"))
        error = dig(data, "error") or dig(choice, "error")
        if error or finish == "error":
            raise self._failure(received, error or "Generation ended in an error.", text)
        if not isinstance(message, dict) and finish != "content_filter":
            raise self._bad_reply(received)
        content = dig(message, "content")
        if not isinstance(content, str | list | None):
            raise self._bad_reply(received)
        refused_parts = "".join(as_text(dig(part, "refusal")) for part in items(content))
        refusal = paragraphs(refused_parts, as_text(dig(message, "refusal") or None))
        reply = Reply(
            text=paragraphs(_joined(content, "text"), refusal),
            actions=_message_actions(message),
            reasoning=_reasoning(message),
            finish_reason=finish,
            fingerprint=as_label(dig(data, "system_fingerprint")),
            response_id=as_label(dig(data, "id")),
            usage=Usage(as_labels(dig(data, "model"))),
            refused=bool(refusal),
        )
        return await self._concluded(reply, openai_tokens(dig(data, "usage")), received, text)


def _joined(content: Any, *keys: str) -> str:
    """Content is a text or, on some servers, a list of typed parts."""
    if not isinstance(content, list):
        return as_text(content)
    return "".join(
        as_text(part) if isinstance(part, str) else "".join(as_text(dig(part, key)) for key in keys)
        for part in content
        if dig(part, "type") not in _THOUGHT_PARTS
    )


def _reasoning(message: Any) -> str:
    # Servers that send several of these repeat one text in each.
    for key in ("reasoning", "reasoning_content", "reasoning_details"):
        if found := dig(message, key):
            return _joined(found, "text", "summary")
    thoughts = (part for part in items(message, "content") if dig(part, "type") in _THOUGHT_PARTS)
    return paragraphs(
        *(_joined(part.get("thinking") or part.get("text"), "text") for part in thoughts)
    )


def _message_actions(message: Any) -> str:
    calls = dig(message, "tool_calls") or dig(message, "function_call") or []
    lines = []
    for call in calls if isinstance(calls, list) else [calls]:
        call = dig(call, "function") or dig(call, "custom") or call
        name = dig(call, "name")
        arguments = (dig(call, "arguments") or dig(call, "input")) if name else call
        lines.append(_proposed_call(name, arguments))
    return "\n".join(lines)


def _proposed_call(name: Any, arguments: Any) -> str:
    """Without the call's random id, so that two equal answers stay equal."""
    return f"Proposed call (not run): {as_text(name)} {as_text(arguments)}".strip()
