"""Read what passes between a model and its caller, in four protocols, streamed or not."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from trial.tools.base import Usage
from trial.tools.fields import as_label, as_labels, as_text, dig, first, items, paragraphs, parsed
from trial.tools.usage import anthropic_tokens, gemini_tokens, openai_tokens

_THOUGHTS = ("thinking", "reasoning")


@dataclass
class ToolCall:
    key: str  # what its result is known by
    name: str
    arguments: str  # JSON, or free text
    by_the_server: bool = False


class ToolResult(NamedTuple):
    key: str
    text: str
    failed: bool = False


@dataclass
class ModelTurn:
    """One reply of a model, as far as it came."""

    model: str | None = None
    tokens: Usage = field(default_factory=Usage)
    text: str = ""
    reasoning: str = ""
    refusal: str = ""
    calls: dict[object, ToolCall] = field(default_factory=dict)  # by their place in the reply
    finish_reason: str | None = None
    error: Any = None

    def usage(self, asked_for: str | None = None) -> Usage:
        return replace(self.tokens, served_models=as_labels(self.model or asked_for))


def json_events(body: str) -> list[Any]:
    """The events of a stream, or a whole reply as one event."""
    if (whole := parsed(body)) is not body:
        return whole if isinstance(whole, list) else [whole]
    events = (
        "\n".join(line[5:] for line in event.split("\n") if line.startswith("data:"))
        for event in re.split(r"\r?\n\r?\n", body)
    )
    return [found for event in events if (found := parsed(event)) is not event]


def read_anthropic(events: list[Any], turn: ModelTurn) -> None:
    usage: dict[str, Any] = {}
    for event in events:
        message, delta, place = dig(event, "message") or event, dig(event, "delta"), _place(event)
        turn.model = as_label(dig(message, "model")) or turn.model
        turn.finish_reason = as_label(dig(delta or message, "stop_reason")) or turn.finish_reason
        if isinstance(counts := dig(message, "usage"), dict):
            usage |= {name: count for name, count in counts.items() if count or name not in usage}
        blocks = [(place, dig(event, "content_block")), *enumerate(items(message, "content"))]
        _add_content(turn, [*(block for _, block in blocks), delta])
        for at, block in blocks:
            if (kind := as_text(dig(block, "type"))).endswith("tool_use"):
                turn.calls[at] = _call(dig(block, "id"), block, dig(block, "input"))
                turn.calls[at].by_the_server = kind != "tool_use"
        if place in turn.calls:
            turn.calls[place].arguments += as_text(dig(delta, "partial_json"))
    turn.tokens = anthropic_tokens(usage)


def read_chat(events: list[Any], turn: ModelTurn) -> None:
    for event in events:
        turn.model = as_label(dig(event, "model")) or turn.model
        if usage := dig(event, "usage"):
            turn.tokens = openai_tokens(usage)
        choice = next(iter(items(event, "choices")), None)
        delta = dig(choice, "delta") if len(events) > 1 else None  # some servers send both
        message = delta or first(choice, "message", "delta")
        turn.finish_reason = as_label(dig(choice, "finish_reason")) or turn.finish_reason
        turn.error = dig(choice, "error") or turn.error
        _add_content(turn, dig(message, "content"))
        turn.refusal = paragraphs(turn.refusal, as_text(dig(message, "refusal") or None))
        # Servers that send several of these repeat one text in each.
        if thought := first(message, "reasoning", "reasoning_content", "reasoning_details"):
            turn.reasoning = text_of(thought, "")
        for part in _listed(first(message, "tool_calls", "function_call") or []):
            _add_to_chat_call(turn, part, _place(part) if delta else object())


def _add_content(turn: ModelTurn, content: Any) -> None:
    for part in _listed(content):
        if dig(part, "type") in _THOUGHTS:
            turn.reasoning = paragraphs(
                turn.reasoning, text_of(first(part, "thinking", "text"), "")
            )
        else:
            turn.text += text_of([part])
            turn.refusal += as_text(dig(part, "refusal"))


def _add_to_chat_call(turn: ModelTurn, part: Any, place: object) -> None:
    """A stream sends a call in parts. Some servers give every call the same index, or none."""
    function, key = first(part, "function", "custom") or part, as_text(dig(part, "id"))
    arguments, is_named = first(function, "arguments", "input"), dig(function, "name")
    call = turn.calls.get(place)
    if call and key in ("", call.key) and not (place is None and is_named):
        call.arguments += as_text(arguments)
        return
    if call:
        turn.calls[object()] = turn.calls.pop(place)
    turn.calls[place] = _call(key, function, arguments or (None if is_named else function))


def _read_responses(events: list[Any], turn: ModelTurn) -> None:
    said: dict[str, str] = {}
    for event in events:
        response = dig(event, "response") or event
        turn.model = as_label(dig(response, "model")) or turn.model
        turn.error = (
            event if dig(event, "type") == "error" else dig(response, "error") or turn.error
        )
        if usage := dig(response, "usage"):
            turn.tokens = openai_tokens(usage, "input", "output")
            turn.finish_reason = as_label(dig(response, "status"))
        # The last event repeats the items, or leaves them out.
        for item in [dig(event, "item"), *items(response, "output")]:
            kind, key = as_text(dig(item, "type")), as_text(first(item, "call_id", "id"))
            if kind == "message":
                said[key] = text_of(dig(item, "content"))
            elif kind.endswith("_call"):
                given = first(item, "arguments", "input", "action", "operation")
                turn.calls[key] = _call(key, {"name": kind} | item, given)
    turn.text = "\n\n".join(said.values())


def _read_gemini(events: list[Any], turn: ModelTurn) -> None:
    for event in events:
        turn.model = as_label(dig(event, "modelVersion")) or turn.model
        if dig(event, "usageMetadata", "promptTokenCount") is not None:
            turn.tokens = gemini_tokens(dig(event, "usageMetadata"))
        for candidate in items(event, "candidates")[:1]:
            turn.finish_reason = as_label(dig(candidate, "finishReason")) or turn.finish_reason
            for part in items(candidate, "content", "parts"):
                turn.text += "" if dig(part, "thought") else as_text(dig(part, "text"))
                if call := dig(part, "functionCall"):
                    turn.calls[len(turn.calls)] = _call(dig(call, "name"), call, dig(call, "args"))


def _place(event: Any) -> int | None:
    index = dig(event, "index")
    return index if isinstance(index, int) else None


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _call(key: Any, named: Any, arguments: Any) -> ToolCall:
    return ToolCall(as_text(key), as_text(dig(named, "name")), as_text(arguments or None))


Reader = Callable[[list[Any], ModelTurn], None]

# All that an agent may ask for, by the end of its path. The rest of a vendor's API holds files,
# batches and stored replies, through which one run could reach another.
_OPERATIONS: dict[str, Reader | None] = {
    r"POST /messages": read_anthropic,
    r"POST /chat/completions": read_chat,
    r"POST /responses(/compact)?": _read_responses,
    r"POST /models/\w[\w.-]*:(generateContent|streamGenerateContent)": _read_gemini,
    r"POST /(messages/count_tokens|responses/input_tokens|models/\w[\w.-]*:countTokens)": None,
    r"GET /models(/\w[\w.:-]*)?": None,
}


def reader_for(method: str, path: str) -> Reader | None:
    """None where no model answers. Raises LookupError for what an agent may not ask."""
    unversioned = re.sub(r"^/v\d\w*(?=/)", "", path)
    for pattern, reader in _OPERATIONS.items():
        if re.fullmatch(pattern, f"{method} {unversioned}"):
            return reader
    raise LookupError(path)


def read_turn(reader: Reader, events: list[Any]) -> ModelTurn:
    reader(events, turn := ModelTurn())
    turn.error = next(filter(None, (dig(event, "error") for event in events)), turn.error)
    return turn


def text_of(content: Any, between: str = "\n") -> str:
    """Content is a text, or a list of parts."""
    if not isinstance(content, list):
        return as_text(content)
    parts = (part if isinstance(part, str) else first(part, "text", "summary") for part in content)
    return between.join(as_text(part) for part in parts if part)


def new_results(request: Any) -> list[ToolResult]:
    """The results of tools that a request brings, after the model's last turn."""
    results: list[ToolResult] = []
    for message in reversed(_conversation(request)):
        kind = as_text(dig(message, "type"))
        if dig(message, "role") in ("assistant", "model") or kind.endswith("_call"):
            break
        results[:0] = _results_in(message)
    return results


def _conversation(request: Any) -> list[Any]:
    return items(request, "messages") or items(request, "input") or items(request, "contents")


def _results_in(message: Any) -> Iterator[ToolResult]:
    if dig(message, "role") == "tool":
        yield ToolResult(as_text(dig(message, "tool_call_id")), text_of(dig(message, "content")))
    elif as_text(dig(message, "type")).endswith("_output"):
        output = dig(message, "output")
        yield ToolResult(
            as_text(dig(message, "call_id")), text_of(output) or as_text(output or None)
        )
    for part in items(message, "content") or items(message, "parts"):
        if dig(part, "type") == "tool_result":
            key, failed = as_text(dig(part, "tool_use_id")), bool(dig(part, "is_error"))
            yield ToolResult(key, text_of(dig(part, "content")), failed)
        elif answer := first(part, "functionResponse", "function_response"):
            response = dig(answer, "response")
            error, output = dig(response, "error"), dig(response, "output")
            text = as_text(error or (response if output is None else output))
            yield ToolResult(as_text(dig(answer, "name")), text, bool(error))


# What an agent and its tools fill as they like, and no vendor acts on.
_FREE_FORM = {"inputschema", "parameters", "parametersjsonschema", "args", "response", "metadata"}
_FREE_FORM |= {"schema", "outputschema", "responseschema", "responsejsonschema"}


def _entries(request: Any) -> Iterator[tuple[str, Any]]:
    """Each key of a request with its value. Some servers take a key in any spelling."""
    ahead = [request]
    for part in ahead:
        if isinstance(part, list):
            ahead += part
        elif isinstance(part, dict):
            for key, value in part.items():
                name = key.casefold().replace("_", "")
                if name not in _FREE_FORM and not (name == "input" and isinstance(value, dict)):
                    yield name, value
                    ahead.append(value)


def offers_tools(request: Any) -> bool:
    return any(name == "tools" and value for name, value in _entries(request))


def opening_text(request: Any) -> str:
    """The prose of a conversation's first request, all of which the model must be given."""
    if any(any(_results_in(message)) for message in _conversation(request)):
        return ""
    keys = ("text", "content", "system", "instructions")
    return "\n".join(text for name, text in _entries(request) if name in keys and type(text) is str)


# The tools that run on the agent's side. Any other is the vendor's, also one that is new.
_OWN_TOOL = re.compile(
    r"function|custom|namespace|local_shell|shell|apply_patch|tool_search\w*"
    r"|(bash|text_editor|memory|computer)(_\w+)?"
)
_OWN_TOOL_KEYS = {"name", "function", "functionDeclarations", "function_declarations"}
_SERVER_FEATURES = {
    *("websearchoptions", "searchparameters", "enablesearch", "enablewebsearch", "datasources"),
    *("mcpservers", "container", "connectors", "cachedcontent", "preset", "background"),
}
_SEARCHING_MODEL = re.compile(
    r":online|[-_]search|deep-?research|sonar|compound|@preset", re.IGNORECASE
)
_FETCHED = {"url", "imageurl", "fileurl", "fileuri", "filedata", "videourl", "documenturl"}


def server_feature(request: Any) -> str | None:
    """What in a request would have the vendor search, fetch or run something, if anything."""
    for name, value in _entries(request):
        values = _listed(value)
        if value is None or value is False or value == []:
            continue
        if name == "tools" and (tool := next(filter(None, map(_server_tool, values)), None)):
            return tool
        if name in ("model", "models") and _SEARCHING_MODEL.search(as_text(value)):
            return as_text(value)
        if (
            name in _SERVER_FEATURES
            or (name == "plugins" and any(dig(each, "enabled") is not False for each in values))
            or (name == "prompt" and dig(value, "id"))  # a stored prompt brings its own tools
            or (name in _FETCHED and isinstance(value, str) and "://" in value[:100])
        ):
            return name
    return None


def _server_tool(tool: Any) -> str | None:
    if not isinstance(tool, dict):
        return as_text(tool)
    if kind := as_text(tool.get("type")):
        is_local = dig(tool, "environment", "type") in (None, "local")
        return None if _OWN_TOOL.fullmatch(kind) and is_local else kind
    if "input_schema" in tool:
        return None
    return next((key for key in tool if key not in _OWN_TOOL_KEYS), None)
