"""The text that a value of a file stands for."""

import json
import re

from trial.files.records import BadRow, Unquoted, Unreadable

# Keys that say only "here is the text", as tracing platforms wrap it.
_WRAPPER = re.compile(
    r"(user_?|expected_?)?(input|log|prompt|question|query|text|message|content|value"
    r"|output|outcome|answer|response|result|expected|reference)s?",
    re.IGNORECASE,
)
_JSON_LITERAL = re.compile(r"true|false|-?(0|[1-9][0-9]{0,30})(\.[0-9]+)?([eE][-+]?[0-9]{1,2})?")


def is_blank(value: object) -> bool:
    return value in (None, "", [], {}) or (isinstance(value, str) and value.isspace())


def decoded(value: object) -> object:
    """A table's cell that holds JSON, as the value that it spells. Any other stays as it is."""
    if not isinstance(value, str) or not value.lstrip().startswith(("{", "[", '"', "null")):
        return value
    try:
        return json.loads(value, parse_int=str, parse_float=str)
    except (ValueError, RecursionError):
        return value


def as_object(value: object) -> dict[str, object] | None:
    found = decoded(value)
    return found if isinstance(found, dict) else None


def wrapper_key(value: object) -> str | None:
    """`log`, for {"log": "..."}."""
    if isinstance(value, dict) and len(value) == 1:
        return next(filter(_WRAPPER.fullmatch, value), None)
    return None


def text_of(value: object, part: str) -> str:
    """A list gives a line for each item, and chat messages give their words."""
    match value:
        case None:
            return ""
        case str():
            return str(value)
        case bool():
            return str(value).lower()
        case Unreadable(cause):
            raise BadRow(f"the {part} {cause}")
        case [{"content": content}]:
            return text_of(content, part)
        case [{"role": _}, *_]:
            return "\n\n".join(_message(message, part) for message in value)
        case [*items]:
            return "\n".join(text_of(item, part) for item in items)
        case {"type": "text", "text": text} | {"role": _, "content": text}:
            return text_of(text, part)
        case {"type": "image" | "image_url" | "audio" | "video" | "document"}:
            raise BadRow(f"the {part} holds a picture or a recording. Give the text instead.")
        case dict() if key := wrapper_key(value):
            return text_of(value[key], part)
        case dict():
            texts = {key: text_of(inner, part) for key, inner in value.items()}
            return "\n".join(_labelled(key, text) for key, text in texts.items())
    return str(value)


def as_json(value: object, part: str) -> str:
    """A structure that is itself the text, such as a tool's reply in JSON."""

    def plain(value: object) -> object:
        match value:
            case Unreadable(cause):
                raise BadRow(f"a value in the {part} {cause}")
            case Unquoted() if _JSON_LITERAL.fullmatch(value):
                return json.loads(value)
            case dict():
                return {key: plain(inner) for key, inner in value.items()}
            case list():
                return [plain(item) for item in value]
        return value

    return json.dumps(plain(value), ensure_ascii=False, indent=2, default=str)


def _labelled(key: str, text: str) -> str:
    return f"{key}:\n{text}" if "\n" in text else f"{key}: {text}"


def _message(message: object, part: str) -> str:
    match message:
        case {"role": str(role), "content": content}:
            return f"{role}: {text_of(content, part)}"
    raise BadRow(f"a message in the {part} lacks its `role` or `content`. Add it.")
