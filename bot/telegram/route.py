"""How a handler's module declares its `COMMANDS`, `BUTTONS` and `MESSAGES`."""

import importlib
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Literal, NamedTuple

from bot.chat import handlers
from bot.telegram.turn import Turn
from trial.errors import Refused

Handler = Callable[[Turn], None]


@dataclass(frozen=True)
class Route:
    handler: Handler
    about: str = ""  # one line, for the menu and /help
    where: Literal["private", "group"] | None = None
    owner: bool = False
    example: str = ""  # for `/help COMMAND`
    more_help: Callable[[Turn], str] | None = None  # what goes below the example
    queue: str = ""  # a person's updates wait only for their earlier ones in the same queue
    secret_text: bool = False  # the text is a secret that the scrubber cannot tell

    def check_role(self, turn: Turn) -> None:
        if self.owner and not turn.owner:
            raise Refused("Only an owner can do that. Ask one of them.")


class Declared(NamedTuple):
    commands: dict[str, Route]
    buttons: dict[str, Route]
    messages: dict[str, Route]  # for `Turn.expect` and `on_reply`


@cache
def declared() -> Declared:
    modules = [
        importlib.import_module(f"{handlers.__name__}.{module.name}")
        for module in pkgutil.iter_modules(handlers.__path__)
    ]

    def named(attribute: str) -> dict[str, Route]:
        return {name: r for each in modules for name, r in getattr(each, attribute, {}).items()}

    return Declared(named("COMMANDS"), named("BUTTONS"), named("MESSAGES"))


def opens_by_link(command: str) -> bool:
    """Whether a link to the private chat may run the command, with nothing after it."""
    route = declared().commands.get(command)
    return command == "cases" or bool(route and route.where == "private" and not route.secret_text)
