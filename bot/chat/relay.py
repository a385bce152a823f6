"""Putting /ask questions to a tool, beside the rest of the chat. A restart asks again.

An answer leaves through the outbox, and the usher hears it once it has been delivered.
"""

import asyncio
import logging
from collections.abc import Callable, Sequence
from contextlib import aclosing
from functools import partial
from typing import NamedTuple

from sqlalchemy.exc import DBAPIError
from telegram import Bot

from bot.chat import exchanges
from bot.report import in_chat
from bot.services import Services
from bot.telegram import html, outbox
from bot.telegram.api import shown_typing
from bot.telegram.sender import Sender
from db.tables.chat import Exchange, Outgoing
from trial.errors import Refused
from trial.text import clean, excerpts
from trial.tools import Reply, ToolError
from usher.topics import Topic

log = logging.getLogger(__name__)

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
        busy = set(self.asking)
        for exchange in await asyncio.to_thread(self._look):
            tool = self._services.toolbox.settings.get(exchange.tool)
            if exchange.id not in busy and len(self.asking) < (tool.concurrency if tool else 1):
                self.asking[exchange.id] = asyncio.create_task(self._answer(exchange))
            if exchanges.is_overdue(exchange, self._services.clock.now()):
                await asyncio.to_thread(self._say_working, exchange)
                self._sender.wake([exchange.chat_id])

    async def say(self, topic: Topic, text: str, *, genuine: bool = True) -> list[int]:
        """Send an outside tool's scrubbed words now, and give the ids of the messages."""
        parts = _as_written(topic, text)
        if genuine:
            self._add_wrong_button(parts)
        sent = [await self._sender.send_now(part) for part in parts]

        def record() -> None:
            with self._database.write() as session:
                now = self._services.clock.now()
                exchanges.add_relayed(session, topic, text, sent, now, genuine=genuine)

        try:
            await asyncio.to_thread(record)
        except DBAPIError as error:  # it has been sent, so the caller must not send it again
            log.warning("Cannot store a relayed message: %s", error.orig)
        return sent

    def _look(self) -> Sequence[Exchange]:
        """Tell the usher of the answers that have been delivered, and give the open questions."""
        with self._database.read() as session:
            delivered, pending = exchanges.delivered(session), exchanges.pending(session)
        for exchange, at in delivered:
            # Only words that the tool wrote and people got are a genuine reply.
            if exchange.answer and at:
                with self._services.usher_guard():
                    self._services.usher.see_reply(
                        _topic_of(exchange),
                        exchange.answer,
                        at=at,
                        key=exchanges.on_reply(exchange),
                        question=exchange.question,
                    )
            with self._database.write() as session:
                exchanges.mark_heard(session, exchange.id)
        return pending

    def _say_working(self, exchange: Exchange) -> None:
        with self._database.write() as session:
            if exchanges.mark_told_to_wait(session, exchange.id):
                text = f"⏳ {exchange.tool} is still working on this. I will post its answer here."
                on_reply = html.data(exchanges.UNANSWERED_ROUTE, exchange.id)
                notice = outbox.messages(_topic_of(exchange), text, on_reply=on_reply)
                outbox.queue(session, _addressed(notice, exchange))

    async def _answer(self, exchange: Exchange) -> None:
        try:
            while conversation := await asyncio.to_thread(self._conversation, exchange.id):
                try:
                    with shown_typing(self._bot, _topic_of(exchange)):
                        answer = await self._ask(exchange, conversation)
                except Exception:
                    log.exception("A question to %s broke", exchange.tool)
                    answer = ToolAnswer("", [_BROKE])
                await self._keep_trying(partial(self._finish, exchange, conversation, answer))
                self._sender.wake([exchange.chat_id])
        except DBAPIError as error:
            log.warning("Cannot read a question: %s", error.orig)
        finally:
            del self.asking[exchange.id]

    def _conversation(self, exchange_id: int) -> exchanges.Conversation | None:
        with self._database.read() as session:
            return exchanges.conversation(session, exchange_id)

    async def _ask(self, exchange: Exchange, conversation: exchanges.Conversation) -> ToolAnswer:
        try:
            async with aclosing(self._services.toolbox.open(exchange.tool)) as tool:
                reply = await tool.ask(conversation.question, conversation.history)
        except (ToolError, Refused) as error:
            [cause] = await self._scrub(exchange, str(error))
            again = "Reply to try again: it gets your question and that reply."
            return ToolAnswer("", [f"⚠️ {exchange.tool} gave no answer. {cause}\n{again}"])
        text, actions = await self._scrub(exchange, reply.text, reply.actions)
        return ToolAnswer(text, _notices(reply), actions)

    async def _scrub(self, exchange: Exchange, *texts: str) -> list[str]:
        scrub = self._services.scrubber.about(exchange.question).for_output.scrub_together
        # With the question, so that a new secret does not get the number of one in there.
        _, *scrubbed = await asyncio.to_thread(scrub, exchange.question, *map(clean, texts))
        return [text.strip() for text in scrubbed]

    def _finish(
        self, exchange: Exchange, asked: exchanges.Conversation, answer: ToolAnswer
    ) -> None:
        """If the question was redacted meanwhile, it stays open: the answer may repeat the text."""
        messages = _rendered(_topic_of(exchange), answer)
        if answer.text:
            self._add_wrong_button(messages)
        for message in messages:
            message.on_reply = exchanges.on_reply(exchange)
        with self._database.write() as session:
            if exchanges.conversation(session, exchange.id) == asked:
                stored = session.get_one(Exchange, exchange.id)
                stored.pending, stored.answer, stored.unheard = False, answer.text, True
                outbox.queue(session, _addressed(messages, exchange))

    def _add_wrong_button(self, answer: list[Outgoing]) -> None:
        if self._services.settings.usher.enabled:
            answer[-1].buttons = [[html.button("Wrong", exchanges.WRONG_ROUTE)]]

    async def _keep_trying(self, store: Callable[[], None]) -> None:
        while True:  # given up, the question would be asked again and again
            try:
                return await asyncio.to_thread(store)
            except DBAPIError as error:
                log.warning("Cannot store an answer yet: %s", error.orig)
                await self._services.clock.sleep(2)


def _topic_of(exchange: Exchange) -> Topic:
    return Topic(exchange.chat_id, exchange.topic_id)


def _notices(reply: Reply) -> list[str]:
    notices = ["(Cut off at the output limit.)"] if reply.cut_off else []
    if not reply.text.strip():
        notices.append("(The answer has no text. Reply to try again.)")
    return notices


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


def _as_written(topic: Topic, text: str) -> list[Outgoing]:
    if len(text) > html.MOST_IN_CHAT:
        return [outbox.file(topic, "answer.txt", text.encode(), "The answer is long.")]
    return outbox.messages(topic, text)


def _addressed(messages: list[Outgoing], exchange: Exchange) -> list[Outgoing]:
    """An unsent "still working" gives way to the answer."""
    messages[0].reply_to = exchange.message_id
    for message in messages:
        message.user_id, message.subject = exchange.user_id, exchanges.on_reply(exchange)
    return messages
