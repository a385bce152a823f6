"""Which handler an update is for, and whether its sender may use it there."""

from collections.abc import Sequence
from functools import partial

from sqlmodel import Session

from bot.chat import intake
from bot.chat.handlers import start
from bot.chat.inbound import plain_messages
from bot.chat.inbound.incoming import Incoming
from bot.telegram.route import Handler, Route, declared, opens_by_link
from bot.telegram.turn import STALE, Turn
from db.tables.chat import Expectation
from trial.errors import Refused
from trial.team import Role

_TEXT_LOST = (
    "I was restarted before I could use that message, and I keep no copy of what may be a secret. "
    "Please send it again."
)


def is_command(incoming: Incoming) -> bool:
    return incoming.command in declared().commands


def queue_name(incoming: Incoming) -> str:
    route = _route(incoming)
    return route.queue if route else ""


def takes_secret_text(session: Session, waiting: Sequence[Incoming]) -> bool:
    """Whether any of one person's waiting messages may be a secret that is to be redacted."""
    expected = session.get(Expectation, waiting[0].user_id) if waiting[0].private else None
    routes = [*map(_route, waiting), expected and plain_messages.route_of(expected.data)]
    return any(route and route.secret_text for route in routes)


def choose(incoming: Incoming, role: Role, in_team_chat: bool) -> Handler:
    """`in_team_chat` says that the chat is private, or a group of the team."""
    command, route = incoming.command, _route(incoming)
    is_claim = command == "start" and incoming.content.text.startswith(start.CLAIM)
    if incoming.private and is_claim and not incoming.edited:
        return start.claim
    # In a group, plain talk and other bots' commands are none of our business.
    meant = incoming.private or incoming.query_id or incoming.addressed or route
    if refusal := _refusal(incoming, role, in_team_chat):
        return partial(_refuse, refusal) if meant else _ignore
    if incoming.text_lost:
        return partial(_refuse, _TEXT_LOST) if meant else _ignore
    if incoming.edited:
        return plain_messages.take_edit
    if route:
        return partial(_run, route)
    if incoming.query_id:
        return partial(_refuse, STALE)
    return plain_messages.take_unknown_command if command else plain_messages.take


def take_down_refused(turn: Turn) -> None:
    """A message that was not used must not stay in the chat with a secret in it."""
    route = _route(turn.incoming)
    if route and route.secret_text and not turn.text.strip().removeprefix("#").isdecimal():
        if turn.text.strip():
            turn.delete(turn.incoming.content.message_id)
    else:
        intake.take_down_if_secret(turn)


def _route(incoming: Incoming) -> Route | None:
    if incoming.query_id:
        return declared().buttons.get(incoming.data.partition(":")[0])
    return declared().commands.get(incoming.command or "")


def _refusal(incoming: Incoming, role: Role, in_team_chat: bool) -> str | None:
    if incoming.anonymous:
        return "I cannot tell who sent that. Turn off “Remain anonymous” and send it as yourself."
    if not in_team_chat and not (incoming.command == "setup" and role is Role.OWNER):
        return "This group is not set up. Only an owner of this bot can do that, with /setup."
    if role is Role.REMOVED:
        return (
            "This bot is only for members of its team, and an owner has removed you. "
            "An owner can take you back with /team."
        )
    if role is Role.STRANGER:
        return (
            "This bot is only for members of its team. Join the team's group, then send /start "
            f"again. Your Telegram id is {incoming.user_id}."
        )
    return None


def _run(route: Route, turn: Turn) -> None:
    command = turn.incoming.command
    route.check_role(turn)
    if route.where in (None, "private" if turn.private else "group"):
        route.handler(turn)
        turn.move_on()
    elif command is None:
        raise Refused(STALE)
    elif turn.private:
        raise Refused(f"/{command} works in the team's group. Send it there.")
    else:
        take_down_refused(turn)
        turn.used_attachments = True
        opener = turn.link("Open private chat", command if opens_by_link(command) else "join")
        turn.say(f"/{command} works in private chat only.", buttons=[[opener]])


def _refuse(reason: str, _turn: Turn) -> None:
    raise Refused(reason)


def _ignore(_turn: Turn) -> None:
    pass
