"""How precise the signals were: by the matcher's credit, and by the audit."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import select as select_columns
from sqlmodel import Session, col, func, select

from db.tables.usher import Audit, Failures, StoredSignal, TopicTally
from trial.stats import Rate
from usher import UsherSettings
from usher.signals import MISS_WINDOW, MOST_AHEAD
from usher.topics import Topic, scope

MIN_AUDITS = 30

_CHAT, _TOPIC = col(StoredSignal.chat_id), col(StoredSignal.topic_id)


@dataclass(frozen=True)
class Precision:
    fired: int
    acted: int
    acted_by_use: int
    acted_by_miss: int
    precision: float | None  # acted / fired
    still_open: int  # not credited, and inside a window
    last_fired_at: datetime | None
    replies: int  # none seen means that no signal could be credited by use
    messages: int  # of people
    corrections: int
    unforeseen: int  # corrections that no signal bore on
    failures: int  # of the whole usher: they have no topic
    audit: Rate  # useful, of those judged either way
    audit_unsure: int
    matcher_error: Rate  # audited signals on which the credit and the judge differ
    false_credit: Rate  # judged not useful, of the audited signals with credit
    missed_credit: Rate  # without credit, of those judged useful
    interrupt_level: float  # percent
    earned: bool


def precision(
    session: Session, settings: UsherSettings, now: datetime, topic: Topic | None = None
) -> Precision:
    counts, last = _count(session, now, topic)
    total: Counter[str] = Counter()
    for each in counts.values():
        total.update(each)
    return _figures(total, max(last.values(), default=None), _failures(session), settings)


def by_topic(session: Session, settings: UsherSettings, now: datetime) -> dict[Topic, Precision]:
    """Every topic with a signal, a reply or a message; the one with the most signals first."""
    counts, last = _count(session, now, None)
    failures = _failures(session)
    figures = {
        topic: _figures(counts[topic], last.get(topic), failures, settings) for topic in counts
    }
    return dict(sorted(figures.items(), key=lambda item: (-item[1].fired, item[0])))


def _count(
    session: Session, now: datetime, only: Topic | None
) -> tuple[dict[Topic, Counter[str]], dict[Topic, datetime]]:
    counts: dict[Topic, Counter[str]] = defaultdict(Counter)
    last: dict[Topic, datetime] = {}
    where = scope(only)
    via, fired_at = col(StoredSignal.acted_via), col(StoredSignal.fired_at)

    signals = select_columns(
        _CHAT,
        _TOPIC,
        via,
        func.count(),
        func.max(fired_at).filter(fired_at <= now + MOST_AHEAD),
        func.count().filter(fired_at.between(now - MISS_WINDOW, now + MOST_AHEAD)),
    )
    rows = session.connection().execute(signals.filter_by(**where).group_by(_CHAT, _TOPIC, via))
    for chat_id, topic_id, how, count, newest, recent in rows:
        topic = Topic(chat_id, topic_id)
        counts[topic].update({"fired": count, how or "open": count if how else recent})
        if newest:
            last[topic] = max(newest, last.get(topic, newest))

    # From the audits outwards: a join would let the planner walk through every signal.
    audited = select(Audit.signal_id).filter_by(done=True)
    useful = select(Audit.useful).where(Audit.signal_id == StoredSignal.id).scalar_subquery()
    audits = select(_CHAT, _TOPIC, via, useful).where(col(StoredSignal.id).in_(audited))
    for chat_id, topic_id, how, mark in session.exec(audits):
        if where.items() <= Topic(chat_id, topic_id)._asdict().items():
            judged = f"{'useful' if mark else 'useless'} {'with' if how else 'without'} credit"
            counts[Topic(chat_id, topic_id)]["unsure" if mark is None else judged] += 1

    for tally in session.exec(select(TopicTally).filter_by(**where)):
        counts[Topic(tally.chat_id, tally.topic_id)].update(
            replies=tally.replies,
            messages=tally.messages,
            corrections=tally.corrections,
            foreseen=tally.foreseen,
        )
    return counts, last


def _failures(session: Session) -> int:
    return session.exec(select(Failures.count)).first() or 0


def _figures(
    count: Counter[str], last: datetime | None, failures: int, settings: UsherSettings
) -> Precision:
    acted = count["use"] + count["miss"]
    agreed, missed = count["useful with credit"], count["useful without credit"]
    false = count["useless with credit"]
    audit = Rate(agreed + missed, agreed + missed + false + count["useless without credit"])
    return Precision(
        fired=count["fired"],
        acted=acted,
        acted_by_use=count["use"],
        acted_by_miss=count["miss"],
        precision=Rate(acted, count["fired"]).rate,
        still_open=count["open"],
        last_fired_at=last,
        replies=count["replies"],
        messages=count["messages"],
        corrections=count["corrections"],
        unforeseen=count["corrections"] - count["foreseen"],
        failures=failures,
        audit=audit,
        audit_unsure=count["unsure"],
        matcher_error=Rate(false + missed, audit.total),
        false_credit=Rate(false, agreed + false),
        missed_credit=Rate(missed, audit.correct),
        interrupt_level=settings.interrupt_level,
        earned=has_earned(audit, settings.interrupt_level),
    )


def has_earned(audit: Rate, level: float) -> bool:
    """The right to interrupt rests on the audit's lower bound, and never on acted / fired."""
    return audit.total >= MIN_AUDITS and (audit.low or 0) * 100 >= level
