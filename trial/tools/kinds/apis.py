"""The kinds behind a web API: Chat Completions, Anthropic's Messages and any JSON service."""

from collections.abc import Mapping
from typing import Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import Field, model_validator

from trial.tools import failures, templates, wire
from trial.tools.base import History, Reply
from trial.tools.fields import as_label, dig, items, paragraphs
from trial.tools.templates import JsonPath, ReplyPaths, placeholders
from trial.tools.web import JsonTable, ParsedReply, WebSettings

# Later versions refuse any temperature. A `headers` entry replaces it.
API_VERSION = "2023-06-01"
# The API wants a limit, and thinking counts toward it.
DEFAULT_OUTPUT_LIMIT = 16_384
FORMER_OUTPUT_LIMIT = 4096

_OWN_KEYS = {"model", "temperature", "max_tokens", "max_completion_tokens"}
# Other servers may reject a field that they do not know, so each goes to its own host only.
_HOST_FIELDS: dict[str, dict[str, Any]] = {
    "api.openai.com": {"store": False},
    "openrouter.ai": {"plugins": [{"id": "context-compression", "enabled": False}]},
}


class ChatSettings(WebSettings):
    model: str = Field(min_length=1)
    temperature: float | None = Field(default=None, ge=0, allow_inf_nan=False)
    max_tokens: int | None = Field(default=None, ge=1)
    max_completion_tokens: int | None = Field(default=None, ge=1)
    body: JsonTable = Field(default={})

    @model_validator(mode="after")
    def _sent_as_recorded(self) -> Self:
        if self.max_tokens and self.max_completion_tokens:
            raise ValueError("max_tokens and max_completion_tokens are one limit. Keep one")
        if own := _OWN_KEYS.intersection(self.body):
            raise ValueError(f"{min(own)} is a key of the tool itself. Move it out of body")
        if "messages" in self.body or "system" in self.body:
            raise ValueError("body cannot replace the messages. Put instructions in prompt")
        if self.body.get("stream") or self.body.get("n", 1) != 1:
            raise ValueError("a run is one whole answer. Remove stream and n from body")
        return self

    def body_for(self, text: str, history: History) -> dict[str, Any]:
        messages = []
        for asked, said in history:
            # Anthropic refuses an empty message, and an empty answer is still an answer.
            messages.append({"role": "user", "content": asked})
            messages.append({"role": "assistant", "content": said.strip() or "(no answer)"})
        own = self.model_dump(include=_OWN_KEYS, exclude_none=True)
        return self.body | own | {"messages": [*messages, {"role": "user", "content": text}]}


class OpenAISettings(ChatSettings):
    kind: Literal["openai"]
    path = "/chat/completions"

    def body_for(self, text: str, history: History) -> dict[str, Any]:
        body = _HOST_FIELDS.get(urlsplit(self.url).hostname or "", {})
        body = body | super().body_for(text, history)
        if self.prompt:
            body["messages"].insert(0, {"role": "system", "content": self.prompt})
        return body

    def read(self, data: Any) -> ParsedReply:
        turn = wire.read_turn(wire.read_chat, [data])
        if turn.finish_reason == "error":
            turn.error = turn.error or "Generation ended in an error."
        message = dig(next(iter(items(data, "choices")), None), "message")
        has_message = isinstance(message, dict) or turn.finish_reason == "content_filter"
        is_whole = has_message and isinstance(dig(message, "content"), str | list | None)
        return ParsedReply(_reply(turn, data), turn.error, "" if is_whole else "choices[0].message")


class AnthropicSettings(ChatSettings):
    kind: Literal["anthropic"]
    path = "/v1/messages"

    @property
    def output_limit(self) -> int:
        return self.max_tokens or self.max_completion_tokens or DEFAULT_OUTPUT_LIMIT

    def with_defaults_of(self, locked: Mapping[str, Any]) -> Self:
        has_own_limit = self.max_tokens or self.max_completion_tokens
        if not has_own_limit and locked.get("max_tokens") == FORMER_OUTPUT_LIMIT:
            return self.model_copy(update={"max_tokens": FORMER_OUTPUT_LIMIT})
        return self

    def locked(self) -> dict[str, Any]:
        return self._with_the_limit(super().locked())

    def key_headers(self, key: str | None) -> dict[str, str]:
        return {"anthropic-version": API_VERSION} | ({"x-api-key": key} if key else {})

    def body_for(self, text: str, history: History) -> dict[str, Any]:
        system = {"system": self.prompt} if self.prompt else {}
        return self._with_the_limit(super().body_for(text, history)) | system

    def read(self, data: Any) -> ParsedReply:
        turn, blocks = wire.read_turn(wire.read_anthropic, [data]), dig(data, "content")
        is_whole = isinstance(blocks, list) and all(isinstance(block, dict) for block in blocks)
        return ParsedReply(_reply(turn, data), turn.error, "" if is_whole else "content")

    def _with_the_limit(self, keys: dict[str, Any]) -> dict[str, Any]:
        keys.pop("max_completion_tokens", None)
        return keys | {"max_tokens": self.output_limit}


def _reply(turn: wire.ModelTurn, data: Any) -> Reply:
    """A call is shown without its random id, so that two equal answers stay equal."""
    kinds = {False: "Proposed call (not run)", True: "Call run by the server"}
    calls = (
        f"{kinds[call.by_the_server]}: {call.name} {call.arguments}" for call in turn.calls.values()
    )
    return Reply(
        text=paragraphs(turn.text, turn.refusal),
        actions="\n".join(map(str.strip, calls)),
        reasoning=turn.reasoning,
        finish_reason=turn.finish_reason,
        fingerprint=as_label(dig(data, "system_fingerprint")),
        response_id=as_label(dig(data, "id")),
        usage=turn.usage(),
        refused=bool(turn.refusal.strip()),
    )


class HttpSettings(WebSettings):
    """Any JSON service, given a request template and a path to the answer."""

    kind: Literal["http"]
    request: JsonTable
    answer: JsonPath
    paths: ReplyPaths = ReplyPaths()
    wrong_shape = failures.BAD_PATH

    @model_validator(mode="after")
    def _carries_the_case(self) -> Self:
        used = placeholders(self.request)
        if "input" not in used or used - {"input", "prompt"}:
            raise ValueError("request needs {{input}} where the case goes, and may use {{prompt}}")
        if self.prompt and "prompt" not in used:
            raise ValueError("prompt would never be sent. Put {{prompt}} in request, or remove it")
        return self

    @property
    def takes_prompt(self) -> bool:
        return "prompt" in placeholders(self.request)

    def body_for(self, text: str, history: History) -> Any:
        values = {"input": templates.transcript(text, history), "prompt": self.prompt or ""}
        return templates.fill(self.request, values)

    def read(self, data: Any) -> ParsedReply:
        reply = self.paths.read(self.answer, data)
        # A debugging service may well name the case's fault in a field called "error".
        error = templates.search(self.paths.error or (None if reply.text else "error"), data)
        return ParsedReply(
            reply, error, self.answer if templates.is_missing(self.answer, data) else ""
        )
