"""A temporary working copy, and running a repository's commands in it."""

import os
import re
import shlex
import shutil
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path

from trial.repos import logs, trees
from trial.repos.git import RepoError
from trial.repos.settings import RepoSettings, with_tests
from trial.repos.writing import Written, write_repository
from trial.text import clean
from trial.workspace import process
from trial.workspace.folders import finish_in_thread, temporary_folder
from trial.workspace.variables import ORDINARY_VARIABLES

_ABSOLUTE_FOLDERS = re.compile(r"(?<!\S)/\S*/")


class Ended(Enum):
    PASSED = auto()
    FAILED = auto()
    TIMED_OUT = auto()
    SETUP_FAILED = auto()


@dataclass(frozen=True)
class Result:
    ended: Ended
    log: str  # the command and its output, without temporary paths and timings


class CannotStart(RepoError):
    """The settings name a program or a variable that is not there."""


class WorkingCopy:
    def __init__(
        self, written: Written, settings: RepoSettings, secrets: Mapping[str, str]
    ) -> None:
        self.written, self.folder = written, written.folder
        self._root, self._settings = self.folder.parent, settings
        self.scratch = self._root / "scratch"
        self._env = _environment(settings, secrets) | {"TMPDIR": str(self.scratch)}

    async def set_up(self, modules: Sequence[str]) -> Result:
        if self._settings.setup is None:
            return Result(Ended.PASSED, "")
        result = await self._run(with_tests(self._settings.setup, modules))
        return result if result.ended is Ended.PASSED else Result(Ended.SETUP_FAILED, result.log)

    async def set_up_and_test(self, modules: Sequence[str]) -> Result:
        setup = await self.set_up(modules)
        if setup.ended is not Ended.PASSED:
            return setup
        return await self._run(with_tests(self._settings.test, modules))

    def find_program(self, name: str) -> str:
        """A relative path, such as ./run-tests, starts at the top of the copy."""
        wanted = str(self.folder / name) if os.sep in name else name
        program = shutil.which(wanted, path=self._env.get("PATH"))
        if program is not None:
            return program
        if os.sep in name and not Path(name).is_absolute():
            raise RepoError(
                f"This commit has no executable {name}. A relative path starts in the "
                "repository; for a program outside it, write the whole path."
            )
        raise CannotStart(f"{name} is not found or not executable. Install it, or correct it.")

    def neutral(self, text: str) -> str:
        """Without the random names of temporary folders, which differ from run to run."""
        text = text.replace(f"{self.folder}{os.sep}", "").replace(str(self.folder), ".")
        # Test runners make a folder of their own there, under a random name.
        text = re.sub(re.escape(str(self.scratch)) + r"(/[\w.-]+(?=/)|/tmp\w+)?", "<tmp>", text)
        return text.replace(str(self._root), "..").replace(self._root.name, "tmp")

    async def _run(self, command: list[str]) -> Result:
        arguments = [self.find_program(command[0]), *command[1:]]
        timeout = self._settings.timeout
        try:
            ending = await process.run(arguments, b"", self.folder, self._env, timeout, as_log=True)
        except OSError as error:
            raise RepoError(f"{command[0]} cannot be started: {error.strerror}.") from None
        output = logs.without_the_clone(self.neutral(clean(ending.output)), self._settings.path)
        output = logs.with_addresses_numbered(logs.without_timings(output)).strip("\n")
        log = f"$ {_as_typed(command, self._settings.env)}\n{output}".rstrip()
        if ending.timed_out:
            return Result(Ended.TIMED_OUT, f"{log}\n[stopped after {timeout:g} s]")
        if ending.code < 0:
            return Result(Ended.FAILED, f"{log}\n[ended by signal {-ending.code}]")
        if ending.code > 0:
            return Result(Ended.FAILED, f"{log}\n[exit code {ending.code}]")
        return Result(Ended.PASSED, log)


@asynccontextmanager
async def working_copy(
    files: trees.Files,
    settings: RepoSettings,
    secrets: Mapping[str, str],
    used: Written | None = None,
) -> AsyncIterator[WorkingCopy]:
    try:
        async with temporary_folder() as root:
            written = await finish_in_thread(lambda: write_repository(files, root / "work", used))
            copy = WorkingCopy(written, settings, secrets)
            copy.scratch.mkdir()
            yield copy
    except OSError as error:
        raise CannotStart(
            f"The temporary folder cannot be written ({error.strerror}). Free space or set TMPDIR."
        ) from None


async def run_tests(
    files: trees.Files, modules: Sequence[str], settings: RepoSettings, secrets: Mapping[str, str]
) -> Result:
    """In a copy of their own, so that no cache or build of another run can decide them."""
    async with working_copy(files, settings, secrets) as copy:
        return await copy.set_up_and_test(modules)


class RunSeries:
    """Test runs one after another. Each copy is new, and takes the unchanged files of the last."""

    def __init__(self, settings: RepoSettings, secrets: Mapping[str, str]) -> None:
        self.settings, self._secrets = settings, secrets
        self._last: Written | None = None
        self._removal = AsyncExitStack()  # of the last copy

    async def run_tests(self, files: trees.Files, modules: Sequence[str]) -> Result:
        used, self._last = self._last, None
        async with self._removal.pop_all():
            copy = await self._removal.enter_async_context(
                working_copy(files, self.settings, self._secrets, used)
            )
        self._last = copy.written
        return await copy.set_up_and_test(modules)

    async def aclose(self) -> None:
        await self._removal.aclose()


def _as_typed(command: Sequence[str], env: Mapping[str, str]) -> str:
    """Tells an agent how to run the tests, without the folders of this machine."""
    variables = [
        f"{name}={shlex.quote(value)}" for name, value in env.items() if not value.startswith("/")
    ]
    arguments = [_ABSOLUTE_FOLDERS.sub("", argument) for argument in command]
    return clean(" ".join([*variables, shlex.join(arguments)]))


def _environment(settings: RepoSettings, secrets: Mapping[str, str]) -> dict[str, str]:
    """Tests are other people's code, so they get no secret that the settings do not name."""
    for name in settings.secret_names():
        if name not in secrets:
            raise CannotStart(f"pass_env names {name}, which is not set. Put it in .env.")
    names = ORDINARY_VARIABLES.union(settings.pass_env).intersection(secrets)
    usual_path = {"PATH": os.environ.get("PATH", os.defpath)}
    return usual_path | {name: secrets[name] for name in names} | settings.env
