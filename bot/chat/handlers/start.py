"""/start: joining the team, and the links that open the private chat."""

from bot.chat.handlers import case
from bot.chat.inbound.gate import enrol
from bot.telegram import html
from bot.telegram.route import Route, declared, opens_by_link
from bot.telegram.turn import Turn
from trial import team
from trial.errors import Refused

CLAIM = "claim_"
_NEXT_SET_UP = "Add me to your team's group, make me an admin, and send /setup there."


def start(turn: Turn) -> None:
    """A link's payload is only a shortcut: anyone can type it, so it passes the same checks."""
    payload, turn.text, turn.arguments = turn.text.strip(), "", []
    route = declared().commands.get(payload)
    if not turn.private:
        turn.say("Join the team in private chat.", buttons=[[turn.link("Join", "join")]])
    elif route and opens_by_link(payload):
        route.check_role(turn)
        route.handler(turn)
    elif not (payload in ("draft", "") and case.resume(turn)):
        _welcome(turn)


def claim(turn: Turn) -> None:
    if not team.spend_claim(turn.session, turn.word(0).removeprefix(CLAIM)):
        raise Refused("That link has been used or replaced. Ask an owner to add you.")
    team.set_role(enrol(turn.session, turn.services, turn.incoming), team.Role.OWNER)
    turn.say(html.bold("You are this bot's owner now."), _NEXT_SET_UP)


def _welcome(turn: Turn) -> None:
    ready = "Add a case with /case, score answers with /score, or see /report. /help has more."
    turn.say(
        html.bold("Welcome, you are on the team."),
        "I tell you whether to trust an AI tool: it answers your own solved cases, and you score "
        "the answers blind.",
        ready if team.groups(turn.reader) else _NEXT_SET_UP,
    )


COMMANDS = {"start": Route(start, "Join the team", example="/start")}
