"""Any JSON service, given a request template and a path to the answer."""

from typing import Any, Literal, Self

from pydantic import model_validator

from trial.tools import failures
from trial.tools.base import History
from trial.tools.templates import (
    JsonPath,
    ReplyPaths,
    fill,
    is_missing,
    placeholders,
    search,
    transcript,
)
from trial.tools.web import JsonTable, Reading, WebSettings


class HttpSettings(WebSettings):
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
        return fill(self.request, {"input": transcript(text, history), "prompt": self.prompt or ""})

    def read(self, data: Any) -> Reading:
        reply = self.paths.read(self.answer, data)
        # A debugging service may well name the case's fault in a field called "error".
        error = search(self.paths.error or (None if reply.text else "error"), data)
        return Reading(reply, error, self.answer if is_missing(self.answer, data) else "")
