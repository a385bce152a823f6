"""The usher's one door: it takes raw text, scrubs it, and does each job in a transaction."""

import hashlib
import logging
import threading
from datetime import UTC, datetime, timedelta
from enum import Enum, auto
from typing import NamedTuple

from sqlmodel import Session, col, select

from db.engine import Database
from db.tables.usher import Event, EventKind, Failures, SourceKind, StoredSignal, TopicTally
from trial.clock import Clock
from trial.errors import Refused
from trial.secrets import Scrubber
from trial.text import clean
from trial.text.excerpts import cut
from usher import UsherSettings, credit, notes, retention, watcher
from usher.matching.coverage import Context
from usher.matching.terms import echoes, words_of
from usher.matching.wording import Objection, ends_in_a_question, objection_in
from usher.signals import EVENT_CHARS, MOST_AHEAD, new_signal
from usher.topics import Topic, topic_of
from usher.watcher import ContextIndex, Relevant

LATELY = timedelta(hours=1)  # in which a message to nobody may be about the tool's last answer

log = logging.getLogger(__name__)


class Addressee(Enum):
    TOOL = auto()  # it replies to one of the tool's answers
    OTHER = auto()  # it replies to a person, or to a notice
    NOBODY = auto()  # in a group that the usher hears
    UNKNOWN = auto()  # it was written elsewhere, where the tool may have spoken unheard


class Seen(NamedTuple):
    correction: bool
    credited: list[int]  # ids of signals
    fired: list[StoredSignal]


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
            Context("warm up")
            objection_in("warm up")
            self._relevant("")

    def require_on(self) -> None:
        if not self.settings.enabled:
            raise Refused("The usher is off. An owner turns it on under [usher] in the settings.")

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
    ) -> tuple[StoredSignal, bool]:
        """Store an outside agent's signal. A repeated key gives the first signal and False."""
        self.require_on()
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
                return first, False
            session.add(signal)
            session.flush()
            credit.credit_from_history(session, signal)
        self._save_failures()
        return signal, True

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
        question = self._scrub(question) if question else self._last_said(event, text)
        event.question = cut(question, EVENT_CHARS)
        event.echoes = " ".join(echoes(words_of(event.text), words_of(question).keys()))
        relevant = self._relevant(text)
        with self._database.write() as session:
            if _stored_under(session, event.key):
                return []
            _store(session, event)
            credited = credit.credit_reply(session, event)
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
        question: str | None = None,
        correction: bool = False,
        own_words: str | None = None,
        heard_as: str | None = None,
    ) -> Seen:
        """Take a person's message.

        If it is `to` the tool, `answer` is what it replies to: by default the tool's last reply.
        `question` is what that answered.
        `correction` says that it is one, whatever its words. Give `own_words` if the text also
        holds files or quotations, whose phrases are not the person's. `heard_as` is the key
        under which it may have been heard as plain talk, before its sender said what it is.
        """
        if not self.settings.enabled:
            return Seen(False, [], [])
        event, text = self._event(EventKind.MESSAGE, topic, text, at, key)
        if to is Addressee.TOOL:
            event.answer, event.question = self._answered(event, answer, question)
        objection = objection_in(text if own_words is None else own_words)
        relevant = self._relevant(text)
        # A short reply names no subject, but its question does.
        in_exchange = relevant + self._relevant(event.question) if event.answer is not None else []
        with self._database.write() as session:
            if _stored_under(session, event.key):
                return Seen(False, [], [])
            if heard_as and (heard := stored_message(session, heard_as)):
                heard.key, heard.answer, heard.question = event.key, event.answer, event.question
                credit.count_as_correction(session, heard)
                return Seen(True, credit.credit_message(session, heard), [])
            is_correction = (
                correction
                or _words_make_a_correction(session, event, to, objection)
                or _supplies_a_note(session, event, in_exchange)
            )
            _store(session, event)
            if is_correction:
                credit.count_as_correction(session, event)
            # Before the watcher, so that a message never meets the signals that it fires.
            credited = credit.credit_message(session, event)
            fired = watcher.watch(session, event, text, relevant, self.settings)
            for signal in fired:
                credit.credit_from_history(session, signal)
        self._save_failures()
        return Seen(event.kind == EventKind.CORRECTION, credited, fired)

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

    def _last_said(self, reply: Event, text: str) -> str:
        """The topic's last message, if the reply follows straight on it or adds no term to it."""
        with self._database.read() as session:
            last = _last_before(session, reply, EventKind.MESSAGE, EventKind.CORRECTION)
            is_next = last is _last_before(session, reply, *EventKind)
        said = last.text if last else ""
        return said if is_next or words_of(text).keys() <= words_of(said).keys() else ""

    def _answered(self, message: Event, answer: str | None, asked: str | None) -> tuple[str, str]:
        """The answer that a message replies to, and that answer's question."""
        answer, asked = (cut(self._scrub(text or ""), EVENT_CHARS) for text in (answer, asked))
        same = {"text": answer} if answer else {}
        with self._database.read() as session:
            heard = _last_before(session, message, EventKind.REPLY, **same)
        return (heard.text, asked or heard.question) if heard else (answer, asked)

    def _relevant(self, text: str) -> list[Relevant]:
        terms = words_of(text).keys()
        with self._database.read() as session:
            return self._index.relevant(session, terms)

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


def _words_make_a_correction(
    session: Session, message: Event, addressee: Addressee, objection: Objection
) -> bool:
    """The less the conversation shows that the tool is meant, the plainer the words must be."""
    if objection is Objection.NONE or addressee is Addressee.OTHER:
        return False
    if addressee is Addressee.TOOL:
        return objection is not Objection.DENIAL or not ends_in_a_question(message.answer or "")
    if objection is Objection.COMPLAINT:
        return False
    if addressee is Addressee.UNKNOWN:
        return True
    answer = _last_before(session, message, EventKind.REPLY)
    if answer is None or message.at - answer.at > LATELY:
        return False
    if objection is Objection.SAYS_SO:
        return True
    spoke_last = _last_before(session, message, *EventKind) is answer  # whom a "no" answers
    return spoke_last and not ends_in_a_question(answer.text)


def _last_before(session: Session, event: Event, *kinds: EventKind, **same: str) -> Event | None:
    """The newest of those kinds in the topic of an event that is not stored yet."""
    return session.exec(
        select(Event)
        .filter_by(chat_id=event.chat_id, topic_id=event.topic_id, **same)
        .where(col(Event.kind).in_(kinds), Event.at <= event.at)
        .order_by(col(Event.at).desc(), col(Event.id).desc())
        .limit(1)
    ).first()


def _stored_under(session: Session, digest: str | None) -> Event | None:
    return session.exec(select(Event).filter_by(key=digest)).first() if digest else None


def _store(session: Session, event: Event) -> None:
    topic = topic_of(event)
    tally = session.get(TopicTally, topic) or TopicTally(**topic._asdict())
    if event.kind == EventKind.REPLY:
        tally.replies += 1
    else:
        tally.messages += 1
    session.add_all([event, tally])
    session.flush()


def _supplies_a_note(session: Session, message: Event, relevant: list[Relevant]) -> bool:
    """That corrects the tool even where the note had fired no signal."""
    ids = {each.source.id for each in relevant if each.source.kind == SourceKind.NOTE}
    found = filter(None, (notes.find_note(session, note_id) for note_id in ids))
    return any(
        Context(note.text, "", message.question).supplied_by(message.text, message.answer or "")
        for note in found
    )


def stored_message(session: Session, key: str) -> Event | None:
    """The one that `see_message` took under that key, while it is kept."""
    return _stored_under(session, _digest(EventKind.MESSAGE, key))


def _digest(kind: str, key: str | None) -> str | None:
    """A key is the sender's text: it could be long, or hold a secret."""
    if not key:
        return None
    return hashlib.sha256(f"{kind}:{key}".encode(errors="surrogatepass")).hexdigest()[:32]
