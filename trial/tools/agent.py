"""One run of a command-line agent. What it wrote and spent is kept, however it ends."""

import asyncio
import json
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from secrets import token_hex
from typing import TYPE_CHECKING, Any

from trial.text import clean, excerpts
from trial.tools import failures
from trial.tools.base import TIMED_OUT, History, Interrupted, Reply, Tool, ToolError
from trial.tools.endings import concluded
from trial.tools.fields import as_amount, as_text, paragraphs, parsed, storable
from trial.tools.relay import Relay
from trial.tools.templates import ReplyPaths, fill, is_missing, placeholders, search, transcript
from trial.tools.usage import priced
from trial.workspace import SEALED_HOME, Changes, Workspace, empty_folder, seal
from trial.workspace.folders import finish_in_thread
from trial.workspace.gateway import Door
from trial.workspace.process import Ending
from trial.workspace.variables import ORDINARY_VARIABLES

if TYPE_CHECKING:
    from trial.tools.kinds.command import CommandSettings

VERSION_SECONDS = 60
ANSWER_LIMIT = 256 * 1024  # characters; a program may print any amount
ADD_API = "For its model, add api, url and api_key_env, or use a preset"

_LOCAL_SERVER = re.compile(r"\b(?:localhost|127\.0\.0\.1):\d+")


@dataclass(frozen=True)
class CommandTool(Tool):
    settings: "CommandSettings"
    secrets: Mapping[str, str] = field(repr=False)

    async def ask(self, text: str, history: History = ()) -> Reply:
        with failures.pausing():
            async with empty_folder() as workspace:
                return await self.work_in(workspace, transcript(text, history))

    async def work_in(self, workspace: Workspace, text: str) -> Reply:
        attempt = _Attempt(self, workspace, text)
        try:
            with failures.pausing():
                return await attempt.answer()
        except ToolError as error:
            raise await attempt.failed(error) from None
        except asyncio.CancelledError:
            raise Interrupted(await attempt.failed(failures.INTERRUPTED.error())) from None

    async def version(self, command: list[str]) -> str:
        with failures.pausing():
            async with empty_folder() as workspace:
                return await _Attempt(self, workspace, "").version(command)


class _Attempt:
    def __init__(self, tool: CommandTool, workspace: Workspace, case: str) -> None:
        self._settings, self._secrets = tool.settings, tool.secrets
        self._workspace, self._case = workspace, case
        home = SEALED_HOME if tool.settings.sandbox else workspace.site.scratch
        self._values = {
            "prompt": tool.settings.prompt or "",
            "model": tool.settings.model or "",
            "file": str(home / "case.txt"),
            "scratch": str(home),
            "api_url": "http://127.0.0.1:1",  # for version_command, which gets no relay
            "api_key": f"stand-in-{token_hex(16)}",
        }
        self._printed = Reply("")  # by the program
        self._relayed = Reply("")  # between it and its model
        self._relay_fault: ToolError | None = None

    async def version(self, command: list[str]) -> str:
        ending = await self._run(command, "", VERSION_SECONDS, {})
        said = self._neutral(ending.output.strip() or ending.errors.strip())
        if ending.code or not said:
            detail = f"Exit code {ending.code}: {excerpts.last_lines(said) or 'no output'}"
            raise self._missed_file(ending.errors) or failures.NO_VERSION.error(detail)
        return excerpts.cut(clean(said.splitlines()[0]).strip(), 200, scrubbed=False)

    async def answer(self) -> Reply:
        settings = self._settings
        used = placeholders([settings.command, settings.env, settings.home_files])
        if "file" in used:
            self._write_at_home("case.txt", self._case)
        parts = ("" if "prompt" in used else settings.prompt, "" if "file" in used else self._case)
        ending = await self._work("\n\n".join(filter(None, parts)))
        fault = await finish_in_thread(self._read, ending)
        if fault := self._relay_fault or fault:
            raise fault
        text = self._printed.text.strip() or self._relayed.text
        self._printed = concluded(replace(self._printed, text=text), self._case)
        return self._done(await self._workspace.changes())

    async def failed(self, error: ToolError) -> ToolError:
        try:
            with failures.pausing():
                return error.after(self._done(await self._workspace.changes()))
        except ToolError as ours:
            return ours.after(self._done(Changes()))

    def _done(self, changes: Changes) -> Reply:
        """What it printed, what the relay saw, and what it left in the workspace."""
        printed, relayed = self._printed, self._relayed
        return replace(
            printed,
            actions=paragraphs(printed.actions, relayed.actions, changes.actions),
            usage=(relayed if self._settings.api else printed).usage,
            steps=relayed.steps,
            diff=changes.diff,
            patch=changes.patch,
            edits_approved=self._settings.edits and changes.patch is not None,
        )

    async def _work(self, stdin: str) -> Ending:
        settings = self._settings
        if not settings.api:
            return await self._run(settings.command, stdin, settings.timeout, {})
        relay = Relay(settings, self._secrets, self._case)
        try:
            async with relay.opened(self._values["api_key"]) as (address, doors):
                self._values["api_url"] = address
                return await self._run(settings.command, stdin, settings.timeout, doors)
        finally:
            recorded = await finish_in_thread(relay.recording, self._neutral)
            self._relayed, self._relay_fault = recorded

    async def _run(
        self, command: list[str], stdin: str, timeout: float, doors: Mapping[int, Door]
    ) -> Ending:
        settings, values = self._settings, self._values
        for name, text in settings.home_files.items():
            self._write_at_home(name, fill(text, values))
        # Without a model, an agent takes its own default.
        words = (word for word in command if settings.model or "model" not in placeholders(word))
        program, *arguments = fill(list(words), values)
        if os.sep in program:
            program = str(Path(program).absolute())  # from here, and not from the agent's folder
        try:
            return await seal.run(
                [program, *arguments],
                self._workspace.site,
                settings,
                self._passed_variables() | fill(settings.env, values),
                timeout,
                stdin=stdin.encode(errors="replace"),
                variables=self._secrets,
                doors=doors,
            )
        except seal.NoSeal as remedy:
            raise failures.NO_SEAL.error(str(remedy)) from None
        except OSError as error:
            name = error.filename or command[0]
            raise failures.MISSING_PROGRAM.error(f"{name}: {error.strerror}.") from None

    def _write_at_home(self, name: str, text: str) -> None:
        home = self._workspace.site.scratch
        file = home / name
        # The repository's setup has run here, and may have left a link that leads out.
        if not file.resolve().is_relative_to(home.resolve()):
            raise failures.NO_CHECKOUT.error(f"Its setup left a link in the place of ~/{name}.")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.unlink(missing_ok=True)
        file.write_bytes(text.encode(errors="replace"))

    def _passed_variables(self) -> dict[str, str]:
        secrets, settings = self._secrets, self._settings
        ordinary = ORDINARY_VARIABLES.intersection(settings.pass_env).intersection(secrets)
        names = set(settings.secret_names()) - {settings.api and settings.api_key_env}
        passed = {name: secrets[name] for name in ordinary}
        return passed | {name: failures.required(secrets, name) for name in sorted(names)}

    def _neutral(self, text: str) -> str:
        return storable(self._workspace.neutral(text.replace(self._values["api_key"], "[key]")))

    def _read(self, ending: Ending) -> ToolError | None:
        """Note what the program printed, and give the fault if that is no answer."""
        settings, paths = self._settings, self._settings.paths or ReplyPaths()
        output, cost = _take_cost(ending, settings.cost_pattern)
        data = _json_in(output) if settings.answer else None
        reply = paths.read(settings.answer, data) if settings.answer else Reply(output)
        text = excerpts.shortened(reply.text, ANSWER_LIMIT)
        refused = "\n".join(f"Was refused the host {host}" for host in ending.refused_hosts)
        used = reply.usage if cost is None else replace(reply.usage, cost=cost)
        finish_reason = reply.finish_reason or f"exit {ending.code}"
        self._printed = replace(
            reply,
            text=self._neutral(text),
            actions=paragraphs(self._neutral(reply.actions), refused),
            finish_reason=TIMED_OUT if ending.timed_out else finish_reason,
            cut_off=ending.timed_out or text != reply.text,
            usage=priced(used, "", settings),
            seconds=ending.seconds,
        )

        complaint = as_text(search(paths.error, data) or None)
        said = (complaint, text or output, ending.errors)
        last_words = self._neutral(paragraphs(*map(excerpts.last_lines, said)))
        has_failed = bool(complaint) or ending.code not in settings.answer_exit_codes
        fault = self._sealed_off(ending, last_words, has_failed or not text.strip())
        if fault or ending.timed_out:
            return fault
        if has_failed:
            return failures.of_exit(ending.code, last_words, self._case, relayed=bool(settings.api))
        if settings.answer and is_missing(settings.answer, data):
            return failures.BAD_REPLY.error(f"Nothing is at {settings.answer} in: {last_words}")
        return None

    def _sealed_off(self, ending: Ending, last_words: str, has_failed: bool) -> ToolError | None:
        """A program that the seal kept from working must not be judged for it."""
        settings, hosts = self._settings, list(ending.refused_hosts)
        had_its_model = self._relayed.usage.served_models or (settings.hosts and ending.timed_out)
        has_idle_key = settings.secret_names() and not (settings.api or settings.hosts)
        if had_its_model or not settings.sandbox or not (has_failed or (hosts and has_idle_key)):
            return None
        named = _LOCAL_SERVER.findall(" ".join([*settings.command, *settings.env.values()]))
        hosts = hosts or [host for host in named if host not in settings.hosts]
        if hosts or failures.tells_of_no_network(last_words, self._case):
            return failures.SEALED_OFF.error(
                f"It could not reach its server. {ADD_API}; for another server, add hosts = "
                f"{json.dumps(hosts[:3] or ['HOST:PORT'])}. {seal.GO_WITHOUT} {last_words}"
            )
        return self._missed_file(ending.errors) if ending.code > 0 else None

    def _missed_file(self, errors: str) -> ToolError | None:
        if self._settings.sandbox and (path := seal.missed_path(errors, self._settings)):
            return failures.SEALED_OFF.error(f'It missed a file. Add read = ["{path}"].')
        return None


def _take_cost(ending: Ending, pattern: re.Pattern[str] | None) -> tuple[str, float | None]:
    """The output without its cost, which would tell judges whose answer it is, and that cost."""
    if pattern is None:
        return ending.output, None
    amounts = pattern.findall(ending.output) or pattern.findall(ending.errors)
    return pattern.sub("", ending.output), as_amount(amounts[-1]) if amounts else None


def _json_in(output: str) -> Any:
    """One JSON document, or a list of the lines that are JSON."""
    if (whole := parsed(output)) is not output:
        return whole
    return [event for line in output.split("\n") if (event := parsed(line)) is not line]
