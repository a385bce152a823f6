"""/signals: what the usher has fired, and why it has not."""

from bot.chat.usher_views import PAGE, paging, require_on, when
from bot.report.precision import ABOUT, HIDDEN
from bot.telegram import html
from bot.telegram.route import Route
from bot.telegram.turn import Turn
from db.tables.usher import Credit, Silence
from trial import words
from usher import notes, watcher
from usher.signals import Signal, recent_signals

_RESTING_SHOWN = 5
_CREDITS = {Credit.USE: "the tool used it", Credit.MISS: "a person had to tell the tool"}
_SILENCES = {
    Silence.TOO_SHORT: f"it had fewer than {watcher.MIN_WORDS} words",
    Silence.UNRELATED: "it shared too few telling words with any note or old case",
    Silence.MENTIONED_LATELY: "what it bears on was mentioned here lately",
    Silence.ALREADY_OPEN: "what it bears on has an open signal already",
    Silence.CEILING: "too many signals were open",
}


def signals(turn: Turn) -> None:
    require_on(turn)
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
        html.quote(words.shorten(signal.context, 160) or "(Its text is no longer kept.)"),
        signal.reason and f"Reason: {words.shorten(signal.reason, 140)}",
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


COMMANDS = {
    "signals": Route(
        signals,
        "The usher's signals, and why nothing fired",
        example="/signals",
        more_help=lambda _: ABOUT,
    ),
}
BUTTONS = {"signals": Route(signals)}
