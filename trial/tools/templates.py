"""For a tool of any shape: placeholders put the case in, and JMESPaths read the reply."""

import re
from collections import defaultdict
from collections.abc import Mapping
from typing import Annotated, Any

import jmespath
from pydantic import AfterValidator, BaseModel, ConfigDict

from trial.tools.base import History, Reply, Usage
from trial.tools.fields import as_amount, as_count, as_label, as_labels, as_text

_PLACEHOLDER = re.compile(r"\{\{ *(input|prompt|file|scratch|model|api_url|api_key) *\}\}")


def placeholders(template: Any) -> set[str]:
    asked_for: dict[str, str] = defaultdict(str)
    fill(template, asked_for)
    return set(asked_for)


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


def _json_path(path: str) -> str:
    try:
        jmespath.compile(path)
    except ValueError:
        raise ValueError("not a JMESPath expression. Write one like choices[0].text") from None
    return path


JsonPath = Annotated[str, AfterValidator(_json_path)]


class ReplyPaths(BaseModel):
    """Where a reply holds things other than the answer."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    model: JsonPath | None = None
    fingerprint: JsonPath | None = None
    id: JsonPath | None = None
    reasoning: JsonPath | None = None
    actions: JsonPath | None = None
    finish_reason: JsonPath | None = None
    input_tokens: JsonPath | None = None
    output_tokens: JsonPath | None = None
    cost: JsonPath | None = None
    error: JsonPath | None = None

    def read(self, answer: str, data: Any) -> Reply:
        return Reply(
            text=_lines(search(answer, data)),
            actions=_lines(search(self.actions, data) or None),
            reasoning=_lines(search(self.reasoning, data)),
            finish_reason=as_label(search(self.finish_reason, data)),
            fingerprint=as_label(search(self.fingerprint, data)),
            response_id=as_label(search(self.id, data)),
            usage=Usage(
                served_models=as_labels(search(self.model, data)),
                input_tokens=as_count(search(self.input_tokens, data)),
                output_tokens=as_count(search(self.output_tokens, data)),
                cost=as_amount(search(self.cost, data)),
            ),
        )


def search(path: str | None, data: Any) -> Any:
    try:
        return jmespath.search(path, data) if path else None
    except (ValueError, TypeError, OverflowError):  # a function in the path met the wrong type
        return None


def is_missing(path: str, data: Any) -> bool:
    """A null is an empty answer and a missing field is none, but JMESPath gives None for both."""
    if search(path, data) is not None:
        return False
    try:
        return bool(search(path, _without_nulls(data)) != "")
    except RecursionError:
        return True


def _without_nulls(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_nulls(part) for key, part in value.items()}
    if isinstance(value, list):
        return [_without_nulls(part) for part in value]
    return "" if value is None else value


def _lines(value: Any) -> str:
    return "\n".join(map(as_text, value)) if isinstance(value, list) else as_text(value)
