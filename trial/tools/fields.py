"""Read the parts of a reply without trusting its shape."""

import json
from typing import Any


def parsed(text: str) -> Any:
    """The JSON in a text, or that very text if it is none."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text


def dig(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def first(value: Any, *keys: str) -> Any:
    """The value of the first of these keys that has one."""
    return next(filter(None, (dig(value, key) for key in keys)), None)


def items(value: Any, *keys: str) -> list[Any]:
    found = dig(value, *keys)
    return found if isinstance(found, list) else []


def storable(text: str) -> str:
    """JSON can carry a NUL or half a surrogate pair, which a database refuses."""
    return text.encode(errors="replace").decode().replace("\0", "\ufffd")


def as_text(value: Any) -> str:
    if value is None:
        return ""
    return storable(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))


def as_label(value: Any) -> str | None:
    """A short name, such as a model or an id."""
    return (as_text(value)[:200] or None) if type(value) in (str, int, float) else None


def as_labels(value: Any) -> tuple[str, ...]:
    label = as_label(value)
    return (label,) if label else ()


def as_count(value: Any) -> int | None:
    """A token count that fits a 32-bit column."""
    return int(value) if type(value) in (int, float) and 0 <= value < 2**31 else None


def as_amount(value: Any) -> float | None:
    """A cost, given as a number or as its digits."""
    try:
        amount = float(as_text(value))
    except ValueError:
        return None
    return amount if 0 <= amount < 1e9 else None


def paragraphs(*texts: str) -> str:
    return "\n\n".join(text.strip() for text in texts if text.strip())
