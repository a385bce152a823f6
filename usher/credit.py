"""Crediting signals from replies and corrections, in whichever order they are stored."""

from collections.abc import Sequence
from datetime import datetime

from sqlmodel import Session, col, func, select

from db.tables.usher import Credit, Event, EventKind, StoredSignal, TopicTally
from trial.errors import Refused
from trial.text.excerpts import cut
from usher.matching.terms import words_of
from usher.signals import EVENT_CHARS, MISS_WINDOW, USE_WINDOW, context_in, events_after
from usher.topics import Topic, topic_of

MATCHED_WORDS = 12


def credit_reply(session: Session, reply: Event) -> list[int]:
    """Credit what a new reply of the tool uses. Returns the signals that had no credit."""
    return [
        signal.id
        for signal in _open_at(session, reply)
        if (words := _used(session, signal, reply)) and _credit(signal, words, reply)
    ]


def credit_message(session: Session, message: Event) -> list[int]:
    """Credit what a person's new message corrects. Returns the signals that had no credit."""
    credited = []
    if _is_to_the_tool(message):
        # Credited signals too: they foresaw a correction all the same.
        recent = _fired_lately(session, topic_of(message), message.at)
        credited = [signal.id for signal in recent if _credit_miss(session, signal, message)]
    # A message may be stored after the reply that only repeated it.
    for signal in _open_at(session, message):
        came_between = signal.fired_at < message.at < signal.open_until
        if signal.acted_via == Credit.USE and came_between and _gives_away(message, signal):
            _take_back(signal)
            credit_from_history(session, signal)
    return credited


def credit_from_history(session: Session, signal: StoredSignal) -> None:
    """Credit a signal from the stored events that came after it."""
    for event in session.exec(events_after(signal).where(Event.at > signal.fired_at)).all():
        if event.kind != EventKind.REPLY:
            _credit_miss(session, signal, event)
        elif not signal.acted_at and (words := _used(session, signal, event)):
            _credit(signal, words, event)


def count_as_correction(session: Session, event: Event) -> None:
    if event.kind != EventKind.CORRECTION:
        event.kind = EventKind.CORRECTION
        session.get_one(TopicTally, topic_of(event)).corrections += 1


def may_be_missed(session: Session, topic: Topic, answer: str, now: datetime) -> list[StoredSignal]:
    """The signals of which a person can say that this answer missed them, the newest first."""
    replies = select(func.max(Event.at)).filter_by(**topic._asdict(), kind=EventKind.REPLY)
    # A later signal may have been fired by an earlier correction of the same answer.
    answered_at = session.exec(replies.filter_by(text=cut(answer, EVENT_CHARS))).one() or now
    return [
        signal
        for signal in reversed(_fired_lately(session, topic, now))
        if _earned_its_use(session, signal, answer)
        or (not signal.acted_via and signal.fired_at <= answered_at)
    ]


def say_missed(session: Session, signal_id: int, correction: Event) -> StoredSignal:
    """A person's word that the corrected answer missed a signal. It needs no matching."""
    for signal in _fired_lately(session, topic_of(correction), correction.at):
        if signal.id == signal_id:
            _set_foreseen(session, correction, True)
            _credit(signal, [], correction, _earned_its_use(session, signal, correction.answer))
            return signal
    raise Refused("That signal was not open when the answer was corrected.")


def say_none_missed(session: Session, correction: Event) -> None:
    """A person's word overrules what the matcher made of their correction."""
    for signal in _fired_lately(session, topic_of(correction), correction.at):
        if (signal.acted_via, signal.acted_at) == (Credit.MISS, correction.at):
            _take_back(signal)
    _set_foreseen(session, correction, False)


def _used(session: Session, signal: StoredSignal, reply: Event) -> list[str]:
    if not (_in_window(signal, reply) and context_in(signal).is_touched_by(reply.text)):
        return []
    words = context_in(signal, _question(session, signal, reply), reply.echoes).used_in(reply.text)
    if not words:
        return []
    said = events_after(signal).where(Event.at <= reply.at, Event.kind != EventKind.REPLY)
    return [] if any(_gives_away(each, signal) for each in session.exec(said).all()) else words


def _credit_miss(session: Session, signal: StoredSignal, message: Event) -> bool:
    has_fired_it = (message.at, message.text) == (signal.fired_at, signal.trigger)
    if has_fired_it or not _in_window(signal, message):
        return False
    context, answer = context_in(signal, _question(session, signal, message)), message.answer
    words = context.supplied_by(message.text, answer) if answer is not None else []
    if not words and message.kind != EventKind.CORRECTION:
        return False
    words = words or context_in(signal).covered_by_correction(
        message.text, needs_a_key=bool(answer)
    )
    count_as_correction(session, message)
    overturns = _earned_its_use(session, signal, answer)
    # A signal may have foreseen a correction whose words earn it no credit.
    if words or overturns or context.bears_on(message.text):
        _set_foreseen(session, message, True)
    return bool(words or overturns) and _credit(signal, words, message, overturns)


def _question(session: Session, signal: StoredSignal, event: Event) -> str:
    """Where it is not known, the tool's first reply after a signal answers the trigger."""
    if event.question or not signal.trigger:
        return event.question
    if event.kind != EventKind.REPLY and event.answer is None:
        return ""
    replies = events_after(signal).filter_by(kind=EventKind.REPLY).where(Event.at <= event.at)
    first = session.exec(replies.limit(1)).first()
    is_first = first is None or first is event or first.text == event.answer
    return signal.trigger if is_first else ""


def _earned_its_use(session: Session, signal: StoredSignal, answer: str | None) -> bool:
    if signal.acted_via != Credit.USE or not answer:
        return False
    replies = events_after(signal).filter_by(kind=EventKind.REPLY, at=signal.acted_at)
    return any(reply.text == cut(answer, EVENT_CHARS) for reply in session.exec(replies))


def _is_to_the_tool(message: Event) -> bool:
    return message.kind == EventKind.CORRECTION or message.answer is not None


def _gives_away(message: Event, signal: StoredSignal) -> bool:
    return context_in(signal).is_given_away(message.text, to_tool=_is_to_the_tool(message))


def _in_window(signal: StoredSignal, event: Event) -> bool:
    is_reply = event.kind == EventKind.REPLY
    if event.at == signal.fired_at:
        # Telegram counts whole seconds, so a tie is common. But where the trigger is unknown,
        # a message at the signal's own time may be the one that fired it.
        return is_reply or bool(signal.trigger)
    return signal.fired_at < event.at <= signal.fired_at + (USE_WINDOW if is_reply else MISS_WINDOW)


def _take_back(signal: StoredSignal) -> None:
    signal.acted_via, signal.acted_at, signal.matched = None, None, ""
    signal.open_until = signal.fired_at + MISS_WINDOW


def _credit(signal: StoredSignal, words: list[str], event: Event, overturns: bool = False) -> bool:
    """True for a first credit. An earlier event that arrives late takes an existing one over."""
    earlier_credit = signal.acted_at
    if earlier_credit is None or event.at < earlier_credit or overturns:
        # Only words of the shown context: a case's outcome must not come out through them.
        shown = words_of(signal.context).values()
        said = words_of(" ".join(words)).values()
        signal.matched = " ".join([word for word in said if word in shown][:MATCHED_WORDS])
        signal.acted_via = Credit.USE if event.kind == EventKind.REPLY else Credit.MISS
        signal.acted_at = signal.open_until = event.at
    return earlier_credit is None


def _set_foreseen(session: Session, correction: Event, foreseen: bool) -> None:
    tally = session.get_one(TopicTally, topic_of(correction))
    tally.foreseen += foreseen - correction.foreseen
    correction.foreseen = foreseen


def _open_at(session: Session, event: Event) -> Sequence[StoredSignal]:
    """Left to the index on `open_until`, which passes over every settled signal."""
    in_topic = select(StoredSignal).filter_by(chat_id=event.chat_id, topic_id=event.topic_id)
    return session.exec(in_topic.where(StoredSignal.open_until >= event.at)).all()


def _fired_lately(session: Session, topic: Topic, at: datetime) -> Sequence[StoredSignal]:
    fired_at = col(StoredSignal.fired_at)
    in_topic = select(StoredSignal).filter_by(**topic._asdict())
    return session.exec(
        in_topic.where(fired_at.between(at - MISS_WINDOW, at)).order_by(fired_at)
    ).all()
