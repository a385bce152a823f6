"""Messages wait in the database, so that one is sent if and only if its change was saved."""

import secrets
from collections.abc import Collection, Iterable, Sequence
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import bindparam
from sqlmodel import Session, col, delete, func, insert, or_, select, update

from bot.telegram import html
from bot.telegram.html import Keyboard
from db.tables.base import GENERAL_TOPIC
from db.tables.chat import Action, Outgoing, SentMessage
from db.tables.trials import Trial
from trial import team
from usher.topics import Topic

_SET_ASIDE = timedelta(minutes=5)
_FLOOD = 20  # replies waiting for one person: all that Telegram lets a group have in a minute
_ADD = insert(Outgoing)
_SUPERSEDED = delete(Outgoing).filter_by(chat_id=bindparam("chat"), subject=bindparam("subject"))
_SENT = delete(Outgoing).filter_by(id=bindparam("row"))
# A time too far ahead means that the clock was set back.
_IS_DUE = or_(
    col(Outgoing.retry_at).is_(None),
    ~col(Outgoing.retry_at).between(bindparam("now"), bindparam("latest")),
)
_IN_CHAT = col(Outgoing.chat_id) == bindparam("chat")
_FLOODING = (
    select(Outgoing.user_id)
    .where(_IN_CHAT, col(Outgoing.retry_at).is_(None))
    .group_by(col(Outgoing.user_id))
    .having(func.count(col(Outgoing.batch).distinct()) > _FLOOD)
    .correlate(None)
)
_NEXT = (
    select(Outgoing.id)
    .where(_IN_CHAT, _IS_DUE)
    .order_by(col(Outgoing.user_id).in_(_FLOODING), col(Outgoing.id))
    .limit(1)
)


def home(session: Session, trial: Trial) -> Topic | None:
    """Where a trial was locked, or else the team's first group."""
    groups = [group.chat_id for group in team.groups(session)]
    if trial.chat_id and trial.chat_id in groups:
        return Topic(trial.chat_id, trial.topic_id)
    return Topic(groups[0], GENERAL_TOPIC) if groups else None


def private(user_id: int) -> Topic:
    return Topic(user_id, GENERAL_TOPIC)


def home_and_owners(session: Session, trial: Trial, configured: Collection[int]) -> list[Topic]:
    """For trouble: the group should know of it, and an owner has to act."""
    owners = team.owners(session, configured)
    in_private = [private(m.user_id) for m in team.judges(session) if m.user_id in owners]
    group = home(session, trial)
    return [group, *in_private] if group else in_private


def messages(
    to: Topic, *blocks: str | None, buttons: Keyboard | None = None, **more: Any
) -> list[Outgoing]:
    """As many as the text needs, with the buttons on the last."""
    parts = [Outgoing(**to._asdict(), text=str(text), **more) for text in html.pack(blocks)]
    parts[-1].buttons = buttons or []
    return parts


def file(to: Topic, name: str, content: bytes, caption: str = "", **more: Any) -> Outgoing:
    action = Action.PHOTO if name.endswith(".png") else Action.DOCUMENT
    text = str(html.lines(caption))
    return Outgoing(**to._asdict(), action=action, file_name=name, file=content, text=text, **more)


def queue(session: Session, outgoing: Iterable[Outgoing]) -> None:
    """Add messages as one batch, whose order nothing changes."""
    waiting, batch = list(outgoing), secrets.token_hex(8)
    for chat_id, subject in {(row.chat_id, row.subject) for row in waiting if row.subject}:
        session.connection().execute(_SUPERSEDED, {"chat": chat_id, "subject": subject})
    if waiting:
        rows = [
            row.model_dump(exclude={"id"}, warnings=False) | {"batch": batch} for row in waiting
        ]
        session.connection().execute(_ADD, rows)


def tell(
    session: Session, chats: Iterable[Topic], *blocks: str | None, buttons: Keyboard | None = None
) -> None:
    """Queue the same news for each of these."""
    queue(session, [part for to in chats for part in messages(to, *blocks, buttons=buttons)])


def waiting_chats(session: Session, now: datetime) -> Sequence[int]:
    chats = select(Outgoing.chat_id).where(_IS_DUE).distinct()
    return session.exec(chats, params=_times(now)).all()


def next_in(session: Session, chat_id: int, now: datetime) -> Outgoing | None:
    """The oldest, but the replies to someone who floods a group with commands come last."""
    row_id = session.exec(_NEXT, params={"chat": chat_id, **_times(now)}).first()
    return session.get(Outgoing, row_id) if row_id else None


def holds_up_others(session: Session, message: Outgoing) -> bool:
    later = select(Outgoing.id).filter_by(chat_id=message.chat_id, retry_at=None)
    return session.exec(later.where(Outgoing.batch != message.batch)).first() is not None


def set_aside(session: Session, message: Outgoing, now: datetime) -> None:
    """With the rest of its batch, so that a card's buttons never come before the card."""
    batch = update(Outgoing).filter_by(chat_id=message.chat_id, batch=message.batch)
    session.exec(batch.values(retry_at=now + _SET_ASIDE))


def take_out(
    session: Session,
    message: Outgoing,
    sent_id: int | None,
    instead: Sequence[Outgoing],
    now: datetime,
) -> None:
    """`sent_id` is None if Telegram will never take the message. Others may go `instead`."""
    session.connection().execute(_SENT, {"row": message.id})
    queue(session, instead)
    if sent_id and message.on_reply:
        session.merge(
            SentMessage(
                chat_id=message.chat_id, message_id=sent_id, on_reply=message.on_reply, at=now
            )
        )


def on_reply_to(session: Session, chat_id: int, message_id: int) -> str | None:
    """What was asked for when that message of the bot's was queued."""
    sent = session.get(SentMessage, (chat_id, message_id))
    return sent.on_reply if sent else None


def first_sent(session: Session, chat_id: int, on_reply: str) -> int | None:
    ids = select(func.min(SentMessage.message_id)).filter_by(chat_id=chat_id, on_reply=on_reply)
    return session.exec(ids).one()


def _times(now: datetime) -> dict[str, datetime]:
    return {"now": now, "latest": now + 2 * _SET_ASIDE}
