"""Any JSON service, given a request template and a path to the answer."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Literal, Self

from pydantic import model_validator

from trial.tools import failures
from trial.tools.base import History, Reply, Tool, ToolError
from trial.tools.fields import dig
from trial.tools.templates import (
    JsonPath,
    ReplyPaths,
    fill,
    is_missing,
    placeholders,
    search,
    transcript,
)
from trial.tools.usage import Tokens
from trial.tools.web import JsonTable, Received, WebSettings, WebTool


class HttpSettings(WebSettings):
    kind: Literal["http"]
    request: JsonTable
    answer: JsonPath
    paths: ReplyPaths = ReplyPaths()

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

    def open(self, secrets: Mapping[str, str]) -> Tool:
        return HttpTool(self, secrets)


class HttpTool(WebTool):
    def __init__(self, settings: HttpSettings, secrets: Mapping[str, str]) -> None:
        super().__init__(settings, secrets, settings.url)
        self._settings = settings
        self._has_answered = False

    async def ask(self, text: str, history: History = ()) -> Reply:
        settings = self._settings
        values = {"input": transcript(text, history), "prompt": settings.prompt or ""}
        received = await self._post(fill(settings.request, values), text)
        reply = settings.paths.read(settings.answer, received.data)
        if error := self._error(received, reply, text):
            raise replace(error, writes=reply.actions, usage=reply.usage)
        self._has_answered = True
        tokens = Tokens(reply.usage.input_tokens, reply.usage.output_tokens)
        return await self._concluded(reply, tokens, received, text)

    def _error(self, received: Received, reply: Reply, sent: str) -> ToolError | None:
        settings, data = self._settings, received.data
        # A debugging service may well name the case's fault in a field called "error".
        if settings.paths.error or reply.text:
            complaint = search(settings.paths.error, data)
        else:
            complaint = dig(data, "error")
        if complaint:
            return self._failure(received, complaint, sent)
        if not is_missing(settings.answer, data):
            return None
        if self._has_answered:  # so the path is right, and this reply is at fault
            return self._bad_reply(received)
        return failures.BAD_PATH.error(f"Nothing is at {settings.answer} in: {self._quote(data)}")
