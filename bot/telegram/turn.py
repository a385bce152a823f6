"""One update being handled: who sent it, one transaction, and the replies that go with it."""

import re
import secrets
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from datetime import timedelta
from functools import cached_property
from typing import Protocol

from sqlalchemy import event
from sqlmodel import Session, delete

from bot.chat.inbound.incoming import File, Incoming
from bot.services import Services
from bot.telegram import html, outbox
from bot.telegram.html import Button, Keyboard
from db.tables.base import GENERAL_TOPIC
from db.tables.chat import Action, Expectation, Outgoing
from trial.errors import Refused
from usher.topics import Topic

STALE = "That button is out of date. Send the command again."

FollowUp = Callable[[], Sequence[str] | None]


class BotFacts(Protocol):
    """What a handler may ask of Telegram. Ask before touching `Turn.session`."""

    username: str
    id: int

    def download(self, file: File) -> bytes: ...

    def has_fetched(self, file: File) -> bool: ...

    def sees_all(self, chat_id: int) -> bool | None: ...


class Turn:
    """Handlers run in a thread, and may be run again: they change nothing outside `session`.

    Slow work goes before its first use.
    """

    def __init__(
        self, services: Services, bot: BotFacts, incoming: Incoming, owner: bool, stack: ExitStack
    ) -> None:
        self.services, self.bot, self.incoming, self.owner = services, bot, incoming, owner
        self.user_id, self.private, self.here = incoming.user_id, incoming.private, incoming.topic
        self.in_private = Topic(incoming.user_id, GENERAL_TOPIC)
        self.text = incoming.content.text
        self.arguments = incoming.data.split(":")[1:] if incoming.query_id else self.text.split()
        self.now = services.clock.now()
        self.outgoing: list[Outgoing] = []
        self.toast = ""
        self.wakes: set[str] = set()  # the scheduler's jobs that now have work
        self.taken = False  # into a case, or refused: the usher does not hear it
        self.refused = False
        self.found_secret = False
        self.carry = ""  # the secrets that the scrubber has come to know
        self.used_attachments = False  # or the person is told that they were not
        self.follow_ups: list[FollowUp] = []
        self._expects = False
        self._stack = stack

    @cached_property
    def reader(self) -> Session:
        """For looking only: it holds up nobody."""
        return self._stack.enter_context(self.services.database.read())

    @cached_property
    def session(self) -> Session:
        """The transaction. Other writers wait from its first use to the end of the turn."""
        session = self._stack.enter_context(self.services.database.write())
        # A session forgets rows that nobody holds, and the rules ask for the same few again.
        held: list[object] = []
        event.listen(session, "loaded_as_persistent", lambda _, row: held.append(row))
        return session

    def word(self, index: int) -> str:
        if index >= len(self.arguments):
            raise Refused(STALE)
        return self.arguments[index]

    def number(self, index: int) -> int:
        word = self.word(index).removeprefix("#")
        if not re.fullmatch(r"[0-9]{1,9}", word):
            command = self.incoming.command
            typed = f"/{command} takes a number here. For an example, send /help {command}"
            raise Refused(typed if command else STALE)
        return int(word)

    def optional_number(self, index: int = 0) -> int | None:
        return self.number(index) if index < len(self.arguments) else None

    def say(
        self,
        *blocks: str | None,
        buttons: Keyboard | None = None,
        to: Topic | None = None,
        subject: str | None = None,
        on_reply: str | None = None,
        as_reply: bool = False,
    ) -> None:
        """A reply to what is said goes to the `MESSAGES` route that `on_reply` names.

        With `as_reply` it is itself a reply, so that its buttons can read the person's message.
        """
        parts = outbox.messages(
            to or self.here, *blocks, buttons=buttons, subject=subject, on_reply=on_reply
        )
        if as_reply:
            parts[-1].reply_to = self.incoming.content.message_id
        self.outgoing += parts

    def show(
        self, *blocks: str | None, buttons: Keyboard | None = None, on_reply: str | None = None
    ) -> None:
        """Like `say`, but after a press it takes the place of the message with the button."""
        parts = outbox.messages(self.here, *blocks, buttons=buttons, on_reply=on_reply)
        if self.incoming.query_id:
            first, pressed = parts[0], self.incoming.content.message_id
            first.action, first.message_id, first.subject = Action.EDIT, pressed, f"edit:{pressed}"
        self.outgoing += parts

    def attach(
        self,
        name: str,
        content: bytes,
        caption: str = "",
        to: Topic | None = None,
        on_reply: str | None = None,
    ) -> None:
        self.outgoing.append(
            outbox.file(to or self.here, name, content, caption, on_reply=on_reply)
        )

    def delete(self, message_id: int) -> None:
        if_not = "⚠️ I could not delete the message with the secret. Please delete it yourself."
        self.outgoing += outbox.messages(
            self.here, if_not, action=Action.DELETE, message_id=message_id
        )

    def ask(self, question: str, *blocks: str | None, buttons: Keyboard | None = None) -> None:
        """Open a question and say its prompt, with Cancel unless it has buttons of its own."""
        cancel = self.expect(question)
        self.say(*blocks, buttons=buttons or [[cancel]], on_reply=question)

    def open_question(self, question: str) -> None:
        """`question` is the name of a `QUESTIONS` route with its arguments, as in a button."""
        self.expect(question)

    def close_question(self, question: str) -> None:
        """Only if the open one is that, or begins with it."""
        expected = self.session.get(Expectation, self.user_id)
        if expected and f"{expected.data}:".startswith(f"{question}:"):
            self.session.delete(expected)

    def expect(self, route: str, *arguments: object, minutes: float = 10) -> Button:
        """Claim their next plain message in private for a `MESSAGES` route. Gives its Cancel."""
        token, self._expects = secrets.token_hex(4), True
        expires_at = self.now + timedelta(minutes=minutes)
        data = html.data(route, *arguments)
        self.session.merge(
            Expectation(user_id=self.user_id, data=data, token=token, expires_at=expires_at)
        )
        return html.button("Cancel", "cancel", token)

    def stop_expecting(self) -> bool:
        """False if no message was expected."""
        expected = self.reader.get(Expectation, self.user_id)
        if expected is None and not self._expects:
            return False
        self.session.exec(delete(Expectation).filter_by(user_id=self.user_id))
        return True

    def move_on(self) -> None:
        """An open question ends as soon as the person does anything else in private."""
        if self.private and not self._expects:
            self.stop_expecting()

    def after_commit(self, work: FollowUp) -> None:
        """Run `work` once the turn is saved, with no session open, and say what it returns."""
        self.follow_ups.append(work)

    def link(self, label: str, command: str) -> Button:
        return link(self.bot.username, label, command)


def link(bot_name: str, label: str, command: str) -> Button:
    """Opens the private chat and runs a command there, also for someone who has not joined."""
    return Button(label, url=f"https://t.me/{bot_name}?start={command}")
