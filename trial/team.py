"""Who is on the team."""

import hashlib
import secrets
from collections.abc import Collection, Sequence
from enum import StrEnum

from sqlmodel import Session, col, delete, select

from db.tables.team import Claim, Group, Member
from trial.errors import Refused

_GROUPS = select(Group).filter_by(present=True).order_by(col(Group.id))


class Role(StrEnum):
    OWNER = "owner"
    MEMBER = "member"
    REMOVED = "removed"


def groups(session: Session) -> Sequence[Group]:
    """Those that the bot is in, the first one first."""
    return [each for each in session.exec(_GROUPS) if session.info["reaches"](each.chat_id)]


def group(session: Session, chat_id: int) -> Group | None:
    return session.exec(select(Group).where(Group.chat_id == chat_id)).first()


def add_group(session: Session, chat_id: int, title: str) -> None:
    added = group(session, chat_id) or Group(chat_id=chat_id, title=title)
    added.title, added.present = title, True
    session.add(added)


def members(session: Session) -> Sequence[Member]:
    everyone = session.exec(select(Member).order_by(col(Member.name), col(Member.user_id)))
    return [member for member in everyone if session.info["reaches"](member.user_id)]


def judges(session: Session) -> list[Member]:
    """Those who could be given a card now."""
    return [m for m in members(session) if m.present and m.reachable and not m.removed]


def owners(session: Session, configured: Collection[int]) -> set[int]:
    return {*configured, *(m.user_id for m in members(session) if m.owner and not m.removed)}


def role_of(member: Member) -> Role:
    if member.removed:
        return Role.REMOVED
    return Role.OWNER if member.owner else Role.MEMBER


def check_may_change(member: Member, by: int, configured_owners: Collection[int]) -> None:
    """Nobody changes their own role, so that a team always keeps an owner."""
    if member.user_id in configured_owners:
        raise Refused("That owner is named in the settings, and can be changed only there.")
    if member.user_id == by:
        raise Refused("You cannot change your own role. Ask another owner.")


def set_role(member: Member, role: Role) -> None:
    member.owner, member.removed = role is Role.OWNER, role is Role.REMOVED


def new_claim(session: Session) -> str:
    """A token that makes its first bearer an owner. It replaces any earlier one."""
    token = secrets.token_urlsafe(24)
    session.exec(delete(Claim))
    session.add(Claim(digest=_digest(token)))
    return token


def spend_claim(session: Session, token: str) -> bool:
    return bool(session.exec(delete(Claim).filter_by(digest=_digest(token))).rowcount)


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()
