"""A command-line agent. This observes what it does, and is not a sandbox."""

import asyncio
import os
import shutil
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from pathlib import Path

from trial.tools import failures, process
from trial.tools.base import Remedy, Reply, Tool, ToolError
from trial.tools.fields import clip, paragraphs, split_thinking, whole_words
from trial.tools.settings import ORDINARY_VARIABLES, CommandSettings
from trial.tools.template import fill, placeholders, transcript
from trial.tools.workspace import Workspace

VERSION_SECONDS = 30


class CommandTool(Tool):
    def __init__(self, settings: CommandSettings, secrets: Mapping[str, str]) -> None:
        self._settings = settings
        self._secrets = secrets

    async def ask(self, text: str, history: Sequence[tuple[str, str]] = ()) -> Reply:
        settings = self._settings
        used = placeholders([settings.command, settings.env])
        prompt = "" if "prompt" in used else settings.prompt
        case = transcript(text, history)
        async with _workspace() as space:
            if "file" in used:
                space.write_case(case.encode(errors="replace"))
                stdin = prompt
            else:
                stdin = f"{prompt}\n\n{case}" if prompt else case
            ending = await self._run(settings.command, stdin, space, settings.timeout)
            actions = await asyncio.to_thread(space.changes)
        output = space.neutral(ending.output)
        if not ending.cut_off and (
            ending.timed_out or ending.code not in settings.answer_exit_codes
        ):
            said = paragraphs(_last_lines(output), _last_lines(space.neutral(ending.errors)))
            raise self._failure(ending, said, actions, text)
        if ending.cut_off:
            output = whole_words(output) or output
        answer, thought = split_thinking(output, text)
        return Reply(
            text=answer,
            actions=actions,
            reasoning=thought or None,
            cut_off=ending.cut_off,
            finish_reason="length" if ending.cut_off else f"exit {ending.code}",
        )

    async def version(self) -> str | None:
        settings = self._settings
        if not settings.version_command:
            return settings.version
        async with _workspace() as space:
            ending = await self._run(settings.version_command, "", space, VERSION_SECONDS)
        said = space.neutral(ending.output.strip() or ending.errors.strip())
        if ending.code or not said:
            raise ToolError(
                Remedy.PAUSE,
                "no version",
                f"version_command must print a version and exit with 0 within {VERSION_SECONDS} s. "
                f"Correct it. Exit code {ending.code}: {_last_lines(said) or 'no output'}",
            )
        return clip(said.splitlines()[0].strip(), 200)

    async def _run(
        self, command: list[str], stdin: str, space: Workspace, timeout: float
    ) -> process.Ending:
        values = {
            "prompt": self._settings.prompt,
            "file": str(space.case_file),
            "scratch": str(space.scratch),
        }
        env = self._passed_variables() | fill(self._settings.env, values)
        # Looked up from here, since the program starts in an empty folder and may get no PATH.
        program = shutil.which(command[0], path=env.get("PATH", os.environ.get("PATH")))
        if program is None:
            raise failures.MISSING_PROGRAM.error(f"{command[0]} is not found or not executable.")
        arguments = [str(Path(program).absolute()), *fill(command[1:], values)]
        try:
            data = stdin.encode(errors="replace")
            return await process.run(arguments, data, space.folder, env, timeout)
        except OSError as error:
            raise failures.MISSING_PROGRAM.error(f"{command[0]}: {error.strerror}.") from None

    def _passed_variables(self) -> dict[str, str]:
        secrets, settings = self._secrets, self._settings
        ordinary = ORDINARY_VARIABLES.intersection(settings.pass_env).intersection(secrets)
        passed = {name: secrets[name] for name in ordinary}
        return passed | {name: failures.required(secrets, name) for name in settings.secret_names()}

    def _failure(self, ending: process.Ending, said: str, actions: str, sent: str) -> ToolError:
        # No judge sees a failed attempt, so its record keeps what it did to the folder.
        evidence = f"Before that:\n{clip(actions, 400)}" if actions else ""
        if ending.timed_out:
            limit = f"It is {self._settings.timeout:g} s."
            return failures.TIME_OUT.error(paragraphs(limit, evidence))
        fault = failures.classify_exit(ending.code, said, sent)
        return fault.error(paragraphs(f"Exit code {ending.code}: {said or 'no output'}", evidence))


@asynccontextmanager
async def _workspace() -> AsyncIterator[Workspace]:
    try:
        space = Workspace()
        try:
            yield space
        finally:
            await asyncio.shield(asyncio.to_thread(space.remove))
    except OSError as error:
        raise ToolError(
            Remedy.PAUSE,
            "no temporary folder",
            f"The temporary folder cannot be written ({error.strerror}). Free space or set TMPDIR.",
        ) from None


def _last_lines(text: str) -> str:
    return "\n".join(clip(line, 200) for line in text.strip().splitlines()[-5:])
