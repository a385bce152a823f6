"""The usher's precision in words."""

from collections.abc import Mapping

from bot.report.document import Section, section, with_interval
from bot.services import Services
from db.tables.base import GENERAL_TOPIC
from trial import team, words
from trial.stats import Rate
from usher.precision import MIN_AUDITS, Precision, by_topic, precision
from usher.topics import Topic

ABOUT = (
    "The usher watches the group in silence, and records a signal when a message makes a note or "
    "an old case matter again. A signal is credited if the tool then uses that knowledge (a use), "
    "or if a person has to correct the tool with it (a miss)."
)
STEPS = (
    "1. Store a fact: /note Backups are kept for 35 days",
    "2. Put a question to the tool: /ask how long do we keep backups?",
    "3. If the answer is wrong, tap Wrong under it, and say what is right.",
    "4. /report shows how many signals were credited, and /signals lists them.",
    "5. /review turns the mistake into a case for the next trial.",
)
HIDDEN = (
    "Privacy mode hides the group's messages from the bot. Make it an admin, or turn privacy "
    "off in @BotFather and add it to the group again."
)
_NO_REPLY = (
    "No reply of the tool has been seen yet. Use /ask, post its replies to /usher/replies, or "
    "name its bot under usher.bots in the settings."
)
_TOPICS = 15


def usher_sections(
    services: Services,
    *,
    hidden: bool = False,
    here: Topic | None = None,
    full: bool = False,
    if_used: bool = False,
) -> list[Section]:
    """`hidden` says that privacy mode keeps the group's messages from the bot.

    `if_used` gives nothing until a signal has fired: a screening's reader may have no group.
    """
    settings, now = services.settings.usher, services.clock.now()
    if not settings.enabled:
        return [] if if_used else [section("Usher", "It is off.")]
    with services.usher_guard(), services.database.read() as session:
        total = precision(session, settings, now)
        if if_used and not total.fired:
            return []
        topics = by_topic(session, settings, now) if total.fired else {}
        titles = {group.chat_id: group.title for group in team.groups(session)}
        lines = [_headline(total, hidden), HIDDEN if hidden else None]
        if not total.replies and (total.fired or full):
            lines.append(_NO_REPLY)
        if not full:
            if here in topics and len(topics) > 1:
                lines.append(f"This topic: {_rate(topics[here], hidden)}")
            if total.fired:
                lines += [_audit(total), _earned(total)]
            return [section("Usher", *lines)]
        fired = [(topic, found) for topic, found in topics.items() if found.fired]
        return [
            section("Usher", ABOUT),
            section("Signals", *lines, *_counts(total)),
            section("Blind audit", _audit(total), *_matcher(total), _earned(total)),
            section(
                "By topic" if fired else "",
                *(f"{_name(t, titles)}: {_rate(found, hidden)}" for t, found in fired[:_TOPICS]),
                f"…and {len(fired) - _TOPICS} more." if len(fired) > _TOPICS else None,
            ),
        ]
    return [section("Usher", "Its figures cannot be read just now. The log says why.")]


def _is_blind(found: Precision, hidden: bool) -> bool:
    """Then 0% would blame the signals for what the usher could not hear."""
    return not found.acted and (hidden or not found.replies)


def _rate(found: Precision, hidden: bool) -> str:
    if not found.fired:
        return "no signals yet"
    if _is_blind(found, hidden):
        return f"{words.count(found.fired, 'signal')} fired, precision cannot be measured"
    return (
        f"{with_interval(Rate(found.acted, found.fired))} credited, "
        f"{found.acted_by_use} by use and {found.acted_by_miss} by miss"
    )


def _headline(found: Precision, hidden: bool) -> str:
    if not found.fired:
        return "No signals yet, so no precision. /signals in the group says why."
    waiting = f" Still inside their window: {found.still_open}." if found.still_open else ""
    return f"{'' if _is_blind(found, hidden) else 'Precision: '}{_rate(found, hidden)}.{waiting}"


def _counts(found: Precision) -> list[str | None]:
    foreseen = found.corrections - found.unforeseen
    return [
        f"Corrections: {found.corrections}. A signal foresaw {foreseen}, and the usher missed "
        f"{found.unforeseen}."
        if found.corrections
        else "Corrections: none yet. Tap Wrong under an answer of the tool to make one.",
        f"The usher failed {words.count(found.failures, 'time')}; see the log."
        if found.failures
        else None,
    ]


def _audit(found: Precision) -> str:
    if not found.audit.total:
        return "No signal has been audited yet: send /audit in private."
    unsure = f", and {found.audit_unsure} unclear" if found.audit_unsure else ""
    return f"Audit: {with_interval(found.audit)} useful{unsure}."


def _matcher(found: Precision) -> list[str]:
    if not found.audit.total:
        return []
    return [
        f"The matcher differed from the audit on {words.rate(found.matcher_error)}.",
        f"Credited but not useful: {words.rate(found.false_credit)}. "
        f"Useful but not credited: {words.rate(found.missed_credit)}.",
    ]


def _earned(found: Precision) -> str:
    if found.earned:
        return "It has earned the right to interrupt. Whether to grant it is yours to decide."
    return (
        "It has not earned the right to interrupt, which takes an audited lower bound of "
        f"{found.interrupt_level:g}% on {MIN_AUDITS} or more."
    )


def _name(topic: Topic, titles: Mapping[int, str]) -> str:
    name = "General" if topic.topic_id == GENERAL_TOPIC else f"Topic {topic.topic_id}"
    return f"{titles.get(topic.chat_id, topic.chat_id)}, {name}" if len(titles) > 1 else name
