"""How the settings name a program and its environment, with no secret written down."""

import re
from collections.abc import Iterable
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field

ORDINARY_VARIABLES = {"HOME", "PATH", "USER", "LOGNAME", "LANG", "LC_ALL", "TZ", "TERM", "SHELL"}

_SECRET_NAME = re.compile(
    r"(api|access|secret|subscription|private|functions)[-_]?key$"
    r"|(^|[-_]|access|auth)(token|secret|password|passwd|authorization|auth|cookie)$",
    re.IGNORECASE,
)
_SECRET_OPTIONS = {"--api-key", "--token", "--password"}


def refuse_secrets(names: Iterable[str], instead: str) -> None:
    for name in names:
        if _SECRET_NAME.search(name):
            raise ValueError(
                f"{name} looks like a secret, and these settings are printed in reports. "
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
