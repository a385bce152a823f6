"""The stored questions and answers of /ask, and the conversations that they form."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from sqlmodel import Session, col, delete, func, select, update

from bot.services import Services
from bot.telegram import html, outbox
from bot.telegram.turn import Turn
from db.tables.chat import Exchange, Outgoing, SentMessage
from trial.errors import Refused
from usher.signals import MISS_WINDOW
from usher.topics import Topic
from usher.usher import LATELY

REPLY_ROUTE = "ask"
UNANSWERED_ROUTE = "asked"  # of a notice that stands where the answer is yet to come
WRONG_ROUTE = "wrong"
_MAX_WAITING = 5  # questions of one member
_HISTORY = 10
_CLOCKS_DIFFER = timedelta(hours=1)  # ours and Telegram's, at most
_QUICK = timedelta(seconds=10)  # after which people are told that the tool is still working


class Conversation(NamedTuple):
    history: list[tuple[str, str]]  # earlier questions and their answers, oldest first
    question: str


def tool_to_ask(services: Services, parent: Exchange | None) -> str | None:
    """The one that has answered so far, else the team's own. None if it has no AI tool."""
    tools = services.toolbox.settings
    own = (name for name, tool in tools.items() if tool.kind not in ("baseline", "manual"))
    if parent and parent.tool in tools:
        return parent.tool
    return services.settings.usher.tool or next(own, None)


def add(turn: Turn, text: str, parent: Exchange | None, tool: str | None) -> Exchange:
    """Store a person's scrubbed turn. With a `tool`, the relay then puts it to that."""
    waiting = (
        select(func.count()).select_from(Exchange).filter_by(pending=True, user_id=turn.user_id)
    )
    if tool and turn.session.exec(waiting).one() >= _MAX_WAITING:
        raise Refused(
            f"You have {_MAX_WAITING} questions waiting. Ask again when they are answered."
        )
    exchange = Exchange(
        **turn.here._asdict(),
        message_id=turn.incoming.content.message_id,
        user_id=turn.user_id,
        tool=tool or "",
        pending=tool is not None,
        asked_at=turn.now,
        parent_id=parent.id if parent else None,
        question=text,
    )
    turn.session.add(exchange)
    turn.session.flush()
    turn.wakes.add("questions")
    return exchange


def add_relayed(
    session: Session, topic: Topic, text: str, sent: list[int], now: datetime, *, genuine: bool
) -> None:
    """A message that was sent for an outside tool, so that a reply to it has its context."""
    question, answer = ("", text) if genuine else (text, "")
    exchange = Exchange(
        **topic._asdict(),
        message_id=0,
        user_id=0,
        tool="",
        asked_at=now,
        pending=False,
        question=question,
        answer=answer,
    )
    session.add(exchange)
    session.flush()
    for message_id in sent:
        session.merge(
            SentMessage(
                chat_id=topic.chat_id, message_id=message_id, on_reply=on_reply(exchange), at=now
            )
        )


def on_reply(exchange: Exchange) -> str:
    return html.data(REPLY_ROUTE, exchange.id)


def is_answer(message: Outgoing) -> bool:
    return (message.on_reply or "").partition(":")[0] == REPLY_ROUTE


def answered_in(session: Session, chat_id: int, message_id: int) -> Exchange | None:
    """The exchange whose answer, or whose error, that message of the bot's holds."""
    route, _, number = (outbox.on_reply_to(session, chat_id, message_id) or "").partition(":")
    return session.get(Exchange, int(number)) if route == REPLY_ROUTE else None


def replied_to(turn: Turn) -> Exchange | None:
    """The exchange whose answer the person's message replies to."""
    replied = turn.incoming.replied
    if replied is None or replied.sender_id != turn.bot.id:
        return None
    return answered_in(turn.reader, turn.here.chat_id, replied.message_id)


def asked_in(session: Session, topic: Topic, message_id: int, at: datetime) -> Exchange | None:
    """The exchange that a person's message, sent `at` that time, has become."""
    same = select(Exchange).filter_by(**topic._asdict(), message_id=message_id)
    return session.exec(same.where(Exchange.asked_at >= at - _CLOCKS_DIFFER)).first()


def last_answered(
    session: Session, topic: Topic, now: datetime, asker: int | None = None
) -> Exchange | None:
    """What a correction that replies to nothing is about, if an answer came lately."""
    answered = select(Exchange).filter_by(**topic._asdict()).where(Exchange.answer != "")
    if asker is not None:
        answered = answered.filter_by(user_id=asker)
    lately = answered.where(Exchange.asked_at > now - (LATELY if asker is None else MISS_WINDOW))
    return session.exec(lately.order_by(col(Exchange.id).desc()).limit(1)).first()


def pending(session: Session) -> Sequence[Exchange]:
    oldest = select(Exchange).filter_by(pending=True).order_by(col(Exchange.id))
    return session.exec(oldest.limit(256)).all()


def conversation(session: Session, exchange_id: int) -> Conversation | None:
    """What to put to the tool. None once it has been answered."""
    exchange = session.get(Exchange, exchange_id)
    if exchange is None or not exchange.pending:
        return None
    return seen_by_tool(session, exchange)


def seen_by_tool(session: Session, exchange: Exchange) -> Conversation:
    chain = [exchange]
    while chain[0].parent_id and len(chain) <= _HISTORY:
        if (parent := session.get(Exchange, chain[0].parent_id)) is None:
            break
        chain.insert(0, parent)
    # Model APIs refuse an empty turn, so half an exchange leads into the next question.
    history, unanswered = [], []
    for each in chain:
        unanswered.append(each.question or each.answer or "")
        if each.question and each.answer and each is not exchange:
            history.append(("\n\n".join(unanswered), each.answer))
            unanswered = []
    return Conversation(history, "\n\n".join(unanswered))


def is_overdue(exchange: Exchange, now: datetime) -> bool:
    return not exchange.told_to_wait and now - exchange.asked_at > _QUICK


def mark_told_to_wait(session: Session, exchange_id: int) -> bool:
    """False if it has been answered meanwhile."""
    untold = update(Exchange).filter_by(id=exchange_id, pending=True, told_to_wait=False)
    return bool(session.exec(untold.values(told_to_wait=True)).rowcount)


def delivered(session: Session) -> list[tuple[Exchange, datetime | None]]:
    """Those whose answer has left the outbox, each with when: None if Telegram refused it."""
    found = []
    for exchange in session.exec(select(Exchange).filter_by(unheard=True)).all():
        route = on_reply(exchange)
        if session.exec(select(Outgoing.id).filter_by(on_reply=route)).first() is None:
            sent = select(SentMessage).filter_by(on_reply=route).order_by(col(SentMessage.at))
            first = session.exec(sent).first()
            found.append((exchange, first.at if first else None))
    return found


def mark_heard(session: Session, exchange_id: int) -> None:
    session.exec(update(Exchange).filter_by(id=exchange_id).values(unheard=False))


def mark_correction(session: Session, exchange_id: int) -> None:
    session.exec(update(Exchange).filter_by(id=exchange_id).values(corrects=True))


def prune(session: Session, before: datetime) -> None:
    session.exec(delete(Exchange).where(col(Exchange.asked_at) < before))
