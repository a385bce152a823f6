"""One update being handled: who sent it, one transaction, and the replies that go with it."""

import re
import secrets
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cached_property
from typing import TypeVar

from sqlalchemy import event
from sqlmodel import Session, select

from bot.services import Services
from bot.telegram import html, outbox
from bot.telegram.api import ThreadBot
from bot.telegram.html import Button, Keyboard
from bot.telegram.incoming import Incoming
from db.tables.base import Row
from db.tables.chat import Action, Outgoing, Question
from trial.errors import Refused
from usher.topics import Topic

STALE = "That button is out of date. Send the command again."
USE = "use"  # the route of the buttons of `Turn.offer`

Word = TypeVar("Word", bound=str)
FollowUp = Callable[[], Sequence[str] | None]


class QuestionGone(Refused):
    """A refusal that also closes a question."""

    def __init__(self, question: str, refusal: Refused) -> None:
        super().__init__(str(refusal), refusal.step)
        self.question = question


class ChangedMeanwhile(Exception):
    """Stops a handler, which is run again on the rows as they are now."""


@contextmanager
def or_close(question: str) -> Iterator[None]:
    """Around the look-up of what a question is about: if that is refused, the question ends."""
    try:
        yield
    except Refused as refusal:
        raise QuestionGone(question, refusal) from None


class Turn:
    """Handlers run in a thread, and may be run again: they change nothing outside `session`.

    Slow work goes before its first use.
    """

    def __init__(
        self, services: Services, bot: ThreadBot, incoming: Incoming, owner: bool, stack: ExitStack
    ) -> None:
        self.services, self.bot, self.incoming, self.owner = services, bot, incoming, owner
        self.user_id, self.private, self.here = incoming.user_id, incoming.private, incoming.topic
        self.in_private = outbox.private(incoming.user_id)
        self.text = incoming.content.text
        self.arguments = incoming.data.split(":")[1:] if incoming.query_id else self.text.split()
        self.now = services.clock.now()
        self.outgoing: list[Outgoing] = []
        self.toast = ""
        self.wakes: set[str] = set()  # the scheduler's jobs that now have work
        self.taken = False  # into a case, or refused: the usher does not hear it
        self.refused = False
        self.found_secret = False
        self.used_attachments = False  # or the person is told that they were not
        self.follow_ups: list[FollowUp] = []
        self.is_confirmed = False  # the person has tapped to say that the message is for this
        self.rest_goes_to = ""  # the route that can join later parts of the same paste
        self.opened: list[tuple[Topic, str, str]] = []  # where, which question, in place of which
        self._relied_on: list[tuple[Row, dict[str, object]]] = []  # with the fields as read
        self._stack = stack

    @cached_property
    def reader(self) -> Session:
        """For looking only: it holds up nobody."""
        return self._stack.enter_context(self.services.database.read())

    @cached_property
    def question(self) -> Question | None:
        """The one that was open in this chat when the update came."""
        return self.reader.get(Question, (self.user_id, self.here.chat_id))

    @cached_property
    def session(self) -> Session:
        """The transaction. Other writers wait from its first use to the end of the turn."""
        session = self._stack.enter_context(self.services.database.write())
        # A session forgets rows that nobody holds, and the rules ask for the same few again.
        held: list[object] = []
        event.listen(session, "loaded_as_persistent", lambda _, row: held.append(row))
        for row, as_read in self._relied_on:
            stored = session.get(type(row), row.id)
            if stored is None or _values(stored, as_read) != as_read:
                raise ChangedMeanwhile
        return session

    def rely_on(self, row: Row, *fields: str) -> None:
        """For a row from `reader` whose fields will be written back, or copied.

        If they change before the transaction begins, the handler starts again. It would otherwise
        bring back a text that someone has redacted meanwhile.
        """
        self._relied_on.append((row, _values(row, fields)))

    @property
    def replied_to_bot(self) -> bool:
        return self.incoming.replied is not None and self.incoming.replied.sender_id == self.bot.id

    def word(self, index: int) -> str:
        if index >= len(self.arguments):
            raise Refused(STALE)
        return self.arguments[index]

    def choice(self, index: int, allowed: Iterable[Word]) -> Word:
        """A button's argument as one of these, which may be a dict's keys or a StrEnum."""
        for option in allowed:
            if option == self.word(index):
                return option
        raise Refused(STALE)

    def number(self, index: int) -> int:
        word = self.word(index).removeprefix("#")
        if not re.fullmatch(r"[0-9]{1,9}", word):
            command = self.incoming.command
            typed = f"/{command} takes a number here. For an example, send /help {command}"
            raise Refused(typed if command else STALE)
        return int(word)

    def optional_number(self, index: int = 0) -> int | None:
        return self.number(index) if index < len(self.arguments) else None

    def pop_number(self) -> int | None:
        """The first argument if it is a number. `arguments` then holds the rest."""
        if not (self.arguments and self.arguments[0].removeprefix("#").isdecimal()):
            return None
        number, self.arguments = self.number(0), self.arguments[1:]
        return number

    def say(
        self,
        *blocks: str | None,
        buttons: Keyboard | None = None,
        to: Topic | None = None,
        subject: str | None = None,
        on_reply: str | None = None,
        as_reply: bool = False,
    ) -> None:
        """A reply to what is said goes to the `REPLIES` route that `on_reply` names.

        With `as_reply` it is itself a reply, so that its buttons can read the person's message.
        """
        parts = outbox.messages(
            to or self.here, *blocks, buttons=buttons, subject=subject, on_reply=on_reply
        )
        if as_reply:
            parts[-1].reply_to = self.incoming.content.message_id
        self.outgoing += parts

    def show(
        self,
        *blocks: str | None,
        buttons: Keyboard | None = None,
        on_reply: str | None = None,
        as_reply: bool = False,
    ) -> None:
        """Like `say`, but after a press it takes the place of the message with the button."""
        is_press, said = self.incoming.query_id is not None, len(self.outgoing)
        self.say(*blocks, buttons=buttons, on_reply=on_reply, as_reply=as_reply and not is_press)
        if is_press:
            first, pressed = self.outgoing[said], self.incoming.content.message_id
            first.action, first.message_id, first.subject = Action.EDIT, pressed, f"edit:{pressed}"

    def attach(
        self,
        name: str,
        content: bytes,
        caption: str = "",
        to: Topic | None = None,
        on_reply: str | None = None,
    ) -> None:
        self.outgoing += [outbox.file(to or self.here, name, content, caption, on_reply=on_reply)]

    def delete(self, message_id: int) -> None:
        if_not = "⚠️ I could not delete the message with the secret. Please delete it yourself."
        self.outgoing += outbox.messages(
            self.here, if_not, action=Action.DELETE, message_id=message_id
        )

    def ask(self, question: str, *blocks: str | None, buttons: Keyboard | None = None) -> None:
        """Open a question and say its prompt, with Cancel unless it has buttons of its own."""
        cancel = html.button("Cancel", "cancel", self.open_question(question).token)
        self.say(*blocks, buttons=buttons or [[cancel]], on_reply=question)

    def open_question(self, question: str, where: Topic | None = None) -> Question:
        """`question` is the name of a `QUESTIONS` route with its arguments, as in a button.

        It takes the person's messages in that chat until it is closed, or another is opened.
        """
        where = where or self.here
        earlier = self.session.get(Question, (self.user_id, where.chat_id))
        self.opened.append((where, question, earlier.data if earlier else ""))
        token = earlier.token if earlier and earlier.data == question else secrets.token_hex(4)
        opened = Question(user_id=self.user_id, **where._asdict(), data=question, token=token)
        return self.session.merge(opened)

    def close_question(self, question: str) -> None:
        """In whichever chat the open one is that, or begins with it."""
        for each in self.session.exec(select(Question).filter_by(user_id=self.user_id)).all():
            if f"{each.data}:".startswith(f"{question}:"):
                self.session.delete(each)
        self.session.flush()

    def was_shown(self, question: str) -> bool:
        """Whether the person can have seen a prompt of that question before they wrote."""
        first = outbox.first_sent(self.reader, self.here.chat_id, question)
        return self.is_confirmed or (first is not None and first < self.incoming.content.message_id)

    def offer(self, text: str, questions: dict[str, str], on_reply: str | None = None) -> None:
        """Say that the message was not used, with a button for each question it may be for."""
        buttons = [[html.button(label, USE, question)] for label, question in questions.items()]
        self.used_attachments = True
        # A message with a secret is deleted, and then no button can read it.
        self.say(
            text, buttons=None if self.found_secret else buttons, on_reply=on_reply, as_reply=True
        )

    def after_commit(self, work: FollowUp) -> None:
        """Run `work` once the turn is saved, with no session open, and say what it returns."""
        self.follow_ups.append(work)

    def link(self, label: str, command: str) -> Button:
        return link(self.bot.username, label, command)


def _values(row: Row, fields: Iterable[str]) -> dict[str, object]:
    return {name: getattr(row, name) for name in fields}


def link(bot_name: str, label: str, command: str) -> Button:
    """Opens the private chat and runs a command there, also for someone who has not joined."""
    return Button(label, url=f"https://t.me/{bot_name}?start={command}")
