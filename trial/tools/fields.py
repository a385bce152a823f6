"""Read the parts of a reply without trusting its shape."""

import json
import re
from typing import Any

CUT_OFF_REASONS = {"length", "max_tokens", "model_length", "model_context_window_exceeded"}

_WORD_OR_NUMBER = re.compile(r"[^\W\d_]+|\d+")


def dig(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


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


def as_count(value: Any) -> int | None:
    """A token count that fits a 32-bit column."""
    return int(value) if type(value) in (int, float) and 0 <= value < 2**31 else None


def clip(text: str, limit: int) -> str:
    """Cut between words: the scrubber would not know the first half of a secret."""
    if len(text) <= limit:
        return text
    return whole_words(text[: limit + 1]) + " …"


def whole_words(text: str) -> str:
    """Drop the last word of a text that was cut."""
    return text[: max(text.rfind(" "), text.rfind("\n"), 0)]


def proposed_call(name: Any, arguments: Any) -> str:
    """Without the call's random id, so that two equal answers stay equal."""
    return f"Proposed call (not run): {as_text(name)} {as_text(arguments)}".strip()


def split_thinking(content: str, sent: str) -> tuple[str, str]:
    """Part an answer from reasoning that a server left in think tags: (answer, reasoning)."""
    thoughts = []
    for opening, closing in (("<think>", "</think>"), ("<thinking>", "</thinking>")):
        # When the case holds the tag, the answer may be quoting it.
        quotable = closing in content and closing in sent
        if content.lstrip().startswith(opening):
            thought, _, content = content.lstrip().removeprefix(opening).partition(closing)
            thoughts.append(thought)
        elif not quotable and closing in content and opening not in content.partition(closing)[0]:
            # Some chat templates put the opening tag in the prompt.
            thought, _, content = content.partition(closing)
            thoughts.append(thought)
        if not quotable:
            *closed, rest = content.split(closing)
            parts = [piece.partition(opening) for piece in closed]
            thoughts += [thought for _, tag, thought in parts if tag]
            content = "".join(said if tag else said + closing for said, tag, _ in parts) + rest
    return content.strip(), paragraphs(*thoughts)


def paragraphs(*texts: str) -> str:
    return "\n\n".join(text.strip() for text in texts if text.strip())


def looks_cut(sent: str, input_tokens: int | None) -> bool:
    """Whether the server counted far too few tokens for the text.

    A word or a number takes at least one token, however well spaces and rules compress. The
    margin keeps a tokenizer that joins some words from raising a false alarm.
    """
    if not input_tokens or len(sent) < 3 * input_tokens:
        return False
    too_many = (input_tokens + 100) * 4 // 3
    return _WORD_OR_NUMBER.subn("", sent, count=too_many)[1] == too_many
