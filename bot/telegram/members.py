"""Who may use the bot, and keeping the team's records in step with Telegram."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from sqlmodel import Session, SQLModel, col, delete, update
from telegram import Bot, Update
from telegram.error import BadRequest, ChatMigrated, Forbidden

from bot.services import Services
from bot.telegram.api import is_in
from bot.telegram.incoming import Incoming
from db.tables.chat import Exchange, Handled, Outgoing, PasteEnd, SentMessage
from db.tables.team import Member
from trial import team
from trial.team import Role
from trial.text import clean, excerpts

Change = Callable[[Session], None]


@dataclass(frozen=True)
class Standing:
    """What the database knows before an update is handled."""

    handled: Handled | None
    groups: list[int]
    member: Member | None


class Doorkeeper:
    """Telegram is asked each time, so that leaving the group ends a membership at once."""

    def __init__(self, services: Services, bot: Bot) -> None:
        self._services, self._bot = services, bot
        self._confirmed: dict[int, float] = {}

    def standing(self, incoming: Incoming) -> Standing:
        with self._services.database.read() as session:
            return Standing(
                handled=session.get(Handled, incoming.key),
                groups=[group.chat_id for group in team.groups(session)],
                member=session.get(Member, incoming.user_id),
            )

    async def role(self, incoming: Incoming, standing: Standing, fetched: float) -> Role:
        """`fetched` is when the update came in, on the monotonic clock."""
        member = standing.member
        if incoming.anonymous:
            return Role.STRANGER
        if incoming.user_id in self._services.settings.owners:
            role = Role.OWNER
        elif member and member.removed:
            return Role.REMOVED
        elif member and member.owner:
            # The first owner has no group yet, and must be able to set one up.
            there = not standing.groups or await self._is_present(incoming, standing, fetched)
            role = Role.OWNER if there else Role.STRANGER
        else:
            there = await self._is_present(incoming, standing, fetched)
            role = Role.MEMBER if there else Role.STRANGER
        present = role.is_on_team
        joins = present and incoming.private and not (member and member.reachable)
        if joins or (member and member.present != present):
            await asyncio.to_thread(self._record, incoming, present)
        return role

    async def _is_present(self, incoming: Incoming, standing: Standing, fetched: float) -> bool:
        posted = incoming.chat_id in standing.groups and not incoming.query_id
        if posted and not incoming.command:
            return True
        # One answer holds for all that the person had sent by then, which tames a flood.
        if self._confirmed.get(incoming.user_id, 0) > fetched:
            return True
        asked = time.monotonic()
        for chat_id in [incoming.chat_id] if posted else standing.groups:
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

    def _record(self, incoming: Incoming, present: bool) -> None:
        with self._services.database.write() as session:
            if incoming.private and present:
                enrol(session, self._services, incoming)
            else:
                note(session, incoming.user_id, present=present)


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
        chat, member = changed.chat, changed.new_chat_member
        if chat.type == "private":
            return partial(note, user_id=chat.id, reachable=is_in(member))
        if member.user.id == bot_id:
            return partial(note_group, chat_id=chat.id, present=is_in(member))
        return partial(_came_or_went, chat.id, [member.user.id], is_in(member))
    if (message := update.message) is None:
        return None
    if message.migrate_to_chat_id:
        return partial(move_group, old=message.chat_id, new=message.migrate_to_chat_id)
    if message.migrate_from_chat_id:
        return partial(move_group, old=message.migrate_from_chat_id, new=message.chat_id)
    if message.left_chat_member:
        return partial(_came_or_went, message.chat_id, [message.left_chat_member.id], False)
    if message.new_chat_members:
        people = [user.id for user in message.new_chat_members]
        return partial(_came_or_went, message.chat_id, people, True)
    return None


def _came_or_went(chat_id: int, people: list[int], present: bool, session: Session) -> None:
    # Someone who is still in another of the groups counts again with their next message.
    if team.group(session, chat_id):
        for user_id in people:
            note(session, user_id, present=present)


def note(session: Session, user_id: int, **facts: bool) -> None:
    if member := session.get(Member, user_id):
        member.sqlmodel_update(facts)


def note_group(session: Session, chat_id: int, *, present: bool) -> None:
    if group := team.group(session, chat_id):
        group.present = present


def note_unreachable(session: Session, chat_id: int) -> None:
    """A person who has blocked the bot, or a group that has thrown it out."""
    note(session, chat_id, reachable=False)
    note_group(session, chat_id, present=False)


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
