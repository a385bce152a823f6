"""Putting /ask questions to a tool, beside the rest of the chat. A restart asks again.

An answer leaves through the outbox, and the usher hears it once it has been delivered.
"""

import asyncio
import logging
from collections.abc import Iterator, Sequence
from contextlib import aclosing
from datetime import datetime, timedelta
from typing import NamedTuple

from sqlalchemy.exc import DBAPIError
from sqlmodel import Session, col, func, select, update
from telegram import Bot

from bot.chat import ask
from bot.report import in_chat
from bot.services import Services
from bot.telegram import html, outbox
from bot.telegram.api import shown_typing
from bot.telegram.outbox import Sender
from db.tables.chat import Exchange, Outgoing, SentMessage
from trial.errors import Refused
from trial.text import clean, excerpts
from trial.tools import ToolError
from usher.topics import Topic, topic_of

log = logging.getLogger(__name__)

_QUICK = timedelta(seconds=10)  # after which people are told that the tool is still working
_BROKE = "⚠️ Something went wrong on my side. The log has it; please tell an owner."


class ToolAnswer(NamedTuple):
    """Scrubbed."""

    text: str  # the tool's words
    notices: list[str]  # what the bot has to add
    actions: str = ""


class AskRelay:
    def __init__(self, services: Services, bot: Bot, sender: Sender) -> None:
        self._services, self._database = services, services.database
        self._bot, self._sender = bot, sender
        self.asking: dict[int, asyncio.Task[None]] = {}

    async def tick(self) -> None:
        busy, now = set(self.asking), self._services.clock.now()
        for exchange in await asyncio.to_thread(self._look):
            tool = self._services.toolbox.settings.get(exchange.tool)
            if exchange.id not in busy and len(self.asking) < (tool.concurrency if tool else 1):
                self.asking[exchange.id] = asyncio.create_task(self._answer(exchange))
            if not exchange.told_to_wait and now - exchange.asked_at > _QUICK:
                await self._database.change(_say_working, exchange.id)
                self._sender.wake([exchange.chat_id])

    async def say(self, topic: Topic, text: str, *, genuine: bool = True) -> list[int]:
        """Send an outside tool's scrubbed words now, and give the ids of the messages."""
        if len(text) > html.MOST_IN_CHAT:
            parts = [outbox.file(topic, "answer.txt", text.encode(), "The answer is long.")]
        else:
            parts = outbox.messages(topic, text)
        if genuine:
            self._add_wrong_button(parts)
        sent = [await self._sender.send_now(part) for part in parts]
        # It is stored as an exchange, so that a reply to it has its context.
        exchange = Exchange(
            **topic._asdict(),
            message_id=0,
            user_id=0,
            tool="",
            asked_at=self._services.clock.now(),
            pending=False,
            question="" if genuine else text,
            answer=text if genuine else "",
        )
        try:
            await self._database.change(_store_sent, exchange, sent)
        except DBAPIError as error:  # it has been sent, so the caller must not send it again
            log.warning("Cannot store a relayed message: %s", error.orig)
        return sent

    def _look(self) -> Sequence[Exchange]:
        """Tell the usher of the answers that have been delivered, and give the open questions."""
        with self._database.read() as session:
            delivered = list(_delivered(session))
            oldest = select(Exchange).filter_by(pending=True).order_by(col(Exchange.id))
            pending = session.exec(oldest.limit(256)).all()
        for exchange, at in delivered:
            # Only words that the tool wrote and people got are a genuine reply.
            if exchange.answer and at:
                with self._services.usher_guard():
                    self._services.usher.see_reply(
                        topic_of(exchange),
                        exchange.answer,
                        at=at,
                        key=_on_reply(exchange),
                        question=exchange.question,
                    )
            with self._database.write() as session:
                session.exec(update(Exchange).filter_by(id=exchange.id).values(unheard=False))
        return pending

    async def _answer(self, exchange: Exchange) -> None:
        try:
            while asked := await self._database.look(_open_question, exchange.id):
                try:
                    with shown_typing(self._bot, topic_of(exchange)):
                        answer = await self._ask(exchange, asked)
                except Exception:
                    log.exception("A question to %s broke", exchange.tool)
                    answer = ToolAnswer("", [_BROKE])
                # Given up, the question would be asked again and again.
                while not await asyncio.to_thread(self._finish, exchange, asked, answer):
                    await self._services.clock.sleep(2)
                self._sender.wake([exchange.chat_id])
        except DBAPIError as error:
            log.warning("Cannot read a question: %s", error.orig)
        finally:
            del self.asking[exchange.id]

    async def _ask(self, exchange: Exchange, conversation: ask.Conversation) -> ToolAnswer:
        try:
            async with aclosing(self._services.toolbox.open(exchange.tool)) as tool:
                reply = await tool.ask(conversation.question, conversation.history)
        except (ToolError, Refused) as error:
            [cause] = await self._scrub(exchange, str(error))
            again = "Reply to try again: it gets your question and that reply."
            return ToolAnswer("", [f"⚠️ {exchange.tool} gave no answer. {cause}\n{again}"])
        text, actions = await self._scrub(exchange, reply.text, reply.actions)
        notices = ["(Cut off at the output limit.)"] if reply.cut_off else []
        if not text:
            notices.append("(The answer has no text. Reply to try again.)")
        return ToolAnswer(text, notices, actions)

    async def _scrub(self, exchange: Exchange, *texts: str) -> list[str]:
        scrub = self._services.scrubber.about(exchange.question).for_output.scrub_together
        # With the question, so that a new secret does not get the number of one in there.
        _, *scrubbed = await asyncio.to_thread(scrub, exchange.question, *map(clean, texts))
        return [text.strip() for text in scrubbed]

    def _finish(self, exchange: Exchange, asked: ask.Conversation, answer: ToolAnswer) -> bool:
        """If the question was redacted meanwhile, it stays open: the answer may repeat the text."""
        messages = _rendered(topic_of(exchange), answer)
        if answer.text:
            self._add_wrong_button(messages)
        try:
            with self._database.write() as session:
                if _open_question(session, exchange.id) == asked:
                    stored = session.get_one(Exchange, exchange.id)
                    stored.pending, stored.answer, stored.unheard = False, answer.text, True
                    _queue(session, messages, exchange, ask.ANSWER_ROUTE)
        except DBAPIError as error:
            log.warning("Cannot store an answer yet: %s", error.orig)
            return False
        return True

    def _add_wrong_button(self, answer: list[Outgoing]) -> None:
        if self._services.settings.usher.enabled:
            answer[-1].buttons = [[html.button("Wrong", "wrong")]]


def _on_reply(exchange: Exchange) -> str:
    return html.data(ask.ANSWER_ROUTE, exchange.id)


def _open_question(session: Session, exchange_id: int) -> ask.Conversation | None:
    exchange = session.get(Exchange, exchange_id)
    return ask.seen_by_tool(session, exchange) if exchange and exchange.pending else None


def _say_working(session: Session, exchange_id: int) -> None:
    exchange = session.get(Exchange, exchange_id)
    if exchange and exchange.pending:
        exchange.told_to_wait = True
        text = f"⏳ {exchange.tool} is still working on this. I will post its answer here."
        _queue(session, outbox.messages(topic_of(exchange), text), exchange, ask.UNANSWERED_ROUTE)


def _store_sent(session: Session, exchange: Exchange, message_ids: list[int]) -> None:
    session.add(exchange)
    session.flush()
    chat_id, route, at = exchange.chat_id, _on_reply(exchange), exchange.asked_at
    for message_id in message_ids:
        session.merge(SentMessage(chat_id=chat_id, message_id=message_id, on_reply=route, at=at))


def _delivered(session: Session) -> Iterator[tuple[Exchange, datetime | None]]:
    """Those whose answer has left the outbox, each with when: None if Telegram refused it."""
    for exchange in session.exec(select(Exchange).filter_by(unheard=True)).all():
        route = _on_reply(exchange)
        if session.exec(select(Outgoing.id).filter_by(on_reply=route)).first() is None:
            first_sent = select(func.min(SentMessage.at)).filter_by(on_reply=route)
            yield exchange, session.exec(first_sent).one()


def _rendered(topic: Topic, answer: ToolAnswer) -> list[Outgoing]:
    if len(answer.text) + len(answer.actions) > html.MOST_IN_CHAT:
        whole = answer.text + (f"\n\nActions:\n{answer.actions}" if answer.actions else "")
        beginning = in_chat.markdown(excerpts.cut(whole, html.MOST_IN_CHAT // 3))
        caption = "The answer is long. That is its beginning; this file has all of it."
        return [
            *outbox.messages(topic, *beginning, *answer.notices),
            outbox.file(topic, "answer.txt", whole.encode(), caption),
        ]
    actions = answer.actions and html.lines("Actions:", in_chat.code(answer.actions))
    return outbox.messages(topic, *in_chat.markdown(answer.text), actions, *answer.notices)


def _queue(session: Session, messages: list[Outgoing], exchange: Exchange, route: str) -> None:
    """Under one subject, so that an unsent "still working" gives way to the answer."""
    messages[0].reply_to = exchange.message_id
    for message in messages:
        message.user_id, message.subject = exchange.user_id, _on_reply(exchange)
        message.on_reply = html.data(route, exchange.id)
    outbox.queue(session, messages)
