"""/signals, which shows them with their credit, and the blind /audit, which hides it."""

from datetime import datetime

from markupsafe import Markup, escape

from bot.report import in_chat
from bot.report.precision import ABOUT, HIDDEN
from bot.telegram import html
from bot.telegram.html import button
from bot.telegram.route import Route
from bot.telegram.turn import Turn
from db.tables.usher import Credit, Silence, StoredSignal
from trial import words
from trial.errors import Refused
from trial.text import excerpts
from usher import audit, notes, watcher
from usher.audit import AuditCard, Line
from usher.signals import recent_signals, shown_reason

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
_VERDICTS = {
    "useful": ("Useful", True),
    "useless": ("Not useful", False),
    "unsure": ("Can't tell", None),
}
_UNASKED = "next"  # on the buttons of a card that came by itself, under the finger
_PREVIEW = 300


def when(turn: Turn, time: datetime) -> str:
    return f"{turn.services.local(time):%d %b %H:%M}"


def signals(turn: Turn) -> None:
    turn.services.usher.require_on()
    start = turn.number(0) if turn.incoming.query_id else 0
    found = recent_signals(turn.reader, None if turn.private else turn.here, PAGE + 1, start)
    heading = "Older signals" if start else "Recent signals"
    turn.show(
        html.bold(heading) if found else _none_yet(turn),
        *(_signal(turn, signal) for signal in found[:PAGE]),
        None if start or turn.private else html.lines(*_why_nothing_fires(turn)),
        buttons=html.paging("signals", start, PAGE, len(found) > PAGE),
    )


def _none_yet(turn: Turn) -> str:
    said = "No signals here yet. One fires when a message bears on a note or an old case."
    if notes.count_notes(turn.reader):
        return said
    return f"{said} There are no notes: write one, as in /note The frontend is built with pnpm"


def _signal(turn: Turn, signal: StoredSignal) -> str:
    if signal.acted_via and signal.acted_at:
        matched = f": {', '.join(signal.matched.split())}" if signal.matched else ""
        how = f"{signal.acted_via} ({_CREDITS[signal.acted_via]})"
        credit = f"✓ Credited by {how}, {when(turn, signal.acted_at)}{matched}"
    elif turn.now <= signal.open_until:
        credit = f"Open until {when(turn, signal.open_until)}, no credit yet"
    else:
        credit = "Not credited"
    return html.lines(
        html.bold(when(turn, signal.fired_at)),
        html.quote(excerpts.one_line(signal.context, 160) or "(Its text is no longer kept.)"),
        (reason := shown_reason(signal)) and f"Reason: {excerpts.one_line(reason, 140)}",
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
    token, (label, useful) = turn.word(0), _VERDICTS[turn.choice(1, _VERDICTS)]
    if _UNASKED in turn.arguments and audit.is_unread(turn.session, token, turn.now):
        raise Refused("That looked like a double tap, so I did not count it. Read this card first.")
    if not audit.record_audit(turn.session, token, turn.user_id, useful, turn.now):
        raise Refused("That signal is already audited, or went to someone else. Send /audit.")
    turn.show(f"✓ Saved: {label}.", buttons=[[button("Undo", "audit-undo", token)]])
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
    keys = [
        button(label, "audit", card.token, key, *flags) for key, (label, _) in _VERDICTS.items()
    ]
    turn.say(
        html.bold(f"Audit · a signal of {when(turn, card.fired_at)}"),
        html.quoted("Someone wrote", card.trigger),
        html.quoted("The usher thought of", card.context),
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
    "signals": Route(signals, "The usher's signals, and why nothing fired", more_help=ABOUT),
    "audit": Route(
        deal,
        "Judge the usher's signals, blind",
        "private",
        more_help=(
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
