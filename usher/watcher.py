"""The watcher: fires a signal when a message makes a faded note or an old case matter again."""

import heapq
import math
import threading
from collections import defaultdict
from collections.abc import Iterator, Mapping, Set
from datetime import datetime, timedelta
from operator import itemgetter
from typing import NamedTuple

from sqlalchemy import Executable
from sqlmodel import Session, col, delete, func, select

from db.tables.trials import Trial, TrialCase, TrialState
from db.tables.usher import (
    Event,
    EventKind,
    Mention,
    Note,
    Silence,
    SourceKind,
    StoredSignal,
    TopicTally,
)
from usher import UsherSettings
from usher.matching.coverage import MIN_SHARED_TERMS
from usher.matching.terms import is_boilerplate, rarity, words_of
from usher.notes import NOTE_PREFIX, find_note, note_ref
from usher.signals import new_signal
from usher.topics import Topic, topic_of

MIN_WORDS = 3
SIGNALS_PER_MESSAGE = 3
CUE_WORDS = 6
MIN_SHARE = 0.3  # of the context or of the message, whichever is shorter
LONG_TEXT_TERMS = 30
LOG_TERMS = 12
MIN_SHARE_OF_LONG = 0.5  # since a long text holds a third of many notes by chance
MIN_WEIGHT = 1.0  # two everyday words are no reason
MOST_RELEVANT = 10
CASE_CHARS = 4000  # read from each end of a case's input
CASE_TERMS = 100  # and kept from each

_STAMPS: dict[SourceKind, Executable] = {
    SourceKind.NOTE: select(func.count(), func.max(Note.id), func.sum(Note.revision)),
    SourceKind.CASE: select(Trial.id, Trial.state, Trial.redactions).order_by(col(Trial.id)),
}


class ContextSource(NamedTuple):
    """One revision of a note or of a trial's case."""

    kind: SourceKind
    id: int
    revision: int
    ref: str  # the same across revisions and trials


Terms = Mapping[ContextSource, frozenset[str]]


class Relevant(NamedTuple):
    source: ContextSource
    terms: frozenset[str]


class Shelf:
    """The contexts of one kind, found by their terms."""

    def __init__(self, kind: SourceKind, terms: Terms) -> None:
        self.kind, self.terms = kind, terms
        self._sources = list(terms)
        self._postings: dict[str, list[int]] = defaultdict(list)
        for place, its_terms in enumerate(terms.values()):
            for term in its_terms:
                self._postings[term].append(place)
        self._sizes = [sum(map(self._weight, its_terms)) for its_terms in terms.values()]

    def matches(self, terms: Set[str]) -> Iterator[tuple[float, Relevant]]:
        """The contexts that a text with these terms bears on, each with how closely."""
        weights = {term: self._weight(term) for term in terms}
        shared: dict[int, float] = defaultdict(float)
        for term, weight in weights.items():
            for place in self._postings.get(term, ()):
                shared[place] += weight
        # A short message may be about a case, but any two logs have something in common.
        is_long = len(terms) > (LONG_TEXT_TERMS if self.kind == SourceKind.NOTE else LOG_TERMS)
        share, total = MIN_SHARE_OF_LONG if is_long else MIN_SHARE, sum(weights.values())
        for place, weight in shared.items():
            if weight >= MIN_WEIGHT and weight >= share * min(total, self._sizes[place]):
                source = self._sources[place]
                if len(common := self.terms[source] & terms) >= MIN_SHARED_TERMS:
                    yield weight / math.sqrt(self._sizes[place]), Relevant(source, common)

    def _weight(self, term: str) -> float:
        """What every log says, or many of the team's cases do, points to none of them."""
        if self.kind == SourceKind.NOTE:
            return rarity(term)
        if is_boilerplate(term):
            return 0
        return rarity(term) / max(1, len(self._postings.get(term, ())))


class ContextIndex:
    """Holds terms only. A signal's text is read from the database, so is never out of date."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._shelves = {kind: Shelf(kind, {}) for kind in _STAMPS}
        self._stamps: dict[SourceKind, object] = {}

    def relevant(self, session: Session, terms: Set[str]) -> list[Relevant]:
        """The contexts that a text with these terms bears on, the closest first.

        It takes two small queries, unless this or another process has changed a note or a trial.
        """
        with self._lock:
            for kind, query in _STAMPS.items():
                if (stamp := session.connection().execute(query).all()) != self._stamps.get(kind):
                    known = self._shelves[kind].terms
                    contexts = _notes if kind == SourceKind.NOTE else _closed_cases
                    self._shelves[kind] = Shelf(kind, contexts(session, known))
                    self._stamps[kind] = stamp
        matches = [match for shelf in self._shelves.values() for match in shelf.matches(terms)]
        return [found for _, found in heapq.nlargest(MOST_RELEVANT, matches, key=itemgetter(0))]


def _notes(session: Session, known: Terms) -> Terms:
    found = {}
    rows = session.exec(select(Note.id, Note.revision, Note.text).filter_by(deleted_at=None))
    for note_id, revision, text in rows:
        source = ContextSource(SourceKind.NOTE, note_id, revision, note_ref(note_id))
        found[source] = known.get(source) or frozenset(words_of(text))
    return found


def _closed_cases(session: Session, known: Terms) -> Terms:
    """Each case once, as its newest closed trial had it, unless a trial is still using it."""
    rows = session.exec(
        select(TrialCase.id, TrialCase.revision, TrialCase.digest, Trial.state)
        .join(Trial)
        .where(Trial.state != TrialState.ABANDONED)
        .order_by(col(Trial.id))
    ).all()
    in_use = {digest for _, _, digest, state in rows if state != TrialState.CLOSED}
    newest = {
        digest: ContextSource(SourceKind.CASE, case_id, revision, f"case:{digest[:16]}")
        for case_id, revision, digest, _ in rows
        if digest not in in_use
    }
    return {
        source: known.get(source) or case_terms(session.get_one(TrialCase, source.id))
        for source in newest.values()
    }


def case_terms(case: TrialCase) -> frozenset[str]:
    """Its title and both ends of its input, without the times and counters of a log."""
    head, tail = (
        [term for term in words_of(part) if not term[0].isdigit()]
        for part in (case.input[:CASE_CHARS], case.input[-CASE_CHARS:])
    )
    title = words_of(case.title).keys() - secret_terms(case)
    return frozenset((*title, *head[:CASE_TERMS], *tail[-CASE_TERMS:]))


def secret_terms(case: TrialCase) -> frozenset[str]:
    """What the outcome says and the input does not. A title may give these away too."""
    ends = f"{case.input[:CASE_CHARS]}\n{case.input[-CASE_CHARS:]}"
    return frozenset(words_of(case.outcome).keys() - words_of(ends).keys())


def watch(
    session: Session, event: Event, text: str, contexts: list[Relevant], settings: UsherSettings
) -> list[StoredSignal]:
    """New signals for a stored message. If there are none, the topic's tally says why."""
    chosen, silence = _choose(session, event, text, contexts, settings)
    session.get_one(TopicTally, topic_of(event)).last_silence = silence
    signals = [signal for context in chosen if (signal := _signal(session, event, text, context))]
    session.add_all(signals)
    session.flush()
    return signals


def mention(
    session: Session, event: Event, contexts: list[Relevant], settings: UsherSettings
) -> list[Relevant]:
    """Record that the topic has spoken of these contexts. Returns those that had faded."""
    if not contexts:
        return []
    topic = topic_of(event)._asdict()
    refs = [context.source.ref for context in contexts]
    rows = session.exec(select(Mention).filter_by(**topic).where(col(Mention.ref).in_(refs)))
    known = {(row.ref, row.by_tool): row for row in rows}
    fade = timedelta(hours=settings.fade_hours)
    # A reply that was stored ahead of the message it answers is no earlier mention.
    lately = {
        row.ref
        for row in known.values()
        if abs(event.at - row.at) < fade and not (row.by_tool and row.at > event.at)
    }
    by_tool = event.kind == EventKind.REPLY
    for ref in refs:
        last = known.get((ref, by_tool)) or Mention(**topic, ref=ref, by_tool=by_tool, at=event.at)
        last.at = max(last.at, event.at)
        session.add(last)
    return [context for context in contexts if context.source.ref not in lately]


def last_silence(session: Session, topic: Topic) -> Silence | None:
    """Why the topic's last message fired nothing. None if it fired, or if there has been none."""
    tally = session.get(TopicTally, topic)
    return tally.last_silence if tally else None


def open_refs(session: Session, topic: Topic, now: datetime) -> list[str | None]:
    """What the watcher's open signals in a topic are about."""
    still_open = (
        select(StoredSignal.ref)
        .filter_by(**topic._asdict())
        .where(StoredSignal.open_until > now, StoredSignal.source != SourceKind.OUTSIDE)
    )
    return list(session.exec(still_open))


def resting_notes(
    session: Session, topic: Topic, settings: UsherSettings, now: datetime
) -> dict[int, datetime]:
    """The notes that the topic has mentioned lately, each with when it can next fire there."""
    fade = timedelta(hours=settings.fade_hours)
    mentions = session.exec(
        select(Mention.ref, func.max(Mention.at))
        .filter_by(**topic._asdict())
        .where(col(Mention.ref).startswith(NOTE_PREFIX), Mention.at > now - fade)
        .group_by(Mention.ref)
    )
    until = {int(ref.removeprefix(NOTE_PREFIX)): at + fade for ref, at in mentions.all()}
    return {number: until[number] for number in sorted(until) if find_note(session, number)}


def end_rest(session: Session, topic: Topic, note_id: int) -> None:
    """Let a note fire in a topic as if it had not been mentioned there."""
    session.exec(delete(Mention).filter_by(**topic._asdict(), ref=note_ref(note_id)))


def _choose(
    session: Session, event: Event, text: str, contexts: list[Relevant], settings: UsherSettings
) -> tuple[list[Relevant], Silence | None]:
    """One open signal for each context and topic, under the topic's ceiling."""
    if not _is_substantive(text):
        return [], Silence.TOO_SHORT
    if not contexts:
        return [], Silence.UNRELATED
    faded = mention(session, event, contexts, settings)
    still_open = open_refs(session, topic_of(event), event.at)
    if all(context.source.ref in still_open for context in contexts):
        return [], Silence.ALREADY_OPEN
    new = [context for context in faded if context.source.ref not in still_open]
    if not new:
        return [], Silence.MENTIONED_LATELY
    room = min(SIGNALS_PER_MESSAGE, settings.max_open_signals - len(still_open))
    return (new[:room], None) if room > 0 else ([], Silence.CEILING)


def _is_substantive(text: str) -> bool:
    """A couple of words are a reaction. Scripts without spaces are measured by their terms."""
    return len(text.split(maxsplit=MIN_WORDS)) >= MIN_WORDS or len(words_of(text)) >= MIN_WORDS


def _signal(session: Session, event: Event, text: str, context: Relevant) -> StoredSignal | None:
    source, outcome = context.source, None
    if source.kind == SourceKind.NOTE:
        note = find_note(session, source.id)
        if note is None:  # deleted since the index was read
            return None
        shown, name = note.text, f"note {note.id}"
    else:
        case = session.get_one(TrialCase, source.id)
        name, outcome = f"case {case.case_id} of trial {case.trial_id}", case.outcome
        shown = case.title if secret_terms(case).isdisjoint(words_of(case.title)) else ""
    signal = new_signal(
        topic_of(event),
        shown,
        source=source.kind,
        at=event.at,
        now=event.stored_at,
        trigger=text,
        ref=source.ref,
        reason=f"A message touched on {name}",
        outcome=outcome,
    )
    signal.context = signal.context or name.capitalize()
    cues = [word for term, word in words_of(signal.trigger or "").items() if term in context.terms]
    signal.cues = " ".join(cues[:CUE_WORDS])
    return signal
