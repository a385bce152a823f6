"""/ask: a question for the tool in daily use, and the replies that go on from its answer."""

from bot.chat import exchanges, intake
from bot.telegram import html
from bot.telegram.route import Route
from bot.telegram.turn import STALE, Turn
from db.tables.chat import Exchange
from trial.errors import Refused
from usher.matching.wording import is_only_thanks

_NO_TOOL = (
    "No AI tool is set, so there is none to ask. Whoever runs the bot adds one under [tools] in "
    "blindtrial.toml. The button asks the built-in stand-in, which is no AI: it only quotes a "
    "log's error line."
)


def ask(turn: Turn) -> None:
    if parent := exchanges.replied_to(turn):
        _go_on(turn, parent)
    else:
        _put(turn, intake.receive(turn), None)


def take_reply(turn: Turn) -> None:
    content, parent = turn.incoming.content, turn.reader.get(Exchange, turn.number(0))
    has_attachment = content.files or content.unreadable
    if is_only_thanks(turn.text, (parent and parent.answer) or "") and not has_attachment:
        return
    if parent is None:
        raise Refused(
            "I no longer keep that conversation, so the tool would not know what you mean. "
            "Start a new one with /ask."
        )
    _go_on(turn, parent)


def ask_baseline(turn: Turn) -> None:
    exchange = turn.session.get(Exchange, turn.number(0))
    if exchange is None or exchange.chat_id != turn.here.chat_id or exchange.tool:
        raise Refused(STALE)
    exchange.tool, exchange.pending, exchange.asked_at = "baseline", True, turn.now
    turn.wakes.add("questions")
    turn.show("No AI tool is set, so the answer comes from baseline, which has no model.")


def _go_on(turn: Turn, parent: Exchange) -> None:
    # The tool has its whole answer already; a passage that was marked says which part is meant.
    marked = bool(turn.incoming.replied and turn.incoming.replied.is_quote)
    _put(turn, intake.receive(turn, quoted=marked, carry=parent.carry), parent)


def _put(turn: Turn, received: intake.Received, parent: Exchange | None) -> None:
    if not received.text.strip():
        raise Refused("Put the question after the command, as in /ask why does the build hang?")
    tool = exchanges.tool_to_ask(turn.services, parent)
    exchange = exchanges.add(turn, received.text, received.carry, parent, tool)
    if tool is None:
        turn.say(
            _NO_TOOL,
            buttons=[[html.button("Ask baseline anyway", "ask-baseline", exchange.id)]],
            on_reply=html.data(exchanges.UNANSWERED_ROUTE, exchange.id),
        )


COMMANDS = {
    "ask": Route(
        ask,
        "Ask the tool; reply to its answer to go on",
        "group",
        example="/ask why does the build hang?",
        more_help=lambda _: (
            "It also works as the caption of a log, or as a reply to a message or a file. If the "
            "answer is wrong, reply with what is right: the question then waits in /review, as a "
            "candidate case for the next trial."
        ),
    ),
}
MESSAGES = {
    exchanges.REPLY_ROUTE: Route(take_reply),
    exchanges.UNANSWERED_ROUTE: Route(take_reply),
}
BUTTONS = {"ask-baseline": Route(ask_baseline, where="group")}
