"""Put a case into a request: placeholders such as {{input}}, and earlier turns."""

import re
from collections.abc import Mapping
from typing import Any

from trial.tools.base import History

_PLACEHOLDER = re.compile(r"\{\{ *(input|prompt|file|scratch|model|api_url|api_key) *\}\}")


def placeholders(template: Any) -> set[str]:
    if isinstance(template, str):
        return set(_PLACEHOLDER.findall(template))
    if isinstance(template, dict):
        template = list(template.values())
    if isinstance(template, list):
        return {name for part in template for name in placeholders(part)}
    return set()


def fill(template: Any, values: Mapping[str, str]) -> Any:
    """One pass over each string, so that braces and backslashes in a case stay as they are."""
    if isinstance(template, str):
        return _PLACEHOLDER.sub(lambda found: values[found[1]], template)
    if isinstance(template, dict):
        return {key: fill(part, values) for key, part in template.items()}
    if isinstance(template, list):
        return [fill(part, values) for part in template]
    return template


def transcript(text: str, history: History) -> str:
    """A conversation as one text, for tools that take no list of messages."""
    earlier = "".join(f"Question: {asked}\n\nAnswer: {said}\n\n" for asked, said in history)
    return f"{earlier}Question: {text}" if earlier else text


def messages(text: str, history: History) -> list[dict[str, str]]:
    turns = []
    for asked, said in history:
        # Anthropic refuses an empty message, and an empty answer is still an answer.
        turns.append({"role": "user", "content": asked})
        turns.append({"role": "assistant", "content": said.strip() or "(no answer)"})
    return [*turns, {"role": "user", "content": text}]
