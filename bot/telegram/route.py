"""How a chat feature declares itself: any module of `bot.chat` may have these names.

COMMANDS   by the command's name
BUTTONS    by the first word of a button's data
QUESTIONS  what takes a person's messages while `Turn.ask` holds that question open
REPLIES    what takes a reply to a message that was sent with `on_reply`, at any time
NEWS       what the feature says unasked
FILES      what may claim a file by its content, whichever question is open
STRAYS     what may claim a message when no question is open
LISTENERS  what hears a group's talk, after it has been handled
"""

import importlib
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal, NamedTuple

from bot.services import Services
from bot.telegram.incoming import Incoming
from bot.telegram.turn import Turn
from trial.errors import Refused

Handler = Callable[[Turn], None]
Claim = Callable[[Turn], bool]  # says whether it took the message


@dataclass(frozen=True)
class Route:
    handler: Handler
    about: str = ""  # one line, for the menu and /help
    where: Literal["private", "group"] | None = None
    owner: bool = False
    example: str = ""  # for `/help COMMAND`; by default the bare command
    more_help: str | Callable[[Turn], str] = ""  # what goes below the example
    for_anyone: Callable[[Incoming], bool] | None = None  # when it lets a stranger in
    queue: str = ""  # a person's updates wait only for their earlier ones in the same queue
    secret_text: bool = False  # the text is a secret that the scrubber cannot tell
    quotable: bool = False  # what it replies to is content, such as a tool's answer, and no prompt
    # The rest is for a question that gathers several messages.
    on_edit: Claim | None = None
    on_cancel: Handler | None = None  # for /cancel; it closes the question and says so
    set_aside: str = ""  # said when another question takes its place

    def check_role(self, turn: Turn) -> None:
        if self.owner and not turn.owner:
            raise Refused("Only an owner can do that. Ask one of them.")


class News(NamedTuple):
    """Work that the scheduler runs in a thread. What it queues in the outbox is then sent."""

    job: str  # its name in `Turn.wakes`; those of one name run in turn
    seconds: float
    work: Callable[[Services, str], None]  # also gets the bot's username, for links


class Declared(NamedTuple):
    commands: dict[str, Route]
    buttons: dict[str, Route]
    questions: dict[str, Route]
    replies: dict[str, Route]
    news: list[News]
    files: list[Claim]
    strays: list[Claim]
    listeners: list[Callable[[Services, Incoming, int], None]]  # also get the bot's id


@cache
def declared() -> Declared:
    found = pkgutil.walk_packages(importlib.import_module("bot.chat").__path__, "bot.chat.")
    modules = [importlib.import_module(module.name) for module in found]

    def listed(attribute: str) -> list[Any]:
        return [item for each in modules for item in getattr(each, attribute, ())]

    def named(attribute: str) -> dict[str, Route]:
        return {name: r for each in modules for name, r in getattr(each, attribute, {}).items()}

    routes = map(named, ("COMMANDS", "BUTTONS", "QUESTIONS", "REPLIES"))
    return Declared._make([*routes, *map(listed, ("NEWS", "FILES", "STRAYS", "LISTENERS"))])


def name_in(data: str) -> str:
    return data.partition(":")[0]


def route_of(incoming: Incoming) -> Route | None:
    """That of a command or a button."""
    if incoming.query_id:
        return declared().buttons.get(name_in(incoming.data))
    return declared().commands.get(incoming.command or "")


def is_command(incoming: Incoming) -> bool:
    return incoming.command in declared().commands


def opens_by_link(command: str) -> bool:
    """Whether a link to the private chat may run the command, with nothing after it."""
    route = declared().commands.get(command)
    return command == "cases" or bool(route and route.where == "private" and not route.secret_text)
