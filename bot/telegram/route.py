"""How a chat feature declares itself: any module of `bot.chat` may have these names.

COMMANDS   by the command's name
BUTTONS    by the first word of a button's data
QUESTIONS  what takes a person's messages while `Turn.ask` holds that question open
REPLIES    what takes a reply to a message that was sent with `on_reply`, at any time
NEWS       what the feature says unasked
"""

import importlib
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Literal, NamedTuple

from bot import chat
from bot.services import Services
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


class News(NamedTuple):
    """Work that the scheduler runs in a thread. What it queues in the outbox is then sent."""

    job: str  # its name in `Turn.wakes`; those of one name run in turn
    seconds: float
    work: Callable[[Services, str], None]  # also gets the bot's username, for links


class Declared(NamedTuple):
    commands: dict[str, Route]
    buttons: dict[str, Route]
    messages: dict[str, Route]
    news: list[News]


@cache
def declared() -> Declared:
    found = pkgutil.walk_packages(chat.__path__, f"{chat.__name__}.")
    modules = [importlib.import_module(module.name) for module in found]

    def named(attribute: str) -> dict[str, Route]:
        return {name: r for each in modules for name, r in getattr(each, attribute, {}).items()}

    messages = named("MESSAGES") | named("QUESTIONS") | named("REPLIES")
    news = [news for each in modules for news in getattr(each, "NEWS", ())]
    return Declared(named("COMMANDS"), named("BUTTONS"), messages, news)


def opens_by_link(command: str) -> bool:
    """Whether a link to the private chat may run the command, with nothing after it."""
    route = declared().commands.get(command)
    return command == "cases" or bool(route and route.where == "private" and not route.secret_text)
