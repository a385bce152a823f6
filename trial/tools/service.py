"""The http kind: any JSON service, given a request template and a path to the answer."""

from collections.abc import Mapping, Sequence
from typing import Any

import jmespath

from trial.tools import failures
from trial.tools.base import Reply, ToolError
from trial.tools.fields import (
    CUT_OFF_REASONS,
    as_count,
    as_label,
    as_text,
    dig,
    looks_cut,
    paragraphs,
    split_thinking,
)
from trial.tools.settings import HttpSettings
from trial.tools.template import fill, transcript
from trial.tools.web import Received, WebTool


class ServiceTool(WebTool):
    def __init__(self, settings: HttpSettings, secrets: Mapping[str, str]) -> None:
        super().__init__(settings, secrets, settings.url)
        self._settings = settings
        self._has_answered = False

    async def ask(self, text: str, history: Sequence[tuple[str, str]] = ()) -> Reply:
        settings, paths = self._settings, self._settings.paths
        values = {"input": transcript(text, history), "prompt": settings.prompt}
        received = await self._post(fill(settings.request, values), text)
        data = received.data
        found = _search(settings.answer, data)
        # A debugging service may well name the case's fault in a field called "error".
        error = _search(paths.error, data) if paths.error or found else dig(data, "error")
        if error:
            raise self._failure(received, error, text)
        if found is None and not _is_null(settings.answer, data):
            raise self._no_answer(received)
        self._has_answered = True
        answer, thought = split_thinking(_lines(found), text)
        finish = as_label(_search(paths.finish_reason, data))
        input_tokens = as_count(_search(paths.input_tokens, data))
        return Reply(
            text=answer,
            actions=_lines(_search(paths.actions, data) or None),
            reasoning=paragraphs(_lines(_search(paths.reasoning, data)), thought) or None,
            cut_off=finish in CUT_OFF_REASONS,
            finish_reason=finish,
            served_model=as_label(_search(paths.model, data)),
            fingerprint=as_label(_search(paths.fingerprint, data)),
            response_id=as_label(_search(paths.id, data)),
            input_tokens=input_tokens,
            output_tokens=as_count(_search(paths.output_tokens, data)),
            cached=received.cached,
            prompt_cut=looks_cut(text, input_tokens),
        )

    def _no_answer(self, received: Received) -> ToolError:
        if self._has_answered:  # so the path is right, and this reply is at fault
            return self._bad_reply(received)
        said = self._quote(received.data)
        return failures.BAD_PATH.error(f"Nothing is at {self._settings.answer} in: {said}")


def _search(path: str | None, data: Any) -> Any:
    try:
        return jmespath.search(path, data) if path else None
    except (ValueError, TypeError, OverflowError):  # a function in the path met the wrong type
        return None


def _is_null(path: str, data: Any) -> bool:
    """A null is an empty answer and a missing field is none, but JMESPath gives None for both."""

    def without_nulls(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: without_nulls(part) for key, part in value.items()}
        if isinstance(value, list):
            return [without_nulls(part) for part in value]
        return "" if value is None else value

    try:
        return bool(_search(path, without_nulls(data)) == "")
    except RecursionError:
        return False


def _lines(value: Any) -> str:
    return "\n".join(map(as_text, value)) if isinstance(value, list) else as_text(value)
