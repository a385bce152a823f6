"""The usher in the chat: what it hears of a group, /signals, and the blind /audit."""

import zlib
from datetime import datetime, timedelta

from markupsafe import Markup, escape
from sqlmodel import Session

from bot.chat import corrections, exchanges
from bot.report import in_chat
from bot.report.precision import ABOUT, HIDDEN
from bot.services import Services
from bot.telegram import html
from bot.telegram.html import Button, button
from bot.telegram.incoming import Content, Incoming
from bot.telegram.route import Route
from bot.telegram.turn import STALE, Turn
from db.tables.chat import Exchange
from db.tables.usher import Credit, Silence
from trial import team, words
from trial.errors import Refused
from trial.text import clean, excerpts
from usher import audit, notes, watcher
from usher.audit import AuditCard, Line
from usher.signals import Signal, recent_signals
from usher.usher import Addressee

PAGE = 8
_RESTING_SHOWN = 5
_CREDITS = {Credit.USE: "the tool used it", Credit.MISS: "a person had to tell the tool"}
_SILENCES = {
    Silence.TOO_SHORT: f"it had fewer than {watcher.MIN_WORDS} words",
    Silence.UNRELATED: "it shared too few telling words with any note or old case",
    Silence.MENTIONED_LATELY: "what it bears on was mentioned here lately",
    Silence.ALREADY_OPEN: "what it bears on has an open signal already",
    Silence.CEILING: "too many signals were open",
}
_VERDICTS = {"useful": True, "useless": False, "unsure": None}
_LABELS = {"useful": "Useful", "useless": "Not useful", "unsure": "Can't tell"}
_UNASKED = "next"  # on the buttons of a card that came by itself, under the finger
_PREVIEW = 300


def when(turn: Turn, time: datetime) -> str:
    return f"{turn.services.local(time):%d %b %H:%M}"


def paging(route: str, start: int, has_more: bool) -> list[Button]:
    newer = [button("‹ Newer", route, max(0, start - PAGE))] if start else []
    older = [button("Older ›", route, start + PAGE)] if has_more else []
    return newer + older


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
    with services.database.read() as session:
        # If it went to the tool, that has all of it: files and the message replied to as well.
        stored = exchanges.asked_in(session, topic, content.message_id, content.at)
        answered = _answer_replied_to(session, incoming, bot_id)
        last = exchanges.last_answered(session, topic, services.clock.now())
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
        _keep_mistake(services, wrong, text, stored)


def _answer_replied_to(session: Session, incoming: Incoming, bot_id: int) -> Exchange | None:
    replied = incoming.replied
    if replied is None or replied.sender_id != bot_id:
        return None
    return exchanges.answered_in(session, incoming.chat_id, replied.message_id)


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


def _keep_mistake(
    services: Services, wrong: Exchange, correction: str, stored: Exchange | None
) -> None:
    with services.database.read() as session:
        candidate = corrections.as_candidate(session, services, wrong, correction)
    with services.database.write() as session:
        if stored:
            exchanges.mark_correction(session, stored.id)
        if candidate:
            corrections.offer(session, candidate)


def _reply(services: Services, incoming: Incoming, reply: Content, question: str | None) -> None:
    if reply.text.strip():
        # With the text in the key, a reply that is streamed by edits is heard when it is whole.
        key = f"{incoming.chat_id}:{reply.message_id}:{zlib.crc32(reply.text.encode())}"
        at = _time(services, reply)
        services.usher.see_reply(incoming.topic, reply.text, at=at, key=key, question=question)


def _time(services: Services, content: Content) -> datetime:
    """Telegram gives whole seconds. Within its second, a message is placed by its arrival."""
    return min(max(services.clock.now(), content.at), content.at + timedelta(seconds=0.999999))


def signals(turn: Turn) -> None:
    turn.services.usher.require_on()
    start = turn.number(0) if turn.incoming.query_id else 0
    found = recent_signals(turn.reader, None if turn.private else turn.here, PAGE + 1, start)
    heading = "Older signals" if start else "Recent signals"
    turn.show(
        html.bold(heading) if found else _none_yet(turn),
        *(_signal(turn, signal) for signal in found[:PAGE]),
        None if start or turn.private else html.lines(*_why_nothing_fires(turn)),
        buttons=html.rows(paging("signals", start, len(found) > PAGE)),
    )


def _none_yet(turn: Turn) -> str:
    said = "No signals here yet. One fires when a message bears on a note or an old case."
    if notes.count_notes(turn.reader):
        return said
    return f"{said} There are no notes: write one, as in /note The frontend is built with pnpm"


def _signal(turn: Turn, signal: Signal) -> str:
    if signal.acted_via and signal.acted_at:
        matched = f": {', '.join(signal.matched)}" if signal.matched else ""
        how = f"{signal.acted_via} ({_CREDITS[signal.acted_via]})"
        credit = f"✓ Credited by {how}, {when(turn, signal.acted_at)}{matched}"
    elif turn.now <= signal.open_until:
        credit = f"Open until {when(turn, signal.open_until)}, no credit yet"
    else:
        credit = "Not credited"
    return html.lines(
        html.bold(when(turn, signal.fired_at)),
        html.quote(excerpts.one_line(signal.context, 160) or "(Its text is no longer kept.)"),
        signal.reason and f"Reason: {excerpts.one_line(signal.reason, 140)}",
        credit,
    )


def _why_nothing_fires(turn: Turn) -> list[str]:
    settings, lines = turn.services.settings.usher, []
    if turn.bot.sees_all(turn.here.chat_id) is False:
        lines.append(f"⚠️ {HIDDEN}")
    if silence := watcher.last_silence(turn.reader, turn.here):
        lines.append(f"The last message here fired nothing: {_SILENCES[silence]}.")
    still_open = len(watcher.open_refs(turn.reader, turn.here, turn.now))
    if still_open >= settings.max_open_signals:
        lines.append(
            f"⚠️ The watcher has stopped here, at its ceiling of "
            f"{words.count(settings.max_open_signals, 'open signal')} (usher.max_open_signals). "
            "It goes on when one is credited or is a day old."
        )
    resting = watcher.resting_notes(turn.reader, turn.here, settings, turn.now)
    for number in list(resting)[-_RESTING_SHOWN:]:
        lines.append(f"Note {number} can next fire here at {when(turn, resting[number])}.")
    if len(resting) > _RESTING_SHOWN:
        lines.append(f"Older notes that are resting too: {len(resting) - _RESTING_SHOWN}.")
    if resting:
        lines.append(f"A note rests for {settings.fade_hours:g} h after each mention in a topic.")
    return lines


def deal(turn: Turn) -> None:
    turn.services.usher.require_on()
    _deal(turn)


def record(turn: Turn) -> None:
    token, verdict = turn.word(0), turn.word(1)
    if verdict not in _VERDICTS:
        raise Refused(STALE)
    if _UNASKED in turn.arguments and audit.is_unread(turn.session, token, turn.now):
        raise Refused("That looked like a double tap, so I did not count it. Read this card first.")
    if not audit.record_audit(turn.session, token, turn.user_id, _VERDICTS[verdict], turn.now):
        raise Refused("That signal is already audited, or went to someone else. Send /audit.")
    turn.show(f"✓ Saved: {_LABELS[verdict]}.", buttons=[[button("Undo", "audit-undo", token)]])
    _deal(turn, _UNASKED)


def undo(turn: Turn) -> None:
    audit.undo_audit(turn.session, turn.word(0), turn.user_id, turn.now)
    turn.show("↩️ Taken back. Here is that card again.")
    _deal(turn, _UNASKED)


def _deal(turn: Turn, *flags: str) -> None:
    card = audit.next_audit(turn.session, turn.user_id, turn.now)
    if card is None:
        turn.say("No signal is waiting for an audit. The Usher button of /report has the figures.")
        return
    keys = [button(label, "audit", card.token, key, *flags) for key, label in _LABELS.items()]
    turn.say(
        html.bold(f"Audit · a signal of {when(turn, card.fired_at)}"),
        html.quoted("Someone wrote", card.trigger or ""),
        html.quoted("The usher thought of", "\n".join(filter(None, (card.context, card.outcome)))),
        *_what_followed(turn, card),
        html.bold("Would that reminder have been useful just then?"),
        buttons=[keys],
    )


def _what_followed(turn: Turn, card: AuditCard) -> list[str]:
    """All of it, since the judge must see whether the tool knew the fact."""
    if not card.followed:
        return ["Nothing has been heard in that topic after it."]
    if sum(len(line.text) for line in card.followed) <= html.MOST_IN_CHAT:
        return [html.bold("What followed"), *(b for line in card.followed for b in _blocks(line))]
    whole = "\n\n".join(f"{_speaker(line).upper()}\n{line.text}" for line in card.followed)
    turn.attach("what-followed.txt", whole.encode(), "What followed the signal below, in full.")
    return [
        html.bold("What followed, shortened; the file above has all"),
        *(f"{_speaker(line)}: {excerpts.one_line(line.text, _PREVIEW)}" for line in card.followed),
    ]


def _blocks(line: Line) -> list[Markup]:
    body = in_chat.markdown(line.text) if line.by_tool else [escape(line.text)]
    return in_chat.under(html.italic(f"{_speaker(line)}:"), body)


def _speaker(line: Line) -> str:
    return "Tool" if line.by_tool else "Person"


COMMANDS = {
    "signals": Route(
        signals,
        "The usher's signals, and why nothing fired",
        example="/signals",
        more_help=lambda _: ABOUT,
    ),
    "audit": Route(
        deal,
        "Judge the usher's signals, blind",
        "private",
        example="/audit",
        more_help=lambda _: (
            "Each card is a signal drawn at random, with its credit hidden. Say whether that "
            "reminder would have helped. Only this audit can earn the usher the right to interrupt."
        ),
    ),
}
BUTTONS = {
    "signals": Route(signals),
    "audit": Route(record, where="private"),
    "audit-undo": Route(undo, where="private"),
}
LISTENERS = [hear]
