"""The Chat Completions API: OpenAI, and the many servers that speak its format."""

from collections.abc import Mapping
from typing import Any, Literal
from urllib.parse import urlsplit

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
from trial.tools.usage import openai_tokens
from trial.tools.web import WebTool, endpoint
from trial.tools.web_settings import ChatSettings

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
        choices = dig(data, "choices")
        choice = choices[0] if isinstance(choices, list) and choices else None
        message, finish = dig(choice, "message"), as_label(dig(choice, "finish_reason"))
        error = dig(data, "error") or dig(choice, "error")
        if error or finish == "error":
            raise self._failure(received, error or "Generation ended in an error.", text)
        if not isinstance(message, dict) and finish != "content_filter":
            raise self._bad_reply(received)
        content = dig(message, "content")
        if not isinstance(content, str | list | None):
            raise self._bad_reply(received)
        refusal = paragraphs(_joined_refusals(content), as_text(dig(message, "refusal") or None))
        reply = Reply(
            text=paragraphs(_joined(content, "text"), refusal),
            actions=_actions(message),
            reasoning=_reasoning(message),
            finish_reason=finish,
            fingerprint=as_label(dig(data, "system_fingerprint")),
            response_id=as_label(dig(data, "id")),
            usage=Usage(as_labels(dig(data, "model"))),
            refused=bool(refusal),
        )
        return await self._concluded(reply, openai_tokens(dig(data, "usage")), received, text)


def _joined_refusals(content: Any) -> str:
    parts = content if isinstance(content, list) else []
    return "".join(as_text(dig(part, "refusal")) for part in parts)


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
    content = dig(message, "content")
    parts = content if isinstance(content, list) else []
    thoughts = (part for part in parts if dig(part, "type") in _THOUGHT_PARTS)
    return paragraphs(
        *(_joined(part.get("thinking") or part.get("text"), "text") for part in thoughts)
    )


def _actions(message: Any) -> str:
    calls = dig(message, "tool_calls") or dig(message, "function_call") or []
    lines = []
    for call in calls if isinstance(calls, list) else [calls]:
        call = dig(call, "function") or dig(call, "custom") or call
        name = dig(call, "name")
        arguments = (dig(call, "arguments") or dig(call, "input")) if name else call
        lines.append(proposed_call(name, arguments))
    return "\n".join(lines)
