"""/audit: members judge a random sample of the usher's signals, blind to their credit."""

from markupsafe import Markup, escape

from bot.chat.usher_views import require_on, when
from bot.report import in_chat
from bot.telegram import html
from bot.telegram.html import button
from bot.telegram.route import Route
from bot.telegram.turn import STALE, Turn
from trial import words
from trial.errors import Refused
from usher import audit
from usher.audit import AuditCard, Line

_VERDICTS = {"useful": True, "useless": False, "unsure": None}
_LABELS = {"useful": "Useful", "useless": "Not useful", "unsure": "Can't tell"}
_UNASKED = "next"  # on the buttons of a card that came by itself, under the finger
_PREVIEW = 300


def deal(turn: Turn) -> None:
    require_on(turn)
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
        *(f"{_speaker(line)}: {words.shorten(line.text, _PREVIEW)}" for line in card.followed),
    ]


def _blocks(line: Line) -> list[Markup]:
    body = in_chat.markdown(line.text) if line.by_tool else [escape(line.text)]
    return in_chat.under(html.italic(f"{_speaker(line)}:"), body)


def _speaker(line: Line) -> str:
    return "Tool" if line.by_tool else "Person"


COMMANDS = {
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
BUTTONS = {"audit": Route(record, where="private"), "audit-undo": Route(undo, where="private")}
