"""/team: making owners and removing members."""

from bot.telegram import html
from bot.telegram.html import button
from bot.telegram.route import Route
from bot.telegram.turn import STALE, Turn
from db.tables.base import GENERAL_TOPIC
from db.tables.team import Member
from trial import team
from trial.errors import Refused
from trial.team import Role
from usher.topics import Topic

_PAGE = 40
_CHOICES = {Role.OWNER: "Make owner", Role.MEMBER: "Make member", Role.REMOVED: "Remove"}
_TOLD = {
    Role.OWNER: "You are an owner now: you can plan and lock trials, and manage the team. "
    "/help lists what is new.",
    Role.MEMBER: "An owner has made you a member of the team. /help shows what you can do.",
}


def show_team(turn: Turn) -> None:
    _show_page(turn, (turn.optional_number() or 0) if turn.incoming.query_id else 0)


def change_member(turn: Turn) -> None:
    wanted, action = turn.word(0), turn.word(1)
    member = next((m for m in team.members(turn.session) if str(m.user_id) == wanted), None)
    if member is None or action not in ("show", *_CHOICES):
        raise Refused(STALE)
    team.check_may_change(member, turn.user_id, turn.services.settings.owners)
    if action == "show":
        _offer(turn, member)
        return
    role = Role(action)
    if role is not team.role_of(member) and role in _TOLD:
        turn.say(_TOLD[role], to=Topic(member.user_id, GENERAL_TOPIC))
    team.set_role(member, role)
    _show_page(turn, 0)


def _show_page(turn: Turn, start: int) -> None:
    members = team.members(turn.session)
    owners = team.owners(turn.session, turn.services.settings.owners)
    page = members[start : start + _PAGE]
    choices = [button(member.name or "?", "member", member.user_id, "show") for member in page]
    if start + _PAGE < len(members):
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
    "team": Route(show_team, "Add owners, remove members", "private", owner=True, example="/team")
}
BUTTONS = {
    "team": Route(show_team, where="private", owner=True),
    "member": Route(change_member, where="private", owner=True),
}
