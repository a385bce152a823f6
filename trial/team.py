"""Who is on the team."""

import hashlib
import secrets
from collections.abc import Collection, Sequence

from sqlmodel import Session, col, delete, select

from db.tables.team import Claim, Group, Member

_GROUPS = select(Group).filter_by(present=True).order_by(col(Group.id))


def groups(session: Session) -> Sequence[Group]:
    """Those that the bot is in, the first one first."""
    return session.exec(_GROUPS).all()


def group(session: Session, chat_id: int) -> Group | None:
    return session.exec(select(Group).where(Group.chat_id == chat_id)).first()


def members(session: Session) -> Sequence[Member]:
    return session.exec(select(Member).order_by(col(Member.name), col(Member.user_id))).all()


def judges(session: Session) -> list[Member]:
    """Those who could be given a card now."""
    return [m for m in members(session) if m.present and m.reachable and not m.removed]


def owners(session: Session, configured: Collection[int]) -> set[int]:
    return {*configured, *(m.user_id for m in members(session) if m.owner and not m.removed)}


def new_claim(session: Session) -> str:
    """A token that makes its first bearer an owner. It replaces any earlier one."""
    token = secrets.token_urlsafe(24)
    session.exec(delete(Claim))
    session.add(Claim(digest=_digest(token)))
    return token


def is_claim(session: Session, token: str) -> bool:
    return session.get(Claim, _digest(token)) is not None


def spend_claim(session: Session, token: str) -> bool:
    valid = is_claim(session, token)
    if valid:
        session.exec(delete(Claim))
    return valid


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()
