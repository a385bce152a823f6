"""What the usher hears of a group's talk, after it has been handled."""

import zlib
from datetime import datetime, timedelta

from sqlmodel import select

from bot.chat import ask, corrections
from bot.services import Services
from bot.telegram.incoming import Content, Incoming
from db.tables.chat import Exchange
from trial import team
from trial.text import clean
from usher.usher import LATELY, Addressee

_CLOCKS_DIFFER = timedelta(hours=1)  # ours and Telegram's, at most


def hear(services: Services, incoming: Incoming, bot_id: int) -> None:
    """Never raises."""
    if not services.settings.usher.enabled:
        return
    with services.usher_guard():
        content, replied = incoming.content, incoming.replied
        bots = services.settings.usher.bots
        if content.bot_name in bots:
            with services.database.read() as session:
                ours = team.group(session, incoming.chat_id)
            if ours:
                _reply(services, incoming, content, replied.text if replied else None)
        elif (
            content.bot_name is None
            and not incoming.edited
            and incoming.command in (None, "ask", "correct")
        ):
            # Telegram may hide the bot's message, and still show it under a person's reply.
            if replied and replied.message_id and replied.bot_name in bots:
                _reply(services, incoming, replied, None)
            _message(services, incoming, bot_id)


def _message(services: Services, incoming: Incoming, bot_id: int) -> None:
    content, topic = incoming.content, incoming.topic
    same = select(Exchange).filter_by(**topic._asdict(), message_id=content.message_id)
    with services.database.read() as session:
        # If it went to the tool, that has all of it: files and the message replied to as well.
        stored = session.exec(same.where(Exchange.asked_at >= content.at - _CLOCKS_DIFFER)).first()
        answered = ask.replied_to(session, incoming, bot_id)
        last = ask.last_answered(session, topic, services.clock.now() - LATELY)
        if stored and stored.corrects and stored.parent_id:
            answered = session.get(Exchange, stored.parent_id)
    text = stored.question if stored else content.text
    if not text.strip():
        return
    if not stored and (asked := answered or last):  # talk may repeat the question's password
        text = services.scrubber.about(asked.question).scrub(clean(text))
    to, answer = _addressee(services, incoming, answered)
    seen = services.usher.see_message(
        topic,
        text,
        at=_time(services, content),
        key=incoming.key,
        to=to,
        answer=answer,
        question=answered.question if answered else None,
        correction=incoming.command == "correct",
        own_words=content.text,
    )
    wrong = last if to is Addressee.NOBODY else answered
    if seen.correction and wrong and incoming.command != "correct":  # which has seen to it
        with services.database.read() as session:
            candidate = corrections.as_candidate(session, services, wrong, text)
        if candidate:
            with services.database.write() as session:
                corrections.offer(session, candidate)


def _addressee(
    services: Services, incoming: Incoming, answered: Exchange | None
) -> tuple[Addressee, str | None]:
    """With the answer that it replies to. Errors, reports and proxied text are not the tool's."""
    replied = incoming.replied
    if answered and answered.answer:
        return Addressee.TOOL, answered.answer
    if replied is None:
        return Addressee.NOBODY, None
    if replied.bot_name in services.settings.usher.bots:
        return Addressee.TOOL, replied.text
    return Addressee.OTHER, None


def _reply(services: Services, incoming: Incoming, reply: Content, question: str | None) -> None:
    if reply.text.strip():
        # With the text in the key, a reply that is streamed by edits is heard when it is whole.
        key = f"{incoming.chat_id}:{reply.message_id}:{zlib.crc32(reply.text.encode())}"
        at = _time(services, reply)
        services.usher.see_reply(incoming.topic, reply.text, at=at, key=key, question=question)


def _time(services: Services, content: Content) -> datetime:
    """Telegram gives whole seconds. Within its second, a message is placed by its arrival."""
    return min(max(services.clock.now(), content.at), content.at + timedelta(seconds=0.999999))


LISTENERS = [hear]
