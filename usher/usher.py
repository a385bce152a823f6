"""The usher's one door: it takes raw text, scrubs it, and does each job in a transaction."""

import hashlib
import logging
import threading
from collections.abc import Set
from dataclasses import dataclass, field
from datetime import UTC, datetime

from sqlmodel import Session, select

from db.engine import Database
from db.tables.usher import Event, EventKind, Failures, SourceKind, StoredSignal, Tally
from trial.clock import Clock
from trial.errors import Refused
from trial.secrets import Scrubber
from trial.text import clean
from usher import credit, notes, retention, watcher
from usher.conversation import Addressee, last_before, words_make_a_correction
from usher.matching import terms
from usher.matching.coverage import Context
from usher.matching.index import ContextIndex, Relevant
from usher.matching.wording import objection_in
from usher.settings import UsherSettings
from usher.signals import Signal, cut, new_signal
from usher.topics import Topic
from usher.windows import MOST_AHEAD

EVENT_CHARS = 8000

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Seen:
    correction: bool = False
    credited: list[int] = field(default_factory=list)  # ids of signals
    fired: list[Signal] = field(default_factory=list)


class Usher:
    """Safe to share between threads. A `key` makes a repeat of the same call do nothing."""

    def __init__(
        self, database: Database, scrubber: Scrubber, clock: Clock, settings: UsherSettings
    ) -> None:
        self.settings = settings
        self._database = database
        self._scrubber = scrubber
        self._clock = clock
        self._index = ContextIndex()
        self._failures_lock = threading.Lock()
        self._unsaved_failures = 0

    def warm(self) -> None:
        """Load what the first message would otherwise wait for."""
        if self.settings.enabled:
            terms.load()
            objection_in("")
            self._relevant(set())

    def fire(
        self,
        topic: Topic,
        context: str,
        *,
        ref: str | None = None,
        reason: str | None = None,
        trigger: str | None = None,
        at: datetime | None = None,
        key: str | None = None,
    ) -> tuple[Signal, bool]:
        """Store an outside agent's signal. A repeated key gives the first signal and False."""
        if not self.settings.enabled:
            raise Refused("The usher is off. Set enabled = true under [usher] in the settings.")
        signal = new_signal(
            topic,
            self._scrub(context),
            source=SourceKind.OUTSIDE,
            at=self.checked_time(at),
            now=self._clock.now(),
            trigger=trigger and self._scrub(trigger),
            ref=ref and self._scrub(ref),
            reason=reason and self._scrub(reason),
        )
        signal.key = _digest("signal", key)
        with self._database.write() as session:
            same = select(StoredSignal).filter_by(key=signal.key)
            if signal.key and (first := session.exec(same).first()):
                return Signal.of(first), False
            session.add(signal)
            session.flush()
            credit.credit_from_history(session, signal)
        self._save_failures()
        return Signal.of(signal), True

    def see_reply(
        self,
        topic: Topic,
        text: str,
        *,
        at: datetime | None = None,
        key: str | None = None,
        question: str | None = None,
    ) -> list[int]:
        """Take a genuine reply of the tool to `question`. Returns the signals that it credits."""
        if not self.settings.enabled:
            return []
        event, text = self._event(EventKind.REPLY, topic, text, at, key)
        words = terms.words_of(text)
        asked = frozenset[str]()
        if question := self._scrub(question) if question else self._repeated(event, words.keys()):
            asked = terms.echoes(words, question)
            event.echoes = " ".join(term for term in terms.words_of(event.text) if term in asked)
        relevant = self._relevant(words.keys())
        with self._database.write() as session:
            if _is_repeat(session, event):
                return []
            _store(session, event)
            credited = credit.credit_reply(session, event, words.keys(), asked)
            watcher.mention(session, event, relevant, self.settings)
        self._save_failures()
        return credited

    def see_message(
        self,
        topic: Topic,
        text: str,
        *,
        at: datetime | None = None,
        key: str | None = None,
        to: Addressee = Addressee.UNKNOWN,
        answer: str | None = None,
        correction: bool = False,
        own_words: str | None = None,
    ) -> Seen:
        """Take a person's message.

        If it is `to` the tool, `answer` is what it replies to: by default the tool's last reply.
        `correction` says that it is one, whatever its words. Give `own_words` if the text also
        holds files or quotations, whose phrases are not the person's.
        """
        if not self.settings.enabled:
            return Seen()
        event, text = self._event(EventKind.MESSAGE, topic, text, at, key)
        if to is Addressee.TOOL:
            event.answer = cut(self._scrub(answer), EVENT_CHARS) if answer else self._answer(event)
        message = credit.Message(event, text)
        objection = objection_in(text if own_words is None else own_words)
        relevant = self._relevant(message.terms)
        with self._database.write() as session:
            if _is_repeat(session, event):
                return Seen()
            is_correction = (
                correction
                or words_make_a_correction(session, event, to, objection)
                or _supplies_a_note(session, message, relevant)
            )
            _store(session, event)
            if is_correction:
                credit.count_as_correction(session, event)
            # Before the watcher, so that a message never meets the signals that it fires.
            credited = credit.credit_message(session, message)
            fired = watcher.watch(session, event, text, relevant, self.settings)
            for signal in fired:
                credit.credit_from_history(session, signal)
        self._save_failures()
        return Seen(event.kind == EventKind.CORRECTION, credited, list(map(Signal.of, fired)))

    def checked_time(self, at: datetime | None) -> datetime:
        """An event's own time in UTC, or now."""
        now = self._clock.now()
        if at is None:
            return now
        if at.year < 1970:
            fault = f"in the year {at.year}"
        elif at > now + MOST_AHEAD:
            fault = f"{at.date()}, which is in the future"
        else:
            return at.astimezone(UTC)
        raise Refused(f"at is {fault}. Give the time of the event, or leave it out.")

    def count_failure(self) -> None:
        """Never raises. While the database is down, the count waits in memory."""
        self._save_failures(1)

    def prune(self) -> None:
        """Delete text that is past its time, also while the usher is off. No figure changes."""
        retention.prune(self._database, self.settings, self._clock.now())
        self._save_failures()

    def forget(self, session: Session, text: str) -> bool:
        """Redact `text` in all of the usher's rows, inside the caller's write transaction.

        False if none held it.
        """
        return retention.forget(session, text)

    def _scrub(self, text: str) -> str:
        # Cleaned first: a secret must not come together after the scrubber has looked.
        return self._scrubber.scrub(clean(text))

    def _event(
        self, kind: EventKind, topic: Topic, raw: str, at: datetime | None, key: str | None
    ) -> tuple[Event, str]:
        """With its whole text, scrubbed."""
        at, now = self.checked_time(at), self._clock.now()
        text = self._scrub(raw)
        event = Event(
            **topic._asdict(),
            key=_digest(kind, key),
            kind=kind,
            at=at,
            stored_at=now,
            text=cut(text, EVENT_CHARS),
        )
        return event, text

    def _repeated(self, reply: Event, said: Set[str]) -> str | None:
        """The topic's last message, if the reply adds no term to it."""
        with self._database.read() as session:
            last = last_before(session, reply, EventKind.MESSAGE, EventKind.CORRECTION)
        return last.text if last and said <= terms.words_of(last.text).keys() else None

    def _answer(self, message: Event) -> str:
        with self._database.read() as session:
            last = last_before(session, message, EventKind.REPLY)
        return last.text if last else ""

    def _relevant(self, words: Set[str]) -> list[Relevant]:
        with self._database.read() as session:
            self._index.refresh(session)
        return self._index.relevant(words)

    def _save_failures(self, new: int = 0) -> None:
        with self._failures_lock:
            count, self._unsaved_failures = self._unsaved_failures + new, 0
        if not count:
            return
        try:
            with self._database.write() as session:
                failures = session.get(Failures, 1) or Failures(id=1)
                failures.count += count
                session.add(failures)
        except Exception as error:
            log.warning("The usher could not store its failure count: %s", type(error).__name__)
            with self._failures_lock:
                self._unsaved_failures += count


def _is_repeat(session: Session, event: Event) -> bool:
    return bool(event.key and session.exec(select(Event.id).filter_by(key=event.key)).first())


def _store(session: Session, event: Event) -> None:
    topic = Topic(event.chat_id, event.topic_id)
    tally = session.get(Tally, topic) or Tally(**topic._asdict())
    if event.kind == EventKind.REPLY:
        tally.replies += 1
    else:
        tally.messages += 1
    session.add_all([event, tally])
    session.flush()


def _supplies_a_note(session: Session, message: credit.Message, relevant: list[Relevant]) -> bool:
    """That corrects the tool even where the note had fired no signal."""
    if message.event.answer is None:
        return False
    sources = (each.source for each in relevant if each.source.kind == SourceKind.NOTE)
    found = (notes.find_note(session, source.id) for source in sources)
    return any(note and message.supplies(Context.of(note.text), note.text) for note in found)


def _digest(kind: str, key: str | None) -> str | None:
    """A key is the sender's text: it could be long, or hold a secret."""
    if key is None or key == "":
        return None
    return hashlib.sha256(f"{kind}:{key}".encode(errors="surrogatepass")).hexdigest()[:32]
