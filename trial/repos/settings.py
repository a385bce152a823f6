"""A `[repos.NAME]` table: the only source of the paths and commands that are used."""

import re
import shlex
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

from pathspec import GitIgnoreSpec
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, field_validator

from trial.workspace.variables import (
    ORDINARY_VARIABLES,
    Command,
    VariableName,
    refuse_nul,
    refuse_secrets,
)

_TESTS = re.compile(r"\{\{ *tests *\}\}")
_PLACEHOLDER = re.compile(r"\{\{ *\w+ *\}\}")
_FULL_HASH = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")


def is_full_hash(text: str) -> bool:
    return _FULL_HASH.fullmatch(text) is not None


def _readable_patterns(patterns: list[str]) -> list[str]:
    patterns = [re.sub(r"^\./", "/", pattern) for pattern in patterns]
    try:
        GitIgnoreSpec.from_lines(patterns)
    except ValueError:
        raise ValueError('write patterns as in .gitignore, like ["tests/**"]') from None
    return patterns


Patterns = Annotated[list[str], Field(min_length=1), AfterValidator(_readable_patterns)]


class RepoSettings(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, hide_input_in_errors=True, defer_build=True
    )

    path: Path
    test: Command
    test_files: Patterns  # tests and their data
    test_modules: Patterns | None = None  # the test files that {{tests}} names; by default all
    setup: Command | None = None
    env: dict[VariableName, str] = Field(default={})
    pass_env: list[VariableName] = Field(default=[])
    timeout: float = Field(default=300, gt=0, allow_inf_nan=False)  # seconds for one command

    @field_validator("path")
    @classmethod
    def _absolute(cls, path: Path) -> Path:
        refuse_nul([str(path)])
        try:
            return path.expanduser().absolute()
        except RuntimeError:
            raise ValueError("its home folder is not known. Write the whole path") from None

    @field_validator("test", "setup")
    @classmethod
    def _known_placeholders(cls, command: list[str] | None) -> list[str] | None:
        for found in _PLACEHOLDER.findall(" ".join(command or [])):
            if not _TESTS.fullmatch(found):
                raise ValueError(
                    f"{found} means nothing here. The only placeholder is {{{{tests}}}}"
                )
        if command and _TESTS.search(command[0]):
            raise ValueError("the first word is the program. Put {{tests}} after it")
        return command

    @field_validator("env")
    @classmethod
    def _public_variables(cls, env: dict[str, str]) -> dict[str, str]:
        refuse_nul(env.values())
        refuse_secrets(env, "pass_env")
        return env

    def locked(self) -> dict[str, Any]:
        """What a plan fixes: all that decides a check. Stored, so it holds no secret."""
        free = {"path", "pass_env", "timeout"}
        return self.model_dump(mode="json", exclude=free, exclude_none=True)

    def secret_names(self) -> list[str]:
        return [name for name in self.pass_env if name not in ORDINARY_VARIABLES]

    def is_test_file(self, path: str) -> bool:
        return self._test_files.match_file(path)

    def is_test_module(self, path: str) -> bool:
        return self.is_test_file(path) and self._test_modules.match_file(path)

    @cached_property
    def _test_files(self) -> GitIgnoreSpec:
        return GitIgnoreSpec.from_lines(self.test_files)

    @cached_property
    def _test_modules(self) -> GitIgnoreSpec:
        return GitIgnoreSpec.from_lines(self.test_modules or self.test_files)


def with_tests(command: Sequence[str], modules: Sequence[str]) -> list[str]:
    """Fill in {{tests}}: as arguments where it stands alone, else quoted for a shell."""
    # A file's name comes from the history, and must not read as an option.
    names = [f"./{name}" if name.startswith(("-", "@", "+")) else name for name in modules]
    filled = []
    for argument in command:
        if _TESTS.fullmatch(argument):
            filled += names
        else:
            filled.append(shlex.join(names).join(_TESTS.split(argument)))
    return filled
