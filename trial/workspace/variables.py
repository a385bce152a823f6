"""How the settings name a program and its environment, with no secret written down."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, field_validator

from trial.network import is_loopback

ACCESS_KEYS = {"env", "hosts", "read", "sandbox"}
ORDINARY_VARIABLES = {"HOME", "PATH", "USER", "LOGNAME", "LANG", "LC_ALL", "TZ", "TERM", "SHELL"}

_SECRET_NAME = re.compile(
    r"(api|access|secret|subscription|private|functions)[-_]?key$"
    r"|(^|[-_]|access|auth)(token|secret|password|passwd|authorization|auth|cookie)$",
    re.IGNORECASE,
)
_HOST = re.compile(r"(?P<name>(\*\.)?[a-z0-9_][a-z0-9_.-]*)(:(?P<port>[0-9]{1,5}))?")
_SECRET_OPTIONS = {"--api-key", "--token", "--password"}


def refuse_secrets(names: Iterable[str], instead: str) -> None:
    for name in names:
        if _SECRET_NAME.search(name):
            raise ValueError(
                f"{name} looks like a secret, and settings get shared and printed. "
                f"Put it in the environment and name the variable in {instead}"
            )


def refuse_nul(texts: Iterable[str]) -> None:
    if any("\0" in text for text in texts):
        raise ValueError("a program cannot be given a NUL character. Remove it")


def _variable_name(name: str) -> str:
    # Messages quote the name, so a key pasted in its place must stop here.
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
        raise ValueError("give the name of an environment variable, such as MY_KEY, not its value")
    return name


def _no_shell_line(command: object) -> object:
    if isinstance(command, str):
        raise ValueError('no shell is used. Write a list, like ["program", "--option"]')
    return command


def _plain_arguments(command: list[str]) -> list[str]:
    refuse_nul(command)
    options = (argument.partition("=")[0] for argument in command)
    refuse_secrets(_SECRET_OPTIONS.intersection(options), "pass_env")
    return command


VariableName = Annotated[str, AfterValidator(_variable_name)]
Command = Annotated[
    list[str],
    Field(min_length=1),
    BeforeValidator(_no_shell_line),
    AfterValidator(_plain_arguments),
]


def _host(host: str) -> str:
    host = host.strip().lower()
    found = _HOST.fullmatch(host)
    if not found or not 0 < int(found["port"] or 80) < 65536:
        raise ValueError("write a host like pypi.example.com, *.example.com or localhost:5432")
    if is_loopback(found["name"]) and int(found["port"] or 0) < 1024:
        raise ValueError(f"give {found['name']} a port above 1023, like {found['name']}:5432")
    return host


def _absolute(path: Path) -> Path:
    refuse_nul([str(path)])
    try:
        return path.expanduser().absolute()
    except RuntimeError:
        raise ValueError("its home folder is not known. Write the whole path") from None


Host = Annotated[str, AfterValidator(_host)]
AbsolutePath = Annotated[Path, AfterValidator(_absolute)]


class ProgramSettings(BaseModel):
    """What a tool's or a repository's commands are given, and what they may reach."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, hide_input_in_errors=True, defer_build=True
    )

    env: dict[VariableName, str] = Field(default={}, repr=False)
    pass_env: list[VariableName] = Field(default=[])
    hosts: list[Host] = Field(default=[])
    read: list[AbsolutePath] = Field(default=[])
    sandbox: bool = True
    _hidden: tuple[Path, ...] = ()

    @field_validator("env")
    @classmethod
    def _no_secret_written_down(cls, env: dict[str, str]) -> dict[str, str]:
        refuse_nul(env.values())
        refuse_secrets((name for name, value in env.items() if "{{" not in value), "pass_env")
        return env

    @property
    def hidden(self) -> tuple[Path, ...]:
        return self._hidden

    def hiding(self, paths: Iterable[Path]) -> Self:
        """These settings, with paths that stay out of sight whatever folder holds them."""
        copy = self.model_copy()
        copy._hidden = tuple(dict.fromkeys([*self._hidden, *(path.absolute() for path in paths)]))
        return copy

    def locked_access(self) -> dict[str, Any]:
        """For a plan, which is stored and shown: any value in `env` may be a secret."""
        given = self.model_dump(mode="json", include=ACCESS_KEYS, exclude_defaults=True)
        return given | {"env": sorted(self.env), "sandbox": self.sandbox}
