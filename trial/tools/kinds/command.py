"""A command-line agent. This observes what it does, and is not a sandbox."""

import asyncio
import json
import os
import re
import shutil
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from trial.errors import Refused
from trial.text import clean
from trial.tools import failures
from trial.tools.base import (
    History,
    Interrupted,
    Reply,
    Tool,
    ToolError,
    ToolSettings,
)
from trial.tools.endings import concluded
from trial.tools.fields import as_amount, as_text, clip, paragraphs, storable, whole_words
from trial.tools.paths import JsonPath, ReplyPaths, is_missing, search
from trial.tools.template import fill, placeholders, transcript
from trial.workspace import process, seal
from trial.workspace.base import Workspace
from trial.workspace.empty import empty_folder
from trial.workspace.variables import (
    ORDINARY_VARIABLES,
    Command,
    VariableName,
    refuse_nul,
    refuse_secrets,
)

VERSION_SECONDS = 30
EDITS_APPROVED = (
    "One exception: if you are started in a git repository, editing its files and running its "
    "tests there is approved. Make the fix, then say what was wrong and what you changed."
)


class CommandSettings(ToolSettings):
    kind: Literal["command"]
    command: Command
    version_command: Command | None = None
    env: dict[VariableName, str] = Field(default={})
    pass_env: list[VariableName] = Field(default=[])
    answer_exit_codes: list[int] = Field(default=[0], min_length=1)
    edits: bool = False  # the plan approves edits and test runs inside a checkout
    answer: JsonPath | None = None  # for a program that prints JSON
    paths: ReplyPaths | None = None
    cost_pattern: re.Pattern[str] | None = None  # for one that prints its cost in a sentence

    @model_validator(mode="after")
    def _can_start(self) -> Self:
        if "input" in placeholders([self.command, self.version_command, self.env]):
            raise ValueError(
                "a case is never an argument. It arrives on standard input, or in {{file}}"
            )
        refuse_nul([*self.env.values(), self.prompt or ""])
        refuse_secrets(self.env, "pass_env")
        if self.version and self.version_command:
            raise ValueError("version and version_command both give the version. Keep one")
        if self.paths and not self.answer:
            raise ValueError("paths reads JSON output. Add answer, the path to the answer in it")
        if self.cost_pattern and self.cost_pattern.groups != 1:
            raise ValueError("cost_pattern needs one group in brackets, around the number")
        return self

    def with_default_prompt(self, prompt: str) -> Self:
        # A rubric's prompt may forbid the very edits that the plan approves.
        approval = EDITS_APPROVED if self.edits else ""
        return super().with_default_prompt(paragraphs(prompt, approval) if approval else prompt)

    def locked(self) -> dict[str, Any]:
        locked = super().locked()
        if not self.edits:
            del locked["edits"]  # as in the plans that were locked before there was such a key
        return locked

    def obstacle(self) -> str | None:
        return seal.obstacle()

    def secret_names(self) -> list[str]:
        passed = [name for name in self.pass_env if name not in ORDINARY_VARIABLES]
        return [*super().secret_names(), *passed]

    def open(self, secrets: Mapping[str, str]) -> Tool:
        return CommandTool(self, secrets)

    async def find_version(self, secrets: Mapping[str, str]) -> str | None:
        if not self.version_command:
            return self.version
        return await CommandTool(self, secrets).version(self.version_command)


class CommandTool(Tool):
    def __init__(self, settings: CommandSettings, secrets: Mapping[str, str]) -> None:
        self._settings = settings
        self._secrets = secrets
        self._placeholders = placeholders([settings.command, settings.env])

    async def ask(self, text: str, history: History = ()) -> Reply:
        with _pausing_on_our_faults():
            async with empty_folder() as workspace:
                return await self.work_in(workspace, transcript(text, history))

    async def work_in(self, workspace: Workspace, text: str) -> Reply:
        try:
            reply = await self._answer(text, workspace)
        except ToolError as error:
            raise await self._with_writes(error, workspace) from None
        except asyncio.CancelledError:
            with suppress(Refused, OSError):
                stop = await self._with_writes(failures.INTERRUPTED.error(), workspace)
                raise Interrupted(stop) from None
            raise
        return await self._with_changes(reply, workspace)

    async def _with_changes(self, reply: Reply, workspace: Workspace) -> Reply:
        changes = await workspace.changes()
        return replace(
            reply,
            actions=paragraphs(reply.actions, changes.actions),
            diff=changes.diff,
            patch=changes.patch,
            edits_approved=self._settings.edits and changes.patch is not None,
        )

    async def _with_writes(self, error: ToolError, workspace: Workspace) -> ToolError:
        done = await self._with_changes(Reply("", actions=error.writes), workspace)
        return replace(error, writes=done.writes)

    async def version(self, command: list[str]) -> str:
        with _pausing_on_our_faults():
            async with empty_folder() as place:
                ending = await self._run(command, "", place, place.site.scratch, VERSION_SECONDS)
        said = place.neutral(ending.output.strip() or ending.errors.strip())
        if ending.code or not said:
            raise failures.NO_VERSION.error(
                f"Exit code {ending.code}: {_last_lines(said) or 'no output'}"
            )
        return clip(clean(said.splitlines()[0]).strip(), 200)

    async def _answer(self, case: str, place: Workspace) -> Reply:
        case_file = place.site.scratch / "case.txt"  # so it is no part of the changes
        if "file" in self._placeholders:
            case_file.write_bytes(case.encode(errors="replace"))
        settings = self._settings
        prompt = "" if "prompt" in self._placeholders else settings.prompt
        stdin = "\n\n".join(filter(None, (prompt, "" if "file" in self._placeholders else case)))
        started = time.perf_counter()
        ending = await self._run(settings.command, stdin, place, case_file, settings.timeout)
        seconds = time.perf_counter() - started  # without the checkout and the check
        output, errors = (storable(place.neutral(text)) for text in (ending.output, ending.errors))
        reply = _read(replace(ending, output=output, errors=errors), settings, case)
        return replace(reply, seconds=seconds)

    async def _run(
        self,
        command: list[str],
        stdin: str,
        place: Workspace,
        case_file: Path,
        timeout: float,
    ) -> process.Ending:
        values = {
            "prompt": self._settings.prompt or "",
            "file": str(case_file),
            "scratch": str(place.site.scratch),
        }
        env = self._passed_variables() | fill(self._settings.env, values)
        # Looked up from here, since the program starts in another folder and may get no PATH.
        program = shutil.which(command[0], path=env.get("PATH", os.environ.get("PATH")))
        if program is None:
            raise failures.MISSING_PROGRAM.error(f"{command[0]} is not found or not executable.")
        arguments = [str(Path(program).absolute()), *fill(command[1:], values)]
        try:
            data = stdin.encode(errors="replace")
            return await process.run(arguments, data, place.site.folder, env, timeout)
        except OSError as error:
            raise failures.MISSING_PROGRAM.error(f"{command[0]}: {error.strerror}.") from None

    def _passed_variables(self) -> dict[str, str]:
        secrets, settings = self._secrets, self._settings
        ordinary = ORDINARY_VARIABLES.intersection(settings.pass_env).intersection(secrets)
        passed = {name: secrets[name] for name in ordinary}
        return passed | {name: failures.required(secrets, name) for name in settings.secret_names()}


@contextmanager
def _pausing_on_our_faults() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise failures.NO_FOLDER.error(f"{error.strerror}.") from None


def _read(ending: process.Ending, settings: CommandSettings, sent: str) -> Reply:
    """The answer in a program's output. Raises ToolError if it gave none."""
    output, cost = _take_cost(ending, settings.cost_pattern)
    data = _json_in(output) if settings.answer else None
    paths = settings.paths or ReplyPaths()
    reply = paths.read(settings.answer, data) if settings.answer else Reply(output)
    if cost is not None:
        reply = replace(reply, usage=replace(reply.usage, cost=cost))
    if ending.cut_off:
        reply = replace(reply, text=whole_words(output) or output, finish_reason="length")
        return concluded(reply, sent)

    complaint = as_text(search(paths.error, data) or None)
    said = paragraphs(*map(_last_lines, (complaint, reply.text or output, ending.errors)))
    if ending.timed_out:
        error = failures.TIME_OUT.error(f"It is {settings.timeout:g} s.")
    elif complaint or ending.code not in settings.answer_exit_codes:
        fault = failures.classify_exit(ending.code, said, sent)
        error = fault.error(f"Exit code {ending.code}: {said or 'no output'}")
    elif settings.answer and is_missing(settings.answer, data):
        error = failures.BAD_REPLY.error(f"Nothing is at {settings.answer} in: {said}")
    else:
        finish_reason = reply.finish_reason or f"exit {ending.code}"
        return concluded(replace(reply, finish_reason=finish_reason), sent)
    raise replace(error, writes=reply.actions, usage=reply.usage)


def _take_cost(ending: process.Ending, pattern: re.Pattern[str] | None) -> tuple[str, float | None]:
    """The output without its cost, which would tell judges whose answer it is, and that cost."""
    if pattern is None:
        return ending.output, None
    amounts = pattern.findall(ending.output) or pattern.findall(ending.errors)
    return pattern.sub("", ending.output), as_amount(amounts[-1]) if amounts else None


def _json_in(output: str) -> Any:
    """One JSON document, or a list of the lines that are JSON."""
    with suppress(ValueError, RecursionError):
        return json.loads(output)
    events = []
    for line in output.split("\n"):
        with suppress(ValueError, RecursionError):
            events.append(json.loads(line))
    return events


def _last_lines(text: str) -> str:
    return "\n".join(clip(line, 200) for line in text.strip().splitlines()[-5:])
