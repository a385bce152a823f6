"""The team: /setup for its groups, /start to join it, and /team for its owners and members."""

from contextlib import suppress

from sqlalchemy.exc import IntegrityError

from bot.chat import case
from bot.report.precision import HIDDEN
from bot.telegram import html, members, outbox
from bot.telegram.html import button
from bot.telegram.incoming import Incoming
from bot.telegram.route import Route, declared, opens_by_link
from bot.telegram.turn import Turn
from db.tables.team import Member
from trial import team
from trial.errors import Refused
from trial.team import Role
from trial.text import clean, excerpts
from usher.topics import NO_GROUP

CLAIM = "claim_"
_NEXT_SET_UP = "Add me to your team's group, make me an admin, and send /setup there."
_PAGE = 40
_CHOICES = {Role.OWNER: "Make owner", Role.MEMBER: "Make member", Role.REMOVED: "Remove"}
_TOLD = {
    Role.OWNER: "You are an owner now: you can plan and lock trials, and manage the team. "
    "/help lists what is new.",
    Role.MEMBER: "An owner has made you a member of the team. /help shows what you can do.",
}


def setup(turn: Turn) -> None:
    chat_id = turn.here.chat_id
    sees_all = turn.bot.sees_all(chat_id)
    title = excerpts.one_line(turn.services.scrubber.scrub(clean(turn.incoming.chat_title)), 60)
    if not team.groups(turn.session):
        # What came over HTTP before there was a group belongs to the first one.
        with suppress(IntegrityError), turn.session.begin_nested():
            members.move_rows(turn.session, NO_GROUP, chat_id)
    team.add_group(turn.session, chat_id, title)
    turn.say(
        html.bold("This group is set up."),
        "Everyone here can join the team: tap Join, or send me /start in private. "
        "Then add cases with /case. /help shows the rest.",
        f"⚠️ {HIDDEN}" if sees_all is False else None,
        buttons=[[turn.link("Join", "join")]],
    )
    turn.wakes.add("news")


def start(turn: Turn) -> None:
    """A link's payload is only a shortcut: anyone can type it, so it passes the same checks."""
    payload, turn.text, turn.arguments = turn.text.strip(), "", []
    route = declared().commands.get(payload)
    if _is_claim(turn.incoming):
        _claim(turn, payload.removeprefix(CLAIM))
    elif not turn.private:
        turn.say("Join the team in private chat.", buttons=[[turn.link("Join", "join")]])
    elif route and opens_by_link(payload):
        route.check_role(turn)
        route.handler(turn)
    elif not (payload in ("draft", "") and case.resume(turn)):
        _welcome(turn)


def _is_claim(incoming: Incoming) -> bool:
    return incoming.private and not incoming.edited and incoming.content.text.startswith(CLAIM)


def _claim(turn: Turn, token: str) -> None:
    if not team.spend_claim(turn.session, token):
        raise Refused("That link has been used or replaced. Ask an owner to add you.")
    team.set_role(members.enrol(turn.session, turn.services, turn.incoming), Role.OWNER)
    turn.say(html.bold("You are this bot's owner now."), _NEXT_SET_UP)


def _welcome(turn: Turn) -> None:
    ready = "Add a case with /case, score answers with /score, or see /report. /help has more."
    turn.say(
        html.bold("Welcome, you are on the team."),
        "I tell you whether to trust an AI tool: it answers your own solved cases, and you score "
        "the answers blind.",
        ready if team.groups(turn.reader) else _NEXT_SET_UP,
    )


def show_team(turn: Turn) -> None:
    _show_page(turn, (turn.optional_number() or 0) if turn.incoming.query_id else 0)


def change_member(turn: Turn) -> None:
    everyone = {str(member.user_id): member for member in team.members(turn.session)}
    member = everyone[turn.choice(0, everyone)]
    team.check_may_change(member, turn.user_id, turn.services.settings.owners)
    if turn.word(1) == "show":
        _offer(turn, member)
        return
    role = turn.choice(1, Role)
    if role is not team.role_of(member) and role in _TOLD:
        turn.say(_TOLD[role], to=outbox.private(member.user_id))
    team.set_role(member, role)
    _show_page(turn, 0)


def _show_page(turn: Turn, start: int) -> None:
    everyone = team.members(turn.session)
    owners = team.owners(turn.session, turn.services.settings.owners)
    page = everyone[start : start + _PAGE]
    choices = [button(member.name or "?", "member", member.user_id, "show") for member in page]
    if start + _PAGE < len(everyone):
        choices.append(button("More", "team", start + _PAGE))
    turn.show(
        html.lines(html.bold("The team"), *(_describe(m, m.user_id in owners) for m in page)),
        "Tap a name to make an owner or remove a member.",
        buttons=html.rows(choices),
    )


def _offer(turn: Turn, member: Member) -> None:
    choices = [
        button(label, "member", member.user_id, role)
        for role, label in _CHOICES.items()
        if role is not team.role_of(member)
    ]
    turn.show(
        _describe(member, member.owner),
        "A removed member can see and do nothing here. Their scores stay.",
        buttons=[choices, [button("Back", "team")]],
    )


def _describe(member: Member, owner: bool) -> str:
    facts = {
        "owner": owner,
        "removed": member.removed,
        "left the group": not member.present,
        "has blocked me": not member.reachable,
    }
    held = [fact for fact, true in facts.items() if true]
    return f"{member.name} ({', '.join(held)})" if held else member.name


COMMANDS = {
    "setup": Route(setup, "Make this a group of the team", "group", owner=True),
    "start": Route(start, "Join the team", for_anyone=_is_claim),
    "team": Route(show_team, "Add owners, remove members", "private", owner=True),
}
BUTTONS = {
    "team": Route(show_team, where="private", owner=True),
    "member": Route(change_member, where="private", owner=True),
}
