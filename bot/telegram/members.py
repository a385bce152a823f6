"""Who may use the bot, and keeping the team's records in step with Telegram."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from sqlmodel import Session, SQLModel, col, delete, update
from telegram import Bot, Update, User
from telegram.error import BadRequest, ChatMigrated, Forbidden

from bot.services import Services
from bot.telegram.api import is_in
from bot.telegram.incoming import Incoming
from db.tables.chat import Exchange, Outgoing, PasteEnd, SentMessage
from db.tables.team import Group, Member
from trial import team
from trial.text import clean, excerpts

Change = Callable[[Session], None]

_ANONYMOUS = "I cannot tell who sent that. Turn off “Remain anonymous” and send it as yourself."
_NOT_SET_UP = "This group is not set up. Only an owner of this bot can do that, with /setup."
_REMOVED = (
    "This bot is only for members of its team, and an owner has removed you. "
    "An owner can take you back with /team."
)
_STRANGER = (
    "This bot is only for members of its team. Join the team's group, then send /start again. "
    "Your Telegram id is {}."
)


class Standing(NamedTuple):
    """What the sender of an update may do, in the chat where they sent it."""

    refusal: str | None  # why they may do nothing
    guarded: bool = False  # a secret of theirs is the team's, even in a message that is refused
    owner: bool = False


class Doorkeeper:
    """Telegram is asked each time, so that leaving the group ends a membership at once."""

    def __init__(self, services: Services, bot: Bot) -> None:
        self._services, self._database, self._bot = services, services.database, bot
        self._confirmed: dict[int, float] = {}  # when each person was last seen in a group

    async def standing(self, incoming: Incoming, fetched: float) -> Standing:
        """`fetched` is when the update came in, on the monotonic clock."""
        groups, member = await self._database.look(_groups_and_member, incoming.user_id)
        in_team_chat = incoming.private or incoming.chat_id in groups
        if incoming.anonymous:
            return Standing(_ANONYMOUS, guarded=in_team_chat)
        is_named = incoming.user_id in self._services.settings.owners
        if member and member.removed and not is_named:
            return Standing(_REMOVED if in_team_chat else _NOT_SET_UP)
        owner = is_named or bool(member and member.owner)
        # The first owner has no group yet, and must be able to set one up.
        needs_no_group = is_named or (owner and not groups)
        present = needs_no_group or await self._is_present(incoming, groups, fetched)
        if present and incoming.private and not (member and member.reachable and member.present):
            await self._database.change(enrol, self._services, incoming)
        elif member and member.present != present:
            await self._database.change(_note, incoming.user_id, present=present)
        if not (in_team_chat or (owner and present and incoming.command == "setup")):
            return Standing(_NOT_SET_UP, guarded=present)
        if not present:
            return Standing(_STRANGER.format(incoming.user_id))
        return Standing(None, guarded=True, owner=owner)

    async def _is_present(self, incoming: Incoming, groups: list[int], fetched: float) -> bool:
        posted = incoming.chat_id in groups and not incoming.query_id
        if posted and not incoming.command:
            return True
        # One answer holds for all that the person had sent by then, which tames a flood.
        if self._confirmed.get(incoming.user_id, 0) > fetched:
            return True
        asked = time.monotonic()
        for chat_id in [incoming.chat_id] if posted else groups:
            # A bot that is no admin may get no answer. Deny then, unless they just posted there.
            if await self._ask(chat_id, incoming.user_id, otherwise=posted):
                self._confirmed[incoming.user_id] = asked
                return True
        return False

    async def _ask(self, chat_id: int, user_id: int, *, otherwise: bool) -> bool:
        try:
            return is_in(await self._bot.get_chat_member(chat_id, user_id))
        except ChatMigrated as moved:
            return await self._ask(moved.new_chat_id, user_id, otherwise=otherwise)
        except (BadRequest, Forbidden):
            return otherwise


def _groups_and_member(session: Session, user_id: int) -> tuple[list[int], Member | None]:
    return [group.chat_id for group in team.groups(session)], session.get(Member, user_id)


def enrol(session: Session, services: Services, incoming: Incoming) -> Member:
    """Writing to the bot in private is what joins: from then on it can write back."""
    member = session.get(Member, incoming.user_id) or Member(user_id=incoming.user_id, name="")
    member.name = excerpts.one_line(services.scrubber.scrub(clean(incoming.user_name)), 40)
    member.present = member.reachable = True
    session.add(member)
    return member


def change_in(update: Update, bot_id: int) -> Change | None:
    """What an update says about who is where, if anything."""
    if changed := update.my_chat_member or update.chat_member:
        chat_id, member = changed.chat.id, changed.new_chat_member
        if member.user.id == bot_id:
            return partial(note_reachable, chat_id=chat_id, reachable=is_in(member))
        return partial(_came_or_went, chat_id, [member.user], is_in(member))
    if (message := update.message) is None:
        return None
    if message.migrate_to_chat_id:
        return partial(move_group, old=message.chat_id, new=message.migrate_to_chat_id)
    if message.migrate_from_chat_id:
        return partial(move_group, old=message.migrate_from_chat_id, new=message.chat_id)
    if message.left_chat_member:
        return partial(_came_or_went, message.chat_id, [message.left_chat_member], False)
    if message.new_chat_members:
        return partial(_came_or_went, message.chat_id, message.new_chat_members, True)
    return None


def _came_or_went(chat_id: int, people: Sequence[User], present: bool, session: Session) -> None:
    # Someone who is still in another of the groups counts again with their next message.
    if team.group(session, chat_id):
        for person in people:
            _note(session, person.id, present=present)


def _note(session: Session, /, user_id: int, **facts: bool) -> None:
    session.exec(update(Member).filter_by(user_id=user_id).values(**facts))


def note_reachable(session: Session, chat_id: int, *, reachable: bool) -> None:
    """A person can block the bot, and a group can throw it out."""
    _note(session, chat_id, reachable=reachable)
    session.exec(update(Group).filter_by(chat_id=chat_id).values(present=reachable))


def move_group(session: Session, old: int, new: int) -> None:
    """Follow a group that became a supergroup. Telegram tells of it twice."""
    group = team.group(session, old)
    if group is None:
        return
    if team.group(session, new):
        session.delete(group)
        return
    # Message ids start again in the new chat, so nothing may point at the old ones.
    session.exec(delete(Exchange).where(col(Exchange.chat_id) == old, ~col(Exchange.pending)))
    session.exec(update(Exchange).filter_by(chat_id=old).values(message_id=0, parent_id=None))
    for table in (SentMessage, PasteEnd):
        session.exec(delete(table).filter_by(chat_id=old))
    group.present = True
    session.flush()
    move_rows(session, old, new)


def move_rows(session: Session, old: int, new: int) -> None:
    for table in SQLModel.metadata.tables.values():
        # Waiting messages keep their lane, and are redirected when Telegram refuses them.
        if "chat_id" in table.c and table.name != Outgoing.__tablename__:
            session.connection().execute(update(table).filter_by(chat_id=old).values(chat_id=new))
