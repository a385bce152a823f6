"""A command-line agent: sealed, and with `api` behind the relay."""

import asyncio
import json
import os
import re
import shutil
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from secrets import token_hex
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from trial.text import clean, excerpts
from trial.tools import failures
from trial.tools.base import (
    EDITS_APPROVED,
    TIMED_OUT,
    History,
    Interrupted,
    Reply,
    Tool,
    ToolError,
    ToolSettings,
)
from trial.tools.endings import concluded
from trial.tools.fields import as_amount, as_text, paragraphs, storable
from trial.tools.presets import presets
from trial.tools.relay import Api, Recording, Relay
from trial.tools.templates import (
    JsonPath,
    ReplyPaths,
    fill,
    is_missing,
    placeholders,
    search,
    transcript,
)
from trial.tools.usage import Tokens, priced
from trial.tools.web import Address
from trial.workspace import seal
from trial.workspace.base import SEALED_HOME, Workspace
from trial.workspace.empty import empty_folder
from trial.workspace.folders import finish_in_thread
from trial.workspace.gateway import Door
from trial.workspace.process import Ending
from trial.workspace.variables import ORDINARY_VARIABLES, Command, ProgramSettings, refuse_nul

VERSION_SECONDS = 60
ANSWER_LIMIT = 256 * 1024  # characters; a program may print any amount

_LOCAL_SERVER = re.compile(r"\b(?:localhost|127\.0\.0\.1):\d+")
_ADD_API = "For its model, add api, url and api_key_env, or use a preset"


class CommandSettings(ToolSettings, ProgramSettings):
    kind: Literal["command"]
    preset: str | None = None
    command: Command
    version_command: Command | None = None
    home_files: dict[str, str] = Field(default={}, repr=False)  # written into its new home
    api: Api | None = None
    url: Address | None = None
    answer_exit_codes: list[int] = Field(default=[0], min_length=1)
    edits: bool = False  # the plan approves edits and test runs inside a checkout
    answer: JsonPath | None = None  # for a program that prints JSON
    paths: ReplyPaths | None = None
    cost_pattern: re.Pattern[str] | None = None  # for one that prints its cost in a sentence

    @field_validator("home_files")
    @classmethod
    def _inside_the_home(cls, files: dict[str, str]) -> dict[str, str]:
        refuse_nul(files)
        if any(
            path.is_absolute() or not path.name or ".." in path.parts for path in map(Path, files)
        ):
            raise ValueError('name each file from the home, like ".agent/settings.json"')
        return files

    @model_validator(mode="after")
    def _can_start(self) -> Self:
        used = placeholders([self.command, self.version_command, self.env, self.home_files])
        if "input" in used:
            raise ValueError(
                "a case is never an argument. It arrives on standard input, or in {{file}}"
            )
        needing = [word for word in self.command if not word.startswith("--")]
        if not self.model and "model" in placeholders([needing, self.env, self.home_files]):
            raise ValueError("{{model}} is used, but there is no model. Add it")
        refuse_nul([self.prompt or "", self.model or ""])
        if bool(self.api) != bool(self.url):
            raise ValueError("the relay needs both api and url. Add the other")
        if self.api and "api_url" not in used:
            raise ValueError("the agent must be told where the relay is. Put {{api_url}} in env")
        if not self.api and used & {"api_url", "api_key"}:
            raise ValueError("{{api_url}} and {{api_key}} come from the relay. Add api and url")
        if self.api and self.api_key_env in self.pass_env:
            raise ValueError(f"the relay keeps {self.api_key_env} outside. Take it out of pass_env")
        if self.version and self.version_command:
            raise ValueError("version and version_command both give the version. Keep one")
        if self.paths and not self.answer:
            raise ValueError("paths reads JSON output. Add answer, the path to the answer in it")
        if self.cost_pattern and self.cost_pattern.groups != 1:
            raise ValueError("cost_pattern needs one group in brackets, around the number")
        return self

    def obstacle(self) -> str | None:
        preset = presets().get(self.preset or "")
        is_as_preset = preset and preset.tool["command"] == self.command
        if preset and is_as_preset and not shutil.which(preset.program, path=self.env.get("PATH")):
            return f"{preset.program} is not on PATH. Install it: {preset.install}"
        if self.sandbox and "HOME" in self.pass_env:
            return (
                "pass_env names HOME, which the seal hides. Take it out, and name what the "
                f"program needs there in read. {seal.GO_WITHOUT}"
            )
        model_keys = {"CODEX_API_KEY", *(preset.key_variable for preset in presets().values())}
        given = model_keys.intersection(self.secret_names())
        if self.sandbox and given and not (self.api or self.hosts):
            return (
                f"It is given {min(given)}, but the seal lets it reach no server. {_ADD_API}; "
                f"for another server, add hosts. {seal.GO_WITHOUT}"
            )
        return seal.obstacle_for(self, self.command)

    def with_default_prompt(self, prompt: str) -> Self:
        # A rubric's prompt may forbid the very edits that the plan approves.
        approval = EDITS_APPROVED if self.edits else ""
        return super().with_default_prompt(paragraphs(prompt, approval) if approval else prompt)

    def locked(self) -> dict[str, Any]:
        """A key that is not used is left out, as in the plans that are older than it."""
        locked = super().locked() | {"home_files": sorted(self.home_files)}
        optional = ("edits", "home_files", "hosts", "read")
        used = {key: value for key, value in locked.items() if value or key not in optional}
        return used | self.locked_access()

    def secret_names(self) -> list[str]:
        passed = [name for name in self.pass_env if name not in ORDINARY_VARIABLES]
        return [*super().secret_names(), *passed]

    def open(self, secrets: Mapping[str, str]) -> Tool:
        return CommandTool(self, secrets)

    async def find_version(self, secrets: Mapping[str, str]) -> str | None:
        if not self.version_command:
            return self.version
        with failures.pausing():
            async with empty_folder() as workspace:
                return await _Attempt(self, secrets, workspace, "").version(self.version_command)


class CommandTool(Tool):
    def __init__(self, settings: CommandSettings, secrets: Mapping[str, str]) -> None:
        self._settings, self._secrets = settings, secrets

    async def ask(self, text: str, history: History = ()) -> Reply:
        with failures.pausing():
            async with empty_folder() as workspace:
                return await self.work_in(workspace, transcript(text, history))

    async def work_in(self, workspace: Workspace, text: str) -> Reply:
        attempt = _Attempt(self._settings, self._secrets, workspace, text)
        try:
            with failures.pausing():
                return await attempt.answer()
        except ToolError as error:
            raise await attempt.failed(error) from None
        except asyncio.CancelledError:
            raise Interrupted(await attempt.failed(failures.INTERRUPTED.error())) from None


class _Attempt:
    """One run of the program. What it wrote and spent is kept, however it ends."""

    def __init__(
        self, settings: CommandSettings, secrets: Mapping[str, str], workspace: Workspace, case: str
    ) -> None:
        self._settings, self._secrets = settings, secrets
        self._workspace, self._case = workspace, case
        home = SEALED_HOME if settings.sandbox else workspace.site.scratch
        self._values = {
            "prompt": settings.prompt or "",
            "model": settings.model or "",
            "file": str(home / "case.txt"),
            "scratch": str(home),
            "api_url": "http://127.0.0.1:1",  # for version_command, which gets no relay
            "api_key": f"stand-in-{token_hex(16)}",
        }
        self._printed = Reply("")
        self._recording = Recording()
        self._refused_hosts: tuple[str, ...] = ()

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
        self._refused_hosts = ending.refused_hosts
        fault = await finish_in_thread(lambda: self._read(ending))
        if fault := self._recording.fault or fault:
            raise fault
        text = self._printed.text.strip() or self._neutral(self._recording.last_words)
        reply = concluded(replace(self._printed, text=text, seconds=ending.seconds), self._case)
        return await self._with_what_it_did(reply)

    async def failed(self, error: ToolError) -> ToolError:
        done = self._with_record(self._printed)
        try:
            with failures.pausing():
                done = await self._with_what_it_did(self._printed)
        except ToolError as ours:
            error = ours
        return replace(error, writes=done.writes, usage=done.usage, steps=done.steps)

    async def _work(self, stdin: str) -> Ending:
        settings = self._settings
        if not (settings.api and settings.url):
            return await self._run(settings.command, stdin, settings.timeout, {})
        relay = Relay(
            settings.api, settings.url, settings, self._secrets, self._case, self._values["api_key"]
        )
        try:
            async with relay.opened(sealed=settings.sandbox) as (address, doors):
                self._values["api_url"] = address
                return await self._run(settings.command, stdin, settings.timeout, doors)
        finally:
            self._recording = await finish_in_thread(lambda: relay.recording(self._neutral))

    async def _run(
        self, command: list[str], stdin: str, timeout: float, doors: Mapping[int, Door]
    ) -> Ending:
        settings, values = self._settings, self._values
        for name, text in settings.home_files.items():
            self._write_at_home(name, fill(text, values))
        # Without a model, an agent takes its own default.
        program, *arguments = (
            fill(word, values)
            for word in command
            if settings.model or "model" not in placeholders(word)
        )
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
        said = replace(reply.usage, cost=reply.usage.cost if cost is None else cost)
        finish_reason = reply.finish_reason or f"exit {ending.code}"
        self._printed = replace(
            reply,
            text=self._neutral(text),
            actions=self._neutral(reply.actions),
            finish_reason=TIMED_OUT if ending.timed_out else finish_reason,
            cut_off=ending.timed_out or text != reply.text,
            usage=priced(Tokens(said.input_tokens, said.output_tokens), said, "", settings),
        )

        complaint = as_text(search(paths.error, data) or None)
        last_words = self._neutral(
            paragraphs(*map(excerpts.last_lines, (complaint, text or output, ending.errors)))
        )
        has_failed = bool(complaint) or ending.code not in settings.answer_exit_codes
        if fault := self._sealed_off(ending, last_words, has_failed or not text.strip()):
            return fault
        if ending.timed_out:
            return None
        if has_failed:
            return failures.of_exit(ending.code, last_words, self._case, relayed=bool(settings.api))
        if settings.answer and is_missing(settings.answer, data):
            return failures.BAD_REPLY.error(f"Nothing is at {settings.answer} in: {last_words}")
        return None

    def _sealed_off(self, ending: Ending, last_words: str, has_failed: bool) -> ToolError | None:
        """A program that the seal kept from working must not be judged for it."""
        settings, hosts = self._settings, list(ending.refused_hosts)
        had_its_model = self._recording.usage.served_models or (settings.hosts and ending.timed_out)
        if had_its_model or not settings.sandbox:
            return None
        has_idle_key = settings.secret_names() and not (settings.api or settings.hosts)
        if not (has_failed or (hosts and has_idle_key)):
            return None
        named = _LOCAL_SERVER.findall(" ".join([*settings.command, *settings.env.values()]))
        hosts = hosts or [host for host in named if host not in settings.hosts]
        if hosts or failures.tells_of_no_network(last_words, self._case):
            return failures.SEALED_OFF.error(
                f"It could not reach its server. {_ADD_API}; for another server, add hosts = "
                f"{json.dumps(hosts[:3] or ['HOST:PORT'])}. {seal.GO_WITHOUT} {last_words}"
            )
        return self._missed_file(ending.errors) if ending.code > 0 else None

    def _missed_file(self, errors: str) -> ToolError | None:
        path = self._settings.sandbox and seal.missed_path(errors, self._settings)
        if not path:
            return None
        return failures.SEALED_OFF.error(f'It missed a file. Add read = ["{path}"].')

    def _with_record(self, reply: Reply) -> Reply:
        recording = self._recording
        refused = [f"Was refused the host {host}" for host in self._refused_hosts]
        if recording.was_refused:
            refused.append("Was refused a search or fetch through its model's server")
        return replace(
            reply,
            actions=paragraphs(reply.actions, "\n".join(refused)),
            usage=recording.usage if self._settings.api else reply.usage,
            steps=recording.steps,
        )

    async def _with_what_it_did(self, reply: Reply) -> Reply:
        reply, changes = self._with_record(reply), await self._workspace.changes()
        return replace(
            reply,
            actions=paragraphs(reply.actions, changes.actions),
            diff=changes.diff,
            patch=changes.patch,
            edits_approved=self._settings.edits and changes.patch is not None,
        )


def _take_cost(ending: Ending, pattern: re.Pattern[str] | None) -> tuple[str, float | None]:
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
